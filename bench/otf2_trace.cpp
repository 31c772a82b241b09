// Writes a large OTF2 archive in Score-P's manner, which Debian has no Score-P for.
//   otf2_trace FOLDER RANKS CALLS melt|halo
// "melt" makes LAMMPS's MPI calls. "halo" exchanges with six neighbours inside user functions.
#include <otf2/otf2.h>

#include <array>
#include <cstdio>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace {

enum Region : std::uint8_t {
  init,
  finalize,
  irecv,
  send,
  isend,
  wait,
  waitall,
  allreduce,
  step,
  pack
};
constexpr std::array kNames = {"MPI_Init", "MPI_Finalize", "MPI_Irecv",     "MPI_Send", "MPI_Isend",
                               "MPI_Wait", "MPI_Waitall",  "MPI_Allreduce", "step",     "pack"};
constexpr std::uint64_t kStart = 5'532'329'049'418;
/// In ticks. Every rank's nth call spans the middle of the nth slot, so causes precede effects.
constexpr std::uint64_t kSlot = 4000;

class Process {
 public:
  Process(OTF2_EvtWriter* writer, std::uint32_t rank, std::uint32_t ranks)
      : writer_(writer), rank_(rank), ranks_(ranks), random_(rank + 1) {}

  /// Returns the time of the last event.
  std::uint64_t play(std::uint64_t calls, bool is_melt) {
    call(init, [] {});
    for (std::uint64_t turn = 0; calls_ < calls; ++turn) {
      is_melt ? melt(turn) : halo();
      if (turn % 10 == 0) call(allreduce, [&] { reduce(); });
    }
    call(finalize, [] {});
    return time_;
  }

 private:
  template <class Inside>
  void call(Region region, Inside inside) {
    const std::uint64_t slot = kStart + kSlot * slots_++;
    OTF2_EvtWriter_Enter(writer_, nullptr, time_ = slot + random_() % (kSlot / 4), region);
    time_ = slot + kSlot / 2;
    inside();
    OTF2_EvtWriter_Leave(writer_, nullptr, time_ += random_() % (kSlot / 4), region);
    calls_ += region < step ? 1 : 0;
  }

  void reduce() {
    OTF2_EvtWriter_MpiCollectiveBegin(writer_, nullptr, time_);
    OTF2_EvtWriter_MpiCollectiveEnd(writer_, nullptr, time_, OTF2_COLLECTIVE_OP_ALLREDUCE, 0,
                                    OTF2_COLLECTIVE_ROOT_NONE, 8, 8);
  }
  void post() {
    call(irecv, [&] { OTF2_EvtWriter_MpiIrecvRequest(writer_, nullptr, time_, ++requests_); });
  }
  std::uint32_t ahead(std::uint32_t steps) const { return (rank_ + steps) % ranks_; }
  std::uint32_t behind(std::uint32_t steps) const { return ahead(ranks_ - steps % ranks_); }

  void melt(std::uint64_t turn) {
    for (std::uint64_t swap = 0; swap < 4; ++swap) {
      const std::uint64_t bytes = 24 * (100 + (turn / 20 * 7919 + swap * 31) % 97);
      post();
      call(send, [&] { OTF2_EvtWriter_MpiSend(writer_, nullptr, time_, ahead(1), 0, 0, bytes); });
      call(wait, [&] {
        OTF2_EvtWriter_MpiIrecv(writer_, nullptr, time_, behind(1), 0, 0, bytes, requests_);
      });
    }
  }

  void halo() {
    constexpr std::uint32_t kSides = 6;
    OTF2_EvtWriter_Enter(writer_, nullptr, time_, step);
    const std::uint64_t first = requests_ + 1;
    for (std::uint32_t side = 0; side < kSides; ++side) post();
    for (std::uint32_t side = 0; side < kSides; ++side) {
      call(pack, [] {});
      call(isend, [&] {
        OTF2_EvtWriter_MpiIsend(writer_, nullptr, time_, ahead(side + 1), 0, side, 8192,
                                ++requests_);
      });
    }
    call(waitall, [&] {
      for (std::uint32_t side = 0; side < kSides; ++side) {
        OTF2_EvtWriter_MpiIrecv(writer_, nullptr, ++time_, behind(side + 1), 0, side, 8192,
                                first + side);
        OTF2_EvtWriter_MpiIsendComplete(writer_, nullptr, ++time_, first + kSides + side);
      }
    });
    OTF2_EvtWriter_Leave(writer_, nullptr, time_, step);
  }

