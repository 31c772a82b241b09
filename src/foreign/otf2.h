// What the OTF2 reader and writer share: libotf2's errors, and how Parallax writes down the things
// that OTF2 has no record for. Other tools ignore those additions.
#pragma once

#include <otf2/otf2.h>

#include <array>

#include "foreign/meanings.h"
#include "format/records.h"

namespace parallax::foreign {

/// A handle of libotf2 searches all its locations for each one, so many are shared among handles.
constexpr std::size_t kLocationsPerHandle = 512;

/// Stops libotf2 from printing, and from ending the program on a failed assertion: that becomes a
/// DamagedData exception.
void silence_otf2();

/// The first complaint that libotf2 made on this thread since the last call, or "".
std::string take_otf2_complaint();

/// A collective as OTF2's events describe it.
struct Collective {
  OTF2_CollectiveOp operation;
  OTF2_CommRef comm;
  std::uint32_t root;
  std::uint64_t sent;
  std::uint64_t received;
};

/// Who needs whose data in `operation`.
Pattern collective_pattern(OTF2_CollectiveOp operation);

/// The archive's creator. Only under it do the names and numbers below have their meaning.
constexpr std::string_view kCreator = "Parallax";

/// The attributes of events, by their reference numbers.
enum Attribute : OTF2_AttributeRef {
  kCallSite,   ///< on Enter
  kWholeCall,  ///< on Enter: a Form::call row outside MPI
  kPollCount,  ///< on Enter: the visit stands for this many failed polls...
  kPollsEnd,   ///< ...spread until this time
  kPartKind,   ///< this and the following overrule what an event says of its Part
  kPartDetail,
  kPartRequest,
  kPartPeer,
  kPartTag,
  kPartComm,
  kTeam,  ///< on Enter: the key of a `team` part, whose size is in kPartTag
};

/// A region's description names its Activity and Construct: "OpenMP runtime: barrier".
std::string region_description(Activity activity, Construct construct);
std::optional<std::pair<Activity, Construct>> region_kind(std::string_view description);

/// Properties of a location. Times are in ticks; the process's are on its first location.
namespace property {
constexpr const char* kBegin = "PARALLAX::BEGIN";
constexpr const char* kEnd = "PARALLAX::END";
constexpr const char* kFate = "PARALLAX::FATE";
constexpr const char* kInitBegin = "PARALLAX::INIT_BEGIN";
constexpr const char* kInitEnd = "PARALLAX::INIT_END";
constexpr const char* kFinalizeBegin = "PARALLAX::FINALIZE_BEGIN";
constexpr const char* kFinalizeEnd = "PARALLAX::FINALIZE_END";
constexpr const char* kKeptBegin = "PARALLAX::KEPT_BEGIN";
constexpr const char* kKeptEnd = "PARALLAX::KEPT_END";
constexpr const char* kPeakMemory = "PARALLAX::PEAK_MEMORY";
constexpr const char* kWaitedForCpu = "PARALLAX::WAITED_FOR_CPU";
constexpr const char* kCallCost = "PARALLAX::CALL_COST_PS";
constexpr const char* kCpus = "PARALLAX::CPUS";               ///< text: numbers with blanks between
constexpr const char* kThreadCpus = "PARALLAX::THREAD_CPUS";  ///< likewise
constexpr const char* kOrigin = "PARALLAX::ORIGIN";
constexpr const char* kCpuTime = "PARALLAX::CPU_TIME";
constexpr const char* kWithoutMpi = "PARALLAX::WITHOUT_MPI";
// On the archive's first location, for the whole run:
constexpr const char* kUnrecorded = "PARALLAX::UNRECORDED";        ///< bit n: kUnrecordedFlags[n]
constexpr const char* kNoUsefulTime = "PARALLAX::NO_USEFUL_TIME";  ///< text: why it is unknown
constexpr const char* kWarning = "PARALLAX::WARNING_";  ///< text; a number from 0 follows
constexpr const char* kLoss = "PARALLAX::LOSS_";        ///< likewise, for a serious one
}  // namespace property

inline constexpr std::array kUnrecordedFlags = {
    &format::Unrecorded::sends, &format::Unrecorded::partners, &format::Unrecorded::peers,
    &format::Unrecorded::polls, &format::Unrecorded::devices};

}  // namespace parallax::foreign
