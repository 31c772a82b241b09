#include "import/tau/timer_name.h"

#include <cctype>
#include <cstring>

#include "import/text_lines.h"

namespace parallax::import::tau {
namespace {

constexpr std::size_t kNone = std::string_view::npos;
constexpr std::string_view kThrottled = "[THROTTLED]";

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != kNone;
}

bool contains_any(const std::string& text, std::initializer_list<const char*> parts) {
  return std::ranges::any_of(
      parts, [&](const char* part) { return strcasestr(text.c_str(), part) != nullptr; });
}

std::string_view without_suffix(std::string_view text, std::string_view suffix) {
  if (text.ends_with(suffix)) text.remove_suffix(suffix.size());
  return trimmed(text);
}

std::uint32_t leading_line(std::string_view text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  return digits.size() > 9 ? 0 : static_cast<std::uint32_t>(parse_digits(digits).value_or(0));
}

/// Moves "[{FILE} {LINE...}]", or Opari's "[OpenMP location: file:FILE <LINE, ...>]", to `region`.
std::string_view take_location(std::string_view name, format::RegionDefinition& region) {
  using Marks = std::pair<std::string_view, std::string_view>;
  for (const auto& [open, close] : {Marks{"[{", "} {"}, Marks{"[OpenMP location: file:", " <"}}) {
    const std::size_t start = name.find(open);
    const std::size_t end = start == kNone ? kNone : name.find(close, start + open.size());
    if (end == kNone || !name.ends_with(']')) continue;
    region.file = name.substr(start + open.size(), end - start - open.size());
    region.line = leading_line(name.substr(end + close.size()));
    return trimmed(name.substr(0, start));
  }
  return name;
}

/// The standard spells its functions MPI_Xxx_yyy. A user's MPI_exchange or MPI_EXCHANGE is work.
bool is_mpi(std::string_view name) {
  if (name == "MPI Collective Sync") return true;
  const std::size_t prefix = name.starts_with("MPI_") ? 4 : name.starts_with("MPIX_") ? 5 : 0;
  if (prefix == 0 || name.size() < prefix + 2) return false;
  const auto letter = [&](std::size_t at) { return static_cast<unsigned char>(name[prefix + at]); };
  return (std::isupper(letter(0)) != 0 && std::isupper(letter(1)) == 0) ||
         mpi_role(name) != MpiRole::other;
}

/// Opari's timers, then those of the OpenMP tools interfaces. Bodies of loops and tasks are work.
Activity openmp_activity(const std::string& name, std::string_view whole) {
  if (contains(whole, "[OpenMP")) {
    const bool runtime = contains_any(name, {"barrier", "fork/join", "critical enter", "taskwait",
                                             "ordered enter", "omp_set_lock", "omp_set_nest_lock"});
    return runtime ? Activity::openmp : Activity::compute;
  }
  if (!name.starts_with("OpenMP_")) return Activity::compute;
  const std::string kind = name.substr(0, name.find_first_of(" :"));
  if (contains_any(kind, {"thread_worker", "_idle"})) return Activity::idle;
  const bool runtime =
      contains_any(kind, {"barrier", "sync_region", "wait"}) || kind == "OpenMP_Parallel_Region";
  return runtime ? Activity::openmp : Activity::compute;
}

}  // namespace

TimerKind kind_of(const Timer& timer) {
  const std::string_view name = timer.name;
  const std::size_t arrow = name.rfind(kArrow);
  const std::string_view last = arrow == kNone ? name : trimmed(name.substr(arrow + kArrow.size()));
  if (last.starts_with("[SAMPLE]")) return TimerKind::sample;
  for (const char* tag : {"[CONTEXT]", "[UNWIND]", "[SUMMARY]", "[INTERMEDIATE]"}) {
    if (last.starts_with(tag)) return TimerKind::sample_summary;
  }
  if (contains(timer.groups, "TAU_PARAM") || contains(name, "[CALLSITE]")) return TimerKind::split;
  return arrow == kNone ? TimerKind::function : TimerKind::call_path;
}

std::vector<std::string_view> split_path(std::string_view path) {
  std::vector<std::string_view> names;
  for (std::size_t arrow = 0; (arrow = path.find(kArrow)) != kNone;) {
    names.push_back(trimmed(path.substr(0, arrow)));
    path.remove_prefix(arrow + kArrow.size());
  }
  names.push_back(trimmed(path));
  return names;
}

format::RegionDefinition region_of(std::string_view name) {
  const std::string_view whole = name;
  format::RegionDefinition region;
  name = without_suffix(name, kThrottled);
  if (name.starts_with("[SAMPLE]")) name = trimmed(name.substr(name.find(']') + 1));
  if (const std::size_t at = name.find("[@]"); name.starts_with("[UNWIND]") && at != kNone) {
    name = trimmed(name.substr(at + 3));
  }
  name = take_location(name, region);
  if (name.ends_with(") C")) name = without_suffix(name, "C");
  const std::string_view bare = without_suffix(name, "()");
  if (is_mpi(bare)) return {std::string(bare), Activity::mpi};
  region.name = name.empty() ? "(no name)" : name;
  region.activity = openmp_activity(region.name, whole);
  return region;
}

MpiRole role_of(const format::RegionDefinition& region) {
  return region.activity == Activity::mpi ? mpi_role(region.name) : MpiRole::other;
}

bool is_throttled(const Timer& timer) {
  return timer.name.ends_with(kThrottled) || contains(timer.groups, "TAU_DISABLE");
}

bool is_top_level(const format::RegionDefinition& region) {
  return region.name == ".TAU application";
}

bool is_barrier(const format::RegionDefinition& region) {
  return region.activity == Activity::openmp && contains_any(region.name, {"barrier"});
}

}  // namespace parallax::import::tau