  OTF2_EvtWriter* writer_;
  std::uint32_t rank_;
  std::uint32_t ranks_;
  std::minstd_rand random_;
  std::uint64_t time_ = kStart;
  std::uint64_t slots_ = 0;
  std::uint64_t calls_ = 0;
  std::uint64_t requests_ = 0;
};

void define(OTF2_GlobalDefWriter* writer, const std::vector<std::uint64_t>& events,
            std::uint64_t end) {
  OTF2_GlobalDefWriter_WriteClockProperties(writer, 2'596'149'600, kStart, end - kStart,
                                            OTF2_UNDEFINED_TIMESTAMP);
  for (OTF2_RegionRef region = 0; region < kNames.size(); ++region) {
    OTF2_GlobalDefWriter_WriteString(writer, region, kNames[region]);
    OTF2_GlobalDefWriter_WriteRegion(writer, region, region, region, region,
                                     OTF2_REGION_ROLE_FUNCTION,
                                     region < step ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_COMPILER,
                                     OTF2_REGION_FLAG_NONE, OTF2_UNDEFINED_STRING, 0, 0);
  }
  const OTF2_StringRef name = kNames.size();
  OTF2_GlobalDefWriter_WriteString(writer, name, "node");
  OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, name, name, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
  std::vector<std::uint64_t> ranks(events.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  for (const std::uint64_t rank : ranks) {
    OTF2_GlobalDefWriter_WriteLocationGroup(writer, rank, name, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
                                            OTF2_UNDEFINED_LOCATION_GROUP);
    OTF2_GlobalDefWriter_WriteLocation(writer, rank, name, OTF2_LOCATION_TYPE_CPU_THREAD,
                                       events[rank], rank);
  }
  for (const OTF2_GroupRef group : {0, 1}) {
    OTF2_GlobalDefWriter_WriteGroup(
        writer, group, name,
        group == 0 ? OTF2_GROUP_TYPE_COMM_LOCATIONS : OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
        OTF2_GROUP_FLAG_NONE, ranks.size(), ranks.data());
  }
  OTF2_GlobalDefWriter_WriteComm(writer, 0, name, 1, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    std::fputs("usage: otf2_trace FOLDER RANKS CALLS melt|halo\n", stderr);
    return 2;
  }
  const auto ranks = static_cast<std::uint32_t>(std::strtoul(argv[2], nullptr, 10));
  const std::uint64_t calls = std::strtoull(argv[3], nullptr, 10);
  OTF2_Archive* archive = OTF2_Archive_Open(argv[1], "traces", OTF2_FILEMODE_WRITE, 1 << 20,
                                            1 << 18, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
  const OTF2_FlushCallbacks flush{[](void*, OTF2_FileType, OTF2_LocationRef, void*,
                                     bool) -> OTF2_FlushType { return OTF2_FLUSH; },
                                  nullptr};
  OTF2_Archive_SetFlushCallbacks(archive, &flush, nullptr);
  if (OTF2_Archive_SetSerialCollectiveCallbacks(archive) != OTF2_SUCCESS) return 1;
  OTF2_Archive_OpenEvtFiles(archive);
  OTF2_Archive_OpenDefFiles(archive);
  std::vector<std::uint64_t> events(ranks);
  std::uint64_t end = kStart;
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    OTF2_EvtWriter* writer = OTF2_Archive_GetEvtWriter(archive, rank);
    end = std::max(
        end, Process(writer, rank, ranks).play(calls / ranks, argv[4] == std::string("melt")));
    OTF2_EvtWriter_GetNumberOfEvents(writer, &events[rank]);
    OTF2_Archive_CloseEvtWriter(archive, writer);
    OTF2_DefWriter* local = OTF2_Archive_GetDefWriter(archive, rank);
    OTF2_DefWriter_WriteClockOffset(local, kStart, 0, 0);
    OTF2_DefWriter_WriteClockOffset(local, end, rank % 8, 0);
    OTF2_Archive_CloseDefWriter(archive, local);
  }
  OTF2_Archive_CloseDefFiles(archive);
  OTF2_Archive_CloseEvtFiles(archive);
  define(OTF2_Archive_GetGlobalDefWriter(archive), events, end);
  return OTF2_Archive_Close(archive) == OTF2_SUCCESS ? 0 : 1;
}
