#include "foreign/otf2.h"

#include <cstdio>
#include <utility>

namespace parallax::foreign {
namespace {

thread_local std::string complaint;

OTF2_ErrorCode keep_complaint(void* /*data*/, const char* /*file*/, std::uint64_t /*line*/,
                              const char* /*function*/, OTF2_ErrorCode code, const char* format,
                              va_list arguments) {
  if (code == OTF2_WARNING || code == OTF2_DEPRECATED) return code;
  if (complaint.empty()) {
    std::array<char, 200> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    // For a failed system call the text is only a path, and the code holds the cause.
    const bool from_system = code > OTF2_SUCCESS && code < OTF2_ERROR_INVALID_CALL;
    complaint = from_system ? OTF2_Error_GetDescription(code) : text.data();
  }
  // On return the library would call abort().
  if (code == OTF2_ABORT) throw DamagedData(take_otf2_complaint());
  return code;
}

}  // namespace

void silence_otf2() {
  OTF2_Error_RegisterCallback(keep_complaint, nullptr);
  complaint.clear();
}

std::string take_otf2_complaint() {
  std::string text = std::exchange(complaint, {});
  text.erase(text.find_last_not_of(".!\n ") + 1);
  return text;
}

Pattern collective_pattern(OTF2_CollectiveOp operation) {
  switch (operation) {
    case OTF2_COLLECTIVE_OP_BARRIER:
      return Pattern::barrier;
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV:
      return Pattern::one_to_all;
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV:
    case OTF2_COLLECTIVE_OP_REDUCE:
      return Pattern::all_to_one;
    case OTF2_COLLECTIVE_OP_ALLGATHER:
    case OTF2_COLLECTIVE_OP_ALLGATHERV:
    case OTF2_COLLECTIVE_OP_ALLTOALL:
    case OTF2_COLLECTIVE_OP_ALLTOALLV:
    case OTF2_COLLECTIVE_OP_ALLTOALLW:
    case OTF2_COLLECTIVE_OP_ALLREDUCE:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
      return Pattern::all_to_all;
    case OTF2_COLLECTIVE_OP_SCAN:
    case OTF2_COLLECTIVE_OP_EXSCAN:
      return Pattern::scan;
    default:
      return Pattern::management;
  }
}

std::string region_description(Activity activity, Construct construct) {
  constexpr std::array<const char*, kActivityCount> kActivities = {
      "computation", "MPI", "OpenMP runtime", "idle", "measurement", "not useful"};
  constexpr std::array<const char*, kConstructCount> kConstructs = {
      "",           ": parallel", ": body",    ": barrier", ": schedule", ": task",    ": spawn",
      ": taskwait", ": acquire",  ": release", ": asleep",  ": named",    ": function"};
  return std::string(kActivities[static_cast<std::size_t>(activity)]) +
         kConstructs[static_cast<std::size_t>(construct)];
}

std::optional<std::pair<Activity, Construct>> region_kind(std::string_view description) {
  for (std::size_t index = 0; index < kActivityCount * kConstructCount; ++index) {
    const std::pair kind(static_cast<Activity>(index % kActivityCount),
                         static_cast<Construct>(index / kActivityCount));
    if (region_description(kind.first, kind.second) == description) return kind;
  }
  return std::nullopt;
}

}  // namespace parallax::foreign
