#include "import/paraver/record_parser.h"

#include <fmt/core.h>

#include <cstring>
#include <utility>

#include "foreign/extrae.h"
#include "import/paraver/line_cursor.h"

namespace parallax::import::paraver {
namespace {

using namespace extrae;

constexpr std::uint32_t kNoThread = ~std::uint32_t{0};

[[noreturn, gnu::noinline]] void fail(const char* cause) {
  throw BadText(cause);
}

[[noreturn, gnu::noinline]] void fail_before(const char* at) {
  const bool ends = *at == '\n' || *at == '\r';
  throw BadText(ends ? "the record has too few fields" : "a field is not a whole number");
}

[[gnu::noinline]] std::pair<std::uint64_t, const char*> unusual_number(const char* at) {
  const char* end = at;
  while (*end == ' ' || *end == '-') ++end;
  const char* digits = end;
  while (*end >= '0' && *end <= '9') ++end;
  if (end == digits) fail_before(end);
  const std::optional<std::uint64_t> value = LineCursor({at, end}).number();
  if (!value) fail("a number does not fit in 64 bits");
  return {*value, end};
}

/// Reads numbers eight digits at a time.
class Scanner {
 public:
  explicit Scanner(const char* at) : at_(at) {}

  const char* position() const { return at_; }

  [[gnu::always_inline]] std::uint64_t number() {
    const std::uint64_t first = load(at_);
    const int length = count_digits(first);
    if (length != 8 && length != 0) {
      at_ += length;
      return value_of(first << (64 - 8 * length));
    }
    const std::uint64_t second = load(at_ + 8);
    const int more = count_digits(second);
    if (length == 0 || more == 8) {
      const auto [value, end] = unusual_number(at_);
      at_ = end;
      return value;
    }
    static constexpr std::array<std::uint32_t, 8> kPowers = {
        1, 10, 100, 1000, 10'000, 100'000, 1'000'000, 10'000'000};
    at_ += 8 + more;
    return value_of(first) * kPowers[more] + value_of(second << (56 - 8 * more) << 8);
  }

  [[gnu::always_inline]] bool skip_colon() {
    if (*at_ != ':') return false;
    ++at_;
    return true;
  }

  /// A number and the colon after it.
  [[gnu::always_inline]] std::uint64_t field() { return before_colon(number()); }

  /// The same for a field that is mostly of one or two digits. Branches that the processor
  /// foresees let it start on the next field at once.
  [[gnu::always_inline]] std::uint64_t short_field() {
    const unsigned first = digit(at_[0]);
    if (first > 9) return field();
    if (at_[1] == ':') {
      at_ += 2;
      return first;
    }
    const unsigned second = digit(at_[1]);
    if (second > 9 || at_[2] != ':') return field();
    at_ += 3;
    return 10 * first + second;
  }

  /// The same for an event's type, which mostly has eight.
  [[gnu::always_inline]] std::uint64_t type_field() {
    const std::uint64_t word = load(at_);
    if (at_[8] != ':' || non_digits(word) != 0) return field();
    at_ += 9;
    return value_of(word);
  }

  [[gnu::always_inline]] void end_line() {
    while (*at_ != '\n') {
      if (*at_ == ':') fail("the record has too many fields");
      if (*at_ != '\r' && *at_ != ' ' && *at_ != '\t') fail_before(at_);
      ++at_;
    }
    ++at_;
  }

