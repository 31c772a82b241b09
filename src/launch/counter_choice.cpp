#include "launch/counter_choice.h"

#include <fmt/core.h>
#include <perfmon/pfmlib_perf_event.h>

#include <cctype>

#include "format/perf_events.h"
#include "format/sample_buffer.h"

namespace parallax::launch {
namespace {

using format::Meaning;
using format::PerfEvent;

PerfEvent encode_counter(const std::string& name) {
  const std::vector<PerfEvent> usual = format::usual_events();
  const auto own = std::ranges::find(usual, name, &PerfEvent::name);
  if (own != usual.end()) return *own;
  if (name == "l2-misses") return {name, Meaning::l2_misses};

  perf_event_attr event{};
  pfm_perf_encode_arg_t request{.attr = &event, .size = sizeof request};
  if (pfm_initialize() != PFM_SUCCESS ||
      pfm_get_os_event_encoding(name.c_str(), PFM_PLM3, PFM_OS_PERF_EVENT, &request) !=
          PFM_SUCCESS) {
    return {.name = name, .type = PerfEvent::kUnknownName};
  }
  PerfEvent encoded{name, Meaning::counter, event.type, event.config, event.config1};
  // Counted in user space alone, these would always be 0.
  encoded.in_kernel =
      event.exclude_kernel == 0 || event.type == PERF_TYPE_TRACEPOINT ||
      (event.type == PERF_TYPE_SOFTWARE && (event.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                            event.config == PERF_COUNT_SW_CPU_MIGRATIONS ||
                                            event.config == PERF_COUNT_SW_CGROUP_SWITCHES));
  for (const PerfEvent& known : usual) {
    if (known.type == encoded.type && known.config == encoded.config && !encoded.in_kernel) {
      return known;
    }
  }
  return encoded;
}

bool is_counter_name(std::string_view name) {
  return !name.empty() && name.size() <= 128 && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("_-.:=").find(letter) != std::string::npos;
  });
}

}  // namespace

std::string choose_counters(const std::string& names) {
  std::vector<PerfEvent> events;
  for (std::size_t at = 0, end = 0; names != "none" && at <= names.size(); at = end + 1) {
    end = std::min(names.size(), names.find(',', at));
    const std::string name = names.substr(at, end - at);
    if (!is_counter_name(name)) {
      throw UsageError("--counters takes names with commas, such as instructions,cycles, or none");
    }
    const PerfEvent event = encode_counter(name);
    if (std::ranges::count(events, event.name, &PerfEvent::name) == 0) events.push_back(event);
    if (events.size() > format::SampleBuffer::kMaxCounters) {
      throw UsageError(
          fmt::format("--counters takes at most {} names", format::SampleBuffer::kMaxCounters));
    }
  }
  return format::events_text(events);
}

}  // namespace parallax::launch
