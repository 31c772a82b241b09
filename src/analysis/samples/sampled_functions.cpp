#include "analysis/samples/sampled_functions.h"

#include <mutex>
#include <set>

#include "analysis/samples/stacks.h"
#include "store/parallel.h"

namespace parallax {

std::vector<SampledFunction> sample_functions(const Run& run, Span window, bool by_thread) {
  if (!has_samples(run)) return {};
  const CodeTable code(run);
  std::map<CodeId, SampledFunction> functions;
  std::map<CodeId, std::map<SourceLocation, Nanos>> lines;
  std::mutex mutex;
  parallel_for(run.processes.size(), [&](std::size_t rank) {
    std::map<std::pair<CodeId, std::uint32_t>, SampledFunction::OnThread> shares;
    std::map<std::pair<CodeId, CodeId>, Nanos> own_lines;
    for (const SampledStack& stack : sample_rank(run, code, static_cast<Rank>(rank), window)) {
      if (!stack.computes()) continue;
      const CodeId leaf = code[stack.lines.back()].function;
      shares[{leaf, stack.thread}].self += stack.cost;
      own_lines[{leaf, stack.lines[charged_line(code, stack.lines)]}] += stack.cost.time;
      std::set<CodeId> seen;
      for (const CodeId line : stack.lines) {
        const CodeId function = code[line].function;
        if (seen.insert(function).second) shares[{function, stack.thread}].total += stack.cost.time;
      }
    }
    const std::lock_guard lock(mutex);
    for (auto& [key, share] : shares) {
      SampledFunction& function = functions[key.first];
      share.thread = key.second;
      function.self += share.self;
      function.total += share.total;
      if (by_thread) function.threads.push_back(share);
    }
    for (const auto& [key, time] : own_lines) lines[key.first][code[key.second].location] += time;
  });

  std::vector<SampledFunction> list;
  for (auto& [id, function] : functions) {
    function.name = code[id].location.function;
    function.of_program = code[id].of_program;
    const auto hottest =
        std::ranges::max_element(lines[id], {}, [](const auto& line) { return line.second; });
    function.hottest_line = hottest == lines[id].end() ? code[id].location : hottest->first;
    std::ranges::sort(function.threads, {}, &SampledFunction::OnThread::thread);
    list.push_back(std::move(function));
  }
  std::ranges::stable_sort(list, std::greater(),
                           [](const SampledFunction& function) { return function.self.time; });
  return list;
}

}  // namespace parallax
