#include "import/paraver/vocabulary.h"

#include <fmt/core.h>

#include "foreign/extrae.h"
#include "store/symbolizer.h"

namespace parallax::import::paraver {
namespace {

using namespace extrae;

/// Values that the .pcf lacks could be anything, such as addresses. Few get a region of their own.
std::string unnamed(std::string_view noun, std::uint64_t value) {
  constexpr std::uint64_t kMaxNumbered = 10'000;
  return value < kMaxNumbered ? fmt::format("{} {}", noun, value)
                              : fmt::format("{} without a name", noun);
}

format::RegionDefinition region_of_kind(RegionKind kind, std::uint64_t value) {
  constexpr std::uint64_t kJoinWithoutWait = 2;
  constexpr std::uint64_t kUnlock = 5;
  const auto runtime = [](const char* name, Construct construct) {
    return format::RegionDefinition{
        .name = name, .activity = Activity::openmp, .construct = construct};
  };
  switch (kind) {
    case RegionKind::user_function:
      return {unnamed("function", value)};
    case RegionKind::thread_function:
      return {unnamed("thread function", value)};
    case RegionKind::parallel_function:
      return {.name = unnamed("parallel function", value), .construct = Construct::body};
    case RegionKind::task_function:
      return {.name = unnamed("task", value), .construct = Construct::task};
    case RegionKind::parallel:
      return runtime("OpenMP parallel", Construct::parallel);
    case RegionKind::barrier:
      return runtime("OpenMP barrier", Construct::barrier);
    case RegionKind::join:
      return value == kJoinWithoutWait ? runtime("OpenMP nowait", Construct::none)
                                       : runtime("OpenMP implicit barrier", Construct::barrier);
    case RegionKind::task_wait:
      return runtime("OpenMP taskwait", Construct::taskwait);
    case RegionKind::lock:
      return value == kUnlock ? runtime("OpenMP unlock", Construct::release)
                              : runtime("OpenMP lock", Construct::acquire);
    case RegionKind::flush:
      return {"Extrae writing", Activity::recorder};
    case RegionKind::tracer_start:
      return {"Extrae starting", Activity::recorder};
    default:
      return {unnamed("region", value)};
  }
}

Activity activity_of(std::int64_t state, bool threaded) {
  switch (state) {
    case kRunning:
      return Activity::compute;
    case kIdle:
    case kNotCreated:
      return Activity::idle;
    case kForkOrJoin:
      return Activity::openmp;
    case kSynchronising:
      return threaded ? Activity::openmp : Activity::other;
    case kTracingDisabled:
    case kProfiling:
    case kOverhead:
      return Activity::recorder;
    default:
      return Activity::other;
  }
}

}  // namespace

std::string mpi_function_name(const EventTable& table, std::uint64_t type, std::uint64_t value) {
  const std::string_view label = table.label(type, value);
  const std::string name = label.empty() ? extrae::mpi_name(value) : std::string(label);
  return name.empty() ? unnamed("MPI call", value) : name;
}

MpiCall Vocabulary::describe_call(std::uint64_t type, std::uint64_t value) {
  const std::string name = mpi_function_name(table_, type, value);
  const MpiRole role = mpi_role(name);
  const auto has = [&name](std::string_view part) { return name.find(part) != std::string::npos; };
  const bool exchanges = role == MpiRole::send_receive;
  const bool waits = role == MpiRole::wait || role == MpiRole::test;
  return {.region = writer_.region({name, Activity::mpi}),
          .role = role,
          .mode = send_mode(name),
          .sends = role == MpiRole::send || exchanges ||
                   (role == MpiRole::post && (has("send") || has("Start"))),
          .posts = role == MpiRole::post && (has("recv") || has("Start")),
          .completes = role == MpiRole::receive || exchanges || waits,
          .many = has("all") || has("some"),
          .followed = collective_pattern(role) && role != MpiRole::neighbours &&
                      !name.starts_with("MPI_I") && !has("_init")};
}

std::string Vocabulary::function_name(std::string_view label) const {
  const std::string name = function_in(label);
  const bool is_fortran = name.starts_with("__") && name.find("_MOD_") != std::string::npos;
  return is_fortran && !exported_ ? store::readable_name(name) : name;
}

NamedRegion Vocabulary::describe_region(const EventTable::Type& type, std::uint64_t value,
                                        std::uint64_t line) {
  const auto kind = static_cast<RegionKind>(type.index);
  format::RegionDefinition region = region_of_kind(kind, value);
  SiteId site = kUnknownSite;
  if (kind <= RegionKind::own) {
    const std::string name = function_name(table_.label(type.id, value));
    if (!name.empty()) region.name = name;
    if (kind == RegionKind::own) region.activity = static_cast<Activity>(type.id - kRegion);
    if (exported_) region.construct = construct_in(value);
    const SourceLocation location =
        line_in(line == 0 ? "" : table_.label(type.id + kLineOffset, line));
    region.file = location.file;
    region.line = location.line;
    if (kind != RegionKind::user_function && kind != RegionKind::own) {
      site = writer_.site({name, location.file, location.line});
    }
  }
  return {writer_.region(region), region.activity, site};
}

SiteId Vocabulary::site(std::span<const Place> callers) {
  SiteId named = kUnknownSite;
  for (std::size_t level = 1; level <= callers.size(); ++level) {
    const Place place = callers[level - 1];
    if (place.function == 0 && place.line == 0) continue;
    const KnownSite known = remembered(sites_, {level, place.function, place.line}, [&] {
      SourceLocation location;
      if (place.line != 0) location = line_in(table_.label(kCallerLine + level, place.line));
      if (place.function != 0) {
        location.function = function_name(table_.label(kCaller + level, place.function));
      }
      return KnownSite{writer_.site(location), location.line != 0};
    });
    if (known.has_line) return known.site;
    if (named == kUnknownSite) named = known.site;
  }
  return named;
}

RegionId Vocabulary::state_region(std::int64_t state, bool threaded) {
  const auto number = static_cast<std::uint64_t>(state);
  return remembered(states_, {number, threaded ? 1U : 0U}, [&] {
    const auto label = names_.states.find(number);
    std::string name(label == names_.states.end() ? state_name(state) : label->second);
    return writer_.region(
        {.name = name.empty() ? unnamed("state", number) : name,
         .activity = activity_of(state, threaded || names_.types.contains(kParallel)),
         .construct = state == kForkOrJoin ? Construct::schedule : Construct::none});
  });
}

RegionId Vocabulary::message_region() {
  if (!message_region_) message_region_ = writer_.region({"Communication", Activity::other});
  return *message_region_;
}

}  // namespace parallax::import::paraver
