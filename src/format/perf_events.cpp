#include "format/perf_events.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cinttypes>
#include <cstring>

#include "format/small_file.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace parallax::format {
namespace {

/// The kernel has no common name for them.
std::optional<std::uint64_t> l2_miss_code() {
#if defined(__x86_64__)
  unsigned version = 0;
  unsigned vendor = 0;
  unsigned unused = 0;
  __cpuid(0, unused, vendor, unused, unused);
  __cpuid(1, version, unused, unused, unused);
  const unsigned family = (version >> 8 & 0xF) + (version >> 20 & 0xFF);
  const unsigned model = (version >> 4 & 0xF) | (version >> 12 & 0xF0);
  // Zen: l2_cache_req_stat.ic_dc_miss_in_l2.
  if (vendor == signature_AMD_ebx && family >= 0x17 && family <= 0x1A) return 0x0964;
  // Xeons from Haswell to Granite Rapids: L2_RQSTS.MISS.
  constexpr std::array kXeons = {0x3FU, 0x4FU, 0x55U, 0x56U, 0x6AU, 0x6CU, 0x8FU, 0xCFU, 0xADU};
  if (vendor == signature_INTEL_ebx && family == 6 && std::ranges::count(kXeons, model) != 0) {
    return 0x3F24;
  }
  return std::nullopt;
#else
  return 0x17;  // Armv8: L2D_CACHE_REFILL
#endif
}

}  // namespace

int PerfEvent::open(int& descriptor) const {
  if (type == kUnknownName) return kNoSuchName;
  perf_event_attr event{.type = type, .size = sizeof event, .config = config};
  event.config1 = config1;
  event.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  event.pinned = 1;
  event.exclude_kernel = in_kernel ? 0 : 1;
  event.exclude_hv = 1;
  descriptor =
      static_cast<int>(::syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
  return descriptor < 0 ? errno : 0;
}

std::vector<PerfEvent> usual_events() {
  std::vector<PerfEvent> events{
      {"instructions", Meaning::instructions, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
      {"cycles", Meaning::cycles, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
      {"last-level-misses", Meaning::last_level_misses, PERF_TYPE_HARDWARE,
       PERF_COUNT_HW_CACHE_MISSES}};
  if (const std::optional<std::uint64_t> code = l2_miss_code()) {
    events.push_back({"l2-misses", Meaning::l2_misses, PERF_TYPE_RAW, *code});
  }
  return events;
}

std::string events_text(const std::vector<PerfEvent>& events) {
  std::string text;
  for (const PerfEvent& event : events) {
    for (const std::uint64_t number :
         std::array<std::uint64_t, 5>{static_cast<std::uint64_t>(event.meaning), event.type,
                                      event.config, event.config1, event.in_kernel}) {
      text.append(std::to_string(number)).append("/");
    }
    text.append(event.name).append("+");
  }
  return text.empty() ? "none" : text;
}

std::vector<PerfEvent> parse_events(const std::string& text) {
  std::vector<PerfEvent> usual = usual_events();
  if (text.empty()) return usual;
  std::vector<PerfEvent> events;
  for (std::size_t at = 0, end = 0; (end = text.find('+', at)) != std::string::npos; at = end + 1) {
    PerfEvent event{.is_asked_for = true};
    const std::string item = text.substr(at, end - at);
    unsigned meaning = 0;
    unsigned in_kernel = 0;
    int name = 0;
    if (std::sscanf(item.c_str(), "%u/%u/%" SCNu64 "/%" SCNu64 "/%u/%n", &meaning, &event.type,
                    &event.config, &event.config1, &in_kernel, &name) != 5) {
      break;
    }
    event.name = item.substr(static_cast<std::size_t>(name));
    event.meaning = static_cast<Meaning>(meaning);
    event.in_kernel = in_kernel != 0;
    // The host that started the job may have another processor than this one.
    if (event.meaning == Meaning::l2_misses) {
      const auto own = std::ranges::find(usual, event.meaning, &PerfEvent::meaning);
      event.type = own == usual.end() ? std::uint32_t{PERF_TYPE_HARDWARE} : own->type;
      event.config = own == usual.end() ? std::uint64_t{PERF_COUNT_HW_MAX} : own->config;
    }
    events.push_back(event);
  }
  return events;
}

std::string why_not_counted(int error) {
  if (error == PerfEvent::kNoSuchName) {
    return "libpfm4 knows no such name on the host where `parallax record` ran";
  }
  if (error == ENOENT || error == ENODEV || error == EOPNOTSUPP || error == EINVAL) {
    return "this machine has no such counters";
  }
  if (error != EACCES && error != EPERM && error != ENOSYS) return std::strerror(error);
  const int level = std::atoi(read_small_file("/proc/sys/kernel/perf_event_paranoid").c_str());
  return "perf_event is forbidden (perf_event_paranoid is " + std::to_string(level) + ")";
}

}  // namespace parallax::format
