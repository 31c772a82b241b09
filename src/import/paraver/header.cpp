#include "import/paraver/header.h"

#include <fmt/core.h>

#include "import/paraver/line_cursor.h"
#include "store/words.h"

namespace parallax::import::paraver {
namespace {

/// A line in which every part must be there.
class StrictLine : public LineCursor {
 public:
  StrictLine(const TextSource& source, std::string_view line, const char* what)
      : LineCursor(line), source_(source), what_(what) {}

  void expect(std::string_view word) {
    if (!skip(word)) fail(fmt::format("'{}'", word));
  }
  std::uint64_t expect_number() {
    const std::optional<std::uint64_t> value = number();
    if (!value) fail("a number of at most 64 bits");
    return *value;
  }
  void expect_end() const {
    if (!rest().empty()) fail("the end of the line");
  }

 private:
  [[noreturn]] void fail(std::string_view expected) const {
    source_.fail(fmt::format("{} is damaged: expected {} {}", what_, expected,
                             rest().empty() ? "at its end" : "before " + excerpt(rest())));
  }

  const TextSource& source_;
  const char* what_;
};

void check_count(const TextSource& source, std::uint64_t count, std::size_t so_far,
                 std::string_view noun) {
  if (count == 0) source.fail(fmt::format("the header declares no {}", noun));
  if (count <= Header::kMaxThreads - so_far) return;
  source.fail(fmt::format("the header claims {}{}; Parallax reads up to {} threads",
                          count_text(count, noun), so_far == 0 ? "" : " more",
                          count_text(Header::kMaxThreads)));
}

void read_program(const TextSource& source, StrictLine& line, Header& header) {
  const auto program = static_cast<std::uint32_t>(header.programs.size());
  const std::uint64_t tasks = line.expect_number();
  check_count(source, tasks, header.threads(), "task");
  header.programs.push_back(
      {static_cast<std::uint32_t>(header.tasks.size()), static_cast<std::uint32_t>(tasks)});
  Header::Communicator& world = header.communicators.emplace_back(Header::Communicator{kWorldComm});
  for (std::uint64_t rank = 0; rank < tasks; ++rank) {
    line.expect(rank == 0 ? "(" : ",");
    const std::uint64_t threads = line.expect_number();
    check_count(source, threads, header.threads(), "thread");
    line.expect(":");
    const auto task = static_cast<std::uint32_t>(header.tasks.size());
    header.tasks.push_back(
        {program, header.threads(), static_cast<std::uint32_t>(threads), line.expect_number()});
    header.task_of.insert(header.task_of.end(), threads, task);
    world.members.emplace_back(task, rank);
  }
  line.expect(")");
  // The number of communicators, which is often wrong; or the next program's tasks, from Extrae.
  LineCursor ahead = line;
  if (ahead.skip(",") && ahead.number() && !ahead.skip("(")) {
    line.expect(",");
    line.expect_number();
  }
}

std::string_view first_line(TextSource& source) {
  std::optional<std::string_view> text = source.next_line();
  while (text && text->empty()) text = source.next_line();
  if (!text) {
    throw Error(source.path().string() + (source.cut_short() ? " is cut short" : " is empty"));
  }
  if (text->starts_with("\xFF\xFE") || text->starts_with("\xFE\xFF")) {
    source.fail("the file is in UTF-16. Save it as UTF-8");
  }
  if (!text->starts_with("#Paraver")) {
    source.fail("a Paraver trace starts with '#Paraver', but this starts with " + excerpt(*text));
  }
  return *text;
}

void read_first_line(TextSource& source, Header& header) {
  const std::string_view text = first_line(source);
  StrictLine line(source, text.substr(std::min(text.find(')'), text.size())), "the header");
  line.expect("):");
  const std::uint64_t end = line.expect_number();
  header.unit = line.skip("_ns") ? 1 : line.skip("_ms") ? 1'000'000 : 1000;
  line.skip("_us");
  if (end >= static_cast<std::uint64_t>(kMaxTime / header.unit)) {
    source.fail("the header claims a run of more than 70 years");
  }
  header.end = static_cast<Nanos>(end) * header.unit;
  line.expect(":");
  line.expect_number();  // nodes, and perhaps the processors of each
  if (line.skip("(") && !line.skip(")")) {
    do line.expect_number();
    while (line.skip(","));
    line.expect(")");
  }
  line.expect(":");
  const std::uint64_t programs = line.expect_number();
  check_count(source, programs, 0, "application");
  for (std::uint64_t program = 0; program < programs; ++program) {
    if (!line.skip(",")) line.expect(":");
    read_program(source, line, header);
  }
  line.expect_end();
}

/// Returns how many members it has.
std::size_t read_communicator(const TextSource& source, std::string_view text, Header& header,
                              Tally& tally) {
  StrictLine line(source, text.substr(2), "a communicator");
  const std::uint64_t number = line.expect_number() - 1;
  if (number >= header.programs.size()) {
    source.fail("a communicator belongs to an application that the header does not declare");
  }
  Header::Program& program = header.programs[number];
  line.expect(":");
  const std::uint64_t id = line.expect_number();
  line.expect(":");
  const std::uint64_t size = line.expect_number();
  Header::Communicator communicator{mix(kWorldComm, id)};
  auto& members = communicator.members;
  for (std::uint64_t member = 0; member < size; ++member) {
    line.expect(":");
    const std::uint64_t task = line.expect_number() - 1;
    if (task < program.tasks) members.emplace_back(program.first_task + task, members.size());
  }
  line.expect_end();
  tally.add(Oddity::foreign_member, size - members.size());
  std::ranges::sort(members);
  program.has_subgroups |= members.size() > 1 && members.size() < program.tasks;

  const bool is_world = id == 1 && members == header.communicators[number].members;
  header.communicator_numbers[{number, id}] = is_world ? number : header.communicators.size();
  if (!is_world) header.communicators.push_back(std::move(communicator));
  return size;
}

}  // namespace

std::optional<Rank> Header::Communicator::rank_of(std::uint32_t task) const {
  const auto found = std::ranges::lower_bound(members, std::pair(task, Rank{0}));
  if (found == members.end() || found->first != task) return std::nullopt;
  return found->second;
}

Header read_header(TextSource& source, Tally& tally) {
  constexpr std::size_t kMaxMembers = 1 << 23;
  constexpr std::size_t kMaxCommunicators = 4 * Header::kMaxThreads;
  Header header;
  read_first_line(source, header);
  std::size_t members = 0;
  while (const std::optional<std::string_view> line = source.next_line()) {
    if (line->starts_with("c:") || line->starts_with("C:")) {
      members += read_communicator(source, *line, header, tally);
      if (members > kMaxMembers || header.communicators.size() > kMaxCommunicators) {
        source.fail(fmt::format("Parallax reads up to {} communicators, with {} members in all",
                                count_text(kMaxCommunicators), count_text(kMaxMembers)));
      }
    } else if (!line->empty() && !line->starts_with('#') && !line->starts_with("i:")) {
      source.unread_line();
      break;
    }
  }
  return header;
}

}  // namespace parallax::import::paraver
