#include "recorder/counters/perf_counters.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

#include "format/perf_events.h"
#include "recorder/counters/event_ids.h"
#include "recorder/counters/perf_page.h"

namespace parallax::recorder {
namespace {

constexpr int kNoRoom = -1;

const std::vector<format::PerfEvent>& wanted_events(const RecordedProcess& process) {
  // Never destroyed: threads may start while the program exits.
  static const auto* events = new std::vector(format::parse_events(process.settings.counters));
  return *events;
}

/// Out of the way of the program's descriptors, and never among its last ones. Returns -1 if not.
int move_aside(int descriptor) {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const int moved = ::fcntl(descriptor, F_DUPFD_CLOEXEC, std::min<rlim_t>(limit.rlim_cur / 2, 768));
  ::close(descriptor);
  if (moved < 0 || static_cast<rlim_t>(moved) < limit.rlim_cur - limit.rlim_cur / 8) return moved;
  ::close(moved);
  return -1;
}

std::string explanation(const std::string& names, int error, bool are_usual) {
  return (are_usual ? "These hardware counters are unknown: " : "Not counted: ") + names +
         ", because " +
         (error == kNoRoom ? "the processor has too few counters free"
                           : format::why_not_counted(error)) +
         ".";
}

}  // namespace

int PerfCounters::Counter::open(std::size_t event_number, const RecordedProcess& process) {
  event = event_number;
  int opened = -1;
  if (const int error = wanted_events(process)[event].open(opened)) return error;
#if defined(__x86_64__)
  void* memory = ::mmap(nullptr, ::getpagesize(), PROT_READ, MAP_SHARED, opened, 0);
  page = memory == MAP_FAILED ? nullptr : static_cast<perf_event_mmap_page*>(memory);
  if (page != nullptr && read()) {
    ::close(opened);  // the mapping keeps the counter alive
    return 0;
  }
  close();
#endif
  descriptor = move_aside(opened);
  if (descriptor < 0) return EMFILE;
  ::ioctl(descriptor, PERF_EVENT_IOC_ID, &id);
  if (read()) return 0;
  close();
  return kNoRoom;
}

/// The program may have closed the descriptor, and have a file of its own under that number.
bool PerfCounters::Counter::has_descriptor() const {
  std::uint64_t found = 0;
  return descriptor >= 0 && ::ioctl(descriptor, PERF_EVENT_IOC_ID, &found) == 0 && found == id;
}

std::optional<std::uint64_t> PerfCounters::Counter::read() const {
#if defined(__x86_64__)
  if (page != nullptr) {
    return read_page(*page, [](std::uint32_t number) -> std::uint64_t {
      return __builtin_ia32_rdpmc(static_cast<int>(number));
    });
  }
#endif
  struct {
    std::uint64_t count, enabled, running;
  } reading{};
  const bool is_read =
      has_descriptor() && ::syscall(SYS_read, descriptor, &reading, sizeof reading) > 0;
  return is_read && reading.enabled == reading.running ? std::optional(reading.count)
                                                       : std::nullopt;
}

void PerfCounters::Counter::close() {
  if (page != nullptr) ::munmap(page, ::getpagesize());
  if (has_descriptor()) ::close(descriptor);
  page = nullptr;
  descriptor = -1;
}

void PerfCounters::choose() {
  const std::vector<format::PerfEvent>& events = wanted_events(process_);
  std::map<int, std::string> failures;
  for (std::size_t index = 0; index < std::min(events.size(), totals_.size()); ++index) {
    const format::PerfEvent& event = events[index];
    Counter counter{event_type(event.name, event.meaning)};
    const int error = counter.open(index, process_);
    if (error == 0) {
      process_.definitions.define_event_types({counter.type});
      counters_.push_back(counter);
    } else {
      // The report itself says that a machine has none of the usual counters.
      if (!event.is_asked_for && index == 0 && error == ENOENT) return;
      std::string& names = failures[error];
      names.append(names.empty() ? "" : ", ").append(event.name);
    }
  }
  for (const auto& [error, names] : failures) {
    process_.note(explanation(names, error, !events.front().is_asked_for));
  }
}

void PerfCounters::open() {
  if (!std::exchange(has_chosen_, true)) return choose();
  for (std::size_t index = 0; index < size(); ++index) {
    Counter& counter = counters_[index];
    counter.start = totals_[index];
    counter.is_whole = counter.is_whole && counter.open(counter.event, process_) == 0;
  }
}

void PerfCounters::close() {
  for (Counter& counter : counters_) counter.close();
}

void PerfCounters::tell_of_losses() const {
  if (std::ranges::all_of(counters_, &Counter::is_whole)) return;
  process_.note(
      "Some counters stopped during the run, and are unknown from then on. Another tool took them, "
      "a thread moved to another kind of core, or the program closed their descriptors.");
}

const Counts& PerfCounters::read() {
  for (std::size_t index = 0; index < size(); ++index) {
    Counter& counter = counters_[index];
    const std::optional<std::uint64_t> count = counter.is_whole ? counter.read() : std::nullopt;
    counter.is_whole = count.has_value();
    if (count) totals_[index] = counter.start + *count;
  }
  return totals_;
}

}  // namespace parallax::recorder