 private:
  static unsigned digit(char letter) { return static_cast<unsigned char>(letter) ^ 0x30U; }
  static std::uint64_t load(const char* at) {
    std::uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    return word ^ 0x3030303030303030U;
  }
  static std::uint64_t non_digits(std::uint64_t word) {
    return ((word + 0x7676767676767676U) | word) & 0x8080808080808080U;
  }
  static int count_digits(std::uint64_t word) { return std::countr_zero(non_digits(word)) / 8; }
  static std::uint64_t value_of(std::uint64_t digits) {
    digits = (digits * (10 * 256 + 1) >> 8) & 0x00FF00FF00FF00FFU;
    digits = (digits * (100 * 65536 + 1) >> 16) & 0x0000FFFF0000FFFFU;
    return digits * (std::uint64_t{10'000} << 32 | 1) >> 32;
  }
  [[gnu::always_inline]] std::uint64_t before_colon(std::uint64_t value) {
    if (!skip_colon()) fail_before(at_);
    return value;
  }

  const char* at_;
};

class Parser {
 public:
  Parser(const Header& header, EventTable& table, ParsedBlock& block)
      : header_(header),
        table_(table),
        block_(block),
        time_limit_(kMaxTime / header.unit),
        last_line_(table.size()) {}

  /// After a fault, `line` is the start of the faulty one.
  [[gnu::flatten]] void parse_lines(const char*& line, const char* end) {
    for (block_.lines = 0; line != end; ++block_.lines) {
      const char* start = line;
      while (*start == ' ' || *start == '\t') ++start;
      line = parse_line(start);
    }
  }

 private:
  /// Returns the start of the next line.
  [[gnu::always_inline]] const char* parse_line(const char* line) {
    if (line[1] != ':' || line[0] < '1' || line[0] > '4') return parse_other(line);
    Scanner scanner(line + 2);
    const std::uint32_t thread = read_thread(scanner);
    if (thread == kNoThread) return skip(line, Oddity::without_thread);
    const Nanos time = to_time(scanner.number());
    block_.extent.last_begin = std::max(block_.extent.last_begin, time);
    if (line[0] == '2') {
      read_events(scanner, thread, time);
    } else if (!scanner.skip_colon()) {
      fail_before(scanner.position());
    } else if (line[0] == '1') {
      read_state(scanner, thread, time);
    } else {
      return line[0] == '3' ? parse_communication(scanner, thread, time)
                            : parse_old_collective(scanner, thread, time);
    }
    scanner.end_line();
    return scanner.position();
  }

  static const char* next_line(const char* at) {
    return static_cast<const char*>(rawmemchr(at, '\n')) + 1;
  }

  const char* skip(const char* line, Oddity oddity) {
    block_.tally.add(oddity);
    return next_line(line);
  }

  [[gnu::noinline]] const char* parse_other(const char* line) {
    const char* next = next_line(line);
    const std::string_view text = trimmed({line, next});
    if (text.starts_with("#Paraver")) fail("a second trace begins");
    if (text.empty() || text.starts_with('#')) return next;
    if (text.starts_with("c:") || text.starts_with("i:")) {
      return skip(line, Oddity::late_communicator);
    }
    fail("this is not a state, an event or a communication");
  }

  Nanos to_time(std::uint64_t number) const {
    if (number >= time_limit_) fail("a time is negative or beyond 70 years");
    return static_cast<Nanos>(number) * header_.unit;
  }

  [[gnu::always_inline]] std::uint32_t read_thread(Scanner& scanner) const {
    scanner.short_field();  // the processor
    const std::uint64_t program = scanner.short_field() - 1;
    const std::uint64_t rank = scanner.short_field() - 1;
    const std::uint64_t number = scanner.short_field() - 1;
    if (program < header_.programs.size() && rank < header_.programs[program].tasks) {
      const Header::Task& task = header_.tasks[header_.programs[program].first_task + rank];
      if (number < task.threads) return task.first_thread + static_cast<std::uint32_t>(number);
    }
    return undeclared_thread(program + 1, rank + 1, number + 1);
  }

  [[gnu::noinline]] static std::uint32_t undeclared_thread(std::uint64_t program,
                                                           std::uint64_t task,
                                                           std::uint64_t thread) {
    if (program == 0 || task == 0 || thread == 0) return kNoThread;
    throw BadText(fmt::format("the header declares no thread {}.{}.{}", program, task, thread));
  }

  [[gnu::always_inline]] void read_state(Scanner& scanner, std::uint32_t thread, Nanos begin) {
    const Nanos end = to_time(scanner.field());
    const auto state = static_cast<std::int64_t>(scanner.number());
    block_.extent.last_end = std::max(block_.extent.last_end, end);
    block_.states.add({thread, {begin, end - begin, state}});
  }

  [[gnu::always_inline]] void read_events(Scanner& scanner, std::uint32_t thread, Nanos time) {
    while (scanner.skip_colon()) {
      const std::uint64_t type = scanner.type_field();
      add_event(thread, {time, type, scanner.number()});
    }
    block_.owners.add({thread, block_.events.size()});
  }

  [[gnu::always_inline]] void add_event(std::uint32_t thread, const ValueRow& event) {
    const EventTable::Type* type = table_.find(event.type);
    if (type == nullptr) return add_undefined(event);
    block_.events.add({event.time, type->code, event.value});
    const auto line = static_cast<std::uint32_t>(block_.lines + 1);
    const std::uint32_t last_line = std::exchange(last_line_[type->code], line);
    if (last_line == line) block_.tally.add(Oddity::repeated_type);
    if (last_line == 0) table_.mark_used(type->code);
    if (type->role >= Role::application || type->id - kMpiCollective <= 1) watch(thread, event);
  }

  [[gnu::noinline]] void add_undefined(const ValueRow& event) {
    if (event.type >> 63 != 0) fail("an event's type is negative");
    table_.mark_undefined(event.type);
    const std::uint64_t code = table_.code_of_undefined(event.type);
    const bool same_line = last_undefined_line_ == block_.lines + 1;
    if (same_line && block_.events[block_.events.size() - 1].code == code)
      block_.tally.add(Oddity::repeated_type);
    last_undefined_line_ = block_.lines + 1;
    block_.events.add({event.time, code, event.value});
  }

  /// Gathers the events that are needed before any one thread can be put together.
  [[gnu::noinline]] void watch(std::uint32_t thread, const ValueRow& event) {
    constexpr std::uint64_t kInit = 31;
    switch (event.type) {
      case kApplication:
        block_.extent.running_applications += event.value == 0 ? -1 : 1;
        return;
      case kMpiOther:
        block_.extent.has_init |= event.value == kInit;
        return;
      case kThreadBegins:
      case kThreadEnds:
        block_.lives.emplace_back(thread, event);
        return;
      default:
        return add_to_collective(thread, event);
    }
  }

  void add_to_collective(std::uint32_t thread, const ValueRow& event) {
    std::vector<CollectiveRow>& rows = block_.collectives;
    if (rows.empty() || rows.back().time != event.time || rows.back().thread != thread ||
        event.type == kMpiCollective) {
      rows.push_back({event.time, thread});
    }
    CollectiveRow& row = rows.back();
    if (event.type == kMpiCollective) {
      row.flags = event.value == 0 ? CollectiveRow::kEnds : CollectiveRow::kBegins;
      row.function = event.value;
    } else if (event.type == kCommunicator) {
      row.flags |= CollectiveRow::kNamesCommunicator;
      row.communicator = event.value;
    } else if (event.type != kIsRoot) {
      (event.type == kBytesSent ? row.sent : row.received) = event.value;
    } else if (event.value != 0) {
      row.flags |= CollectiveRow::kRoot;
      block_.extent.has_roots = true;
    }
  }

  [[gnu::noinline, gnu::flatten]] const char* parse_communication(Scanner scanner,
                                                                  std::uint32_t sender,
                                                                  Nanos logical_send) {
    const Nanos physical_send = to_time(scanner.field());
    const std::uint32_t receiver = read_thread(scanner);
    if (receiver == kNoThread) return skip(scanner.position(), Oddity::without_thread);
    const Nanos logical_receive = to_time(scanner.field());
    const Nanos physical_receive = to_time(scanner.field());
    const std::uint64_t bytes = scanner.field();
    const auto tag = static_cast<std::int64_t>(scanner.number());
    scanner.end_line();
    if (bytes >> 63 != 0) fail("a message's size is negative");
    block_.extent.last_end =
        std::max({block_.extent.last_end, physical_send, logical_receive, physical_receive});
    block_.communications.emplace_back(
        sender,
        Communication{logical_send, physical_send - logical_send, logical_receive - logical_send,
                      physical_receive - logical_send, receiver, tag, bytes});
    return scanner.position();
  }

  /// Says in one record what later traces say in four events.
  [[gnu::noinline]] const char* parse_old_collective(Scanner scanner, std::uint32_t thread,
                                                     Nanos time) {
    const std::uint64_t id = scanner.field();
    add_event(thread, {time, kBytesSent, scanner.field()});
    add_event(thread, {time, kBytesReceived, scanner.field()});
    add_event(thread, {time, kCommunicator, id});
    scanner.field();  // the operation, which the MPI event names too
    const auto root = static_cast<Rank>(scanner.number());
    scanner.end_line();
    const auto known = header_.communicator_numbers.find({header_.program_of(thread), id});
    if (known != header_.communicator_numbers.end() &&
        header_.communicators[known->second].rank_of(header_.task_of[thread]) == root) {
      add_event(thread, {time, kIsRoot, 1});
    }
    block_.owners.add({thread, block_.events.size()});
    block_.tally.add(Oddity::old_collective);
    return scanner.position();
  }

  const Header& header_;
  EventTable& table_;
  ParsedBlock& block_;
  std::uint64_t time_limit_;
  std::vector<std::uint32_t> last_line_;  ///< on which each type stood, from 1
  std::uint64_t last_undefined_line_ = 0;
};

}  // namespace

void Extent::add(const Extent& other) {
  last_begin = std::max(last_begin, other.last_begin);
  last_end = std::max({last_end, other.last_end, last_begin});
  running_applications += other.running_applications;
  has_init |= other.has_init;
  has_roots |= other.has_roots;
}

void parse_block(const TextBlock& text, const Header& header, EventTable& table,
                 ParsedBlock& block) {
  // The shortest records are "1:0:1:1:1:0:0:0", "2:0:1:1:1:0", and ":0:0" for one more event.
  block.states.reset(text.size / 16);
  block.events.reset(text.size / 4);
  block.owners.reset(text.size / 12);
  block.communications.clear();
  block.collectives.clear();
  block.lives.clear();
  block.extent = {};
  block.tally = {};
  block.fault.clear();
  Parser parser(header, table, block);
  const char* line = text.storage.data();
  const char* end = line + text.size;
  try {
    parser.parse_lines(line, end);
  } catch (const BadText& cause) {
    block.fault = fmt::format("{}: {}", cause.what(), excerpt({line, end}));
  }
}

}  // namespace parallax::import::paraver
