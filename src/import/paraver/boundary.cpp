#include "import/paraver/boundary.h"

namespace parallax::import::paraver {

using namespace extrae;

void Boundary::describe_own(std::uint64_t id, std::uint64_t amount) {
  if (id == kShape) shape = static_cast<Shape>(amount);
  if (id == kPollCount) polls = amount;
  if (id == kPollSpan) poll_span = static_cast<Nanos>(amount % kMaxTime);
  if (id == kPart && amount != 0) {
    Part& part = parts.emplace_back(kUsualPart);
    part.kind = static_cast<PartKind>((amount - 1) % kPartKindCount);
    const auto most = part.kind == PartKind::collective
                          ? static_cast<std::uint64_t>(Pattern::management)
                          : static_cast<std::uint64_t>(SendMode::ready);
    part.detail = static_cast<std::uint8_t>(std::min((amount - 1) / kPartKindCount, most));
  }
  if (parts.empty()) return;
  Part& part = parts.back();
  if (id == kPartRequest) part.request = static_cast<RequestId>(amount);
  if (id == kPartPeer) part.peer = static_cast<Rank>(amount + kNoRank);
  if (id == kPartTag) part.tag = static_cast<std::int32_t>(amount);
  if (id == kPartComm) part.comm = amount;
  if (id == kPartBytes) part.bytes = amount;
}

}  // namespace parallax::import::paraver
