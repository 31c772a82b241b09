#include "export/paraver/layout.h"

#include <fmt/core.h>

#include <ctime>

#include "store/words.h"

namespace parallax::exporting::paraver {

Layout::Layout(const Selection& selection)
    : selection_(selection), origin_(selection.has_all_time() ? 0 : selection.window().begin) {
  const Run& run = selection.run();
  number_nodes();
  std::optional<std::uint32_t> world;
  for (const Rank rank : selection.ranks()) {
    const Process& process = run.processes[rank];
    if (world != process.world) programs_.push_back({run.worlds[process.world].program});
    world = process.world;
    const auto program = static_cast<std::uint32_t>(programs_.size() - 1);
    const auto task = static_cast<Rank>(programs_.back().ranks.size());
    programs_.back().ranks.push_back(rank);
    first_objects_.push_back(static_cast<std::uint32_t>(objects_.size()));
    for (std::uint32_t number = 0; number < threads_of(rank); ++number) {
      const std::uint32_t cpu = nodes_.empty() ? 0 : ++nodes_[process.host].last_cpu;
      objects_.push_back({process.recorded() ? &run.threads_of(rank)[number] : nullptr, rank,
                          program, task,
                          fmt::format("{}:{}:{}:{}", cpu, program + 1, task + 1, number + 1)});
    }
  }
}

std::uint32_t Layout::threads_of(Rank rank) const {
  return std::max(1U, selection_.run().processes[rank].thread_count);
}

void Layout::number_nodes() {
  for (const Rank rank : selection_.ranks()) {
    nodes_[selection_.run().processes[rank].host].threads += threads_of(rank);
  }
  if (nodes_.contains("")) nodes_.clear();
  std::size_t number = 0;
  std::uint32_t cpus = 0;
  for (auto& [host, node] : nodes_) {
    node.number = ++number;
    node.last_cpu = cpus;
    cpus += node.threads;
  }
}

std::optional<std::uint32_t> Layout::find(std::int64_t rank, std::int64_t thread) const {
  if (rank < 0 || rank >= selection_.run().ranks()) return std::nullopt;
  const Rank position = selection_.position(static_cast<Rank>(rank));
  if (position < 0 || thread < 0 || thread >= threads_of(static_cast<Rank>(rank))) {
    return std::nullopt;
  }
  return first_objects_[position] + thread;
}

void Layout::write_header(Nanos length, std::string& out) const {
  const std::time_t now = std::time(nullptr);
  std::tm date{};
  localtime_r(&now, &date);
  out += fmt::format("#Paraver ({:02}/{:02}/{} at {:02}:{:02}):{}_ns:{}", date.tm_mday,
                     date.tm_mon + 1, date.tm_year + 1900, date.tm_hour, date.tm_min, length,
                     nodes_.size());
  for (const auto& [host, node] : nodes_) {
    out += fmt::format("{}{}", node.number == 1 ? '(' : ',', node.threads);
  }
  out += fmt::format("{}:{}", nodes_.empty() ? "" : ")", programs_.size());
  for (const Program& program : programs_) {
    out += fmt::format(":{}", program.ranks.size());
    for (const Rank rank : program.ranks) {
      const std::string& host = selection_.run().processes[rank].host;
      out += fmt::format("{}{}:{}", rank == program.ranks.front() ? '(' : ',', threads_of(rank),
                         nodes_.empty() ? 0 : nodes_.at(host).number);
    }
    out += fmt::format("),{}", program.communicators.size());
  }
  out += '\n';
  for (std::size_t program = 0; program < programs_.size(); ++program) {
    for (const auto& [id, tasks] : programs_[program].communicators) {
      out += fmt::format("c:{}:{}:{}", program + 1, id, tasks.size());
      for (const Rank task : tasks) out += fmt::format(":{}", task + 1);
      out += '\n';
    }
  }
}

void Layout::write_row_file(const Path& path) const {
  Output output(path);
  std::string& out = output.buffer();
  if (!nodes_.empty()) {
    out += fmt::format("LEVEL CPU SIZE {}\n", objects_.size());
    for (const auto& [host, node] : nodes_) {
      for (std::uint32_t cpu = 1; cpu <= node.threads; ++cpu) {
        out += fmt::format("{}.{}\n", cpu, printable(host));
      }
    }
    out += fmt::format("\nLEVEL NODE SIZE {}\n", nodes_.size());
    for (const auto& [host, node] : nodes_) out += printable(host) + '\n';
    out += '\n';
  }
  out += fmt::format("LEVEL APPL SIZE {}\n", programs_.size());
  for (const Program& program : programs_) {
    out += (program.name.empty() ? "program" : printable(program.name)) + '\n';
  }
  out += fmt::format("\nLEVEL THREAD SIZE {}\n", objects_.size());
  for (const Object& object : objects_) {
    const Thread* thread = object.thread;
    const std::uint32_t number = thread == nullptr ? 0 : thread->number;
    if (thread != nullptr && !thread->is_cpu && !thread->name.empty()) {
      out += printable(thread->name) + '\n';
    } else if (selection_.has_all_ranks()) {
      out += fmt::format("THREAD {}.{}.{}\n", object.program + 1, object.task + 1, number + 1);
    } else {
      out += fmt::format("rank {} thread {}\n", object.rank, number);
    }
  }
  output.finish();
}

}  // namespace parallax::exporting::paraver
