#include "tests/unit/import/otf2_archive.h"

#include <numeric>

namespace parallax::test {

Otf2Archive::Otf2Archive(Rank ranks, bool like_eztrace)
    : like_eztrace_(like_eztrace),
      archive_(OTF2_Archive_Open((scratch_ / "in").c_str(), "trace", OTF2_FILEMODE_WRITE,
                                 OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX,
                                 OTF2_COMPRESSION_NONE)) {
  static constexpr OTF2_FlushCallbacks kFlush{[](void*, OTF2_FileType, OTF2_LocationRef, void*,
                                                 bool) -> OTF2_FlushType { return OTF2_FLUSH; },
                                              nullptr};
  OTF2_Archive_SetFlushCallbacks(archive_, &kFlush, nullptr);
  OTF2_Archive_SetSerialCollectiveCallbacks(archive_);
  OTF2_Archive_OpenEvtFiles(archive_);
  std::vector<std::uint64_t> all(ranks);
  std::iota(all.begin(), all.end(), 0);
  for (Rank rank = 0; rank < ranks; ++rank) add_thread(rank);
  add_group(OTF2_GROUP_TYPE_COMM_LOCATIONS, all);
  add_communicator(all);
}

OTF2_EvtWriter* Otf2Archive::events(OTF2_LocationRef location) {
  return OTF2_Archive_GetEvtWriter(archive_, location);
}

OTF2_StringRef Otf2Archive::text(const std::string& value) {
  OTF2_GlobalDefWriter_WriteString(definitions(), strings_, value.c_str());
  return strings_++;
}

OTF2_LocationRef Otf2Archive::add_thread(Rank rank, OTF2_LocationType type) {
  locations_.emplace_back(rank, type);
  return locations_.size() - 1;
}

OTF2_GroupRef Otf2Archive::add_group(OTF2_GroupType type,
                                     const std::vector<std::uint64_t>& members) {
  OTF2_GlobalDefWriter_WriteGroup(definitions(), groups_, text(""), type, OTF2_PARADIGM_MPI,
                                  OTF2_GROUP_FLAG_NONE, members.size(), members.data());
  return groups_++;
}

OTF2_CommRef Otf2Archive::add_communicator(const std::vector<std::uint64_t>& members,
                                           const std::vector<std::uint64_t>& others) {
  const OTF2_GroupRef group = add_group(OTF2_GROUP_TYPE_COMM_GROUP, members);
  if (others.empty()) {
    OTF2_GlobalDefWriter_WriteComm(definitions(), communicators_, text(""), group,
                                   communicators_ == 0 ? OTF2_UNDEFINED_COMM : 0,
                                   OTF2_COMM_FLAG_NONE);
  } else {
    OTF2_GlobalDefWriter_WriteInterComm(definitions(), communicators_, text(""), group,
                                        add_group(OTF2_GROUP_TYPE_COMM_GROUP, others), 0,
                                        OTF2_COMM_FLAG_NONE);
  }
  return communicators_++;
}

OTF2_RegionRef Otf2Archive::region(const std::string& name, OTF2_RegionRole role) {
  const auto [known, is_new] = regions_.try_emplace(name, regions_.size());
  if (!is_new) return known->second;
  const OTF2_Paradigm paradigm = like_eztrace_               ? OTF2_PARADIGM_USER
                                 : name.starts_with("MPI_")  ? OTF2_PARADIGM_MPI
                                 : name.starts_with("!$omp") ? OTF2_PARADIGM_OPENMP
                                                             : OTF2_PARADIGM_COMPILER;
  const OTF2_StringRef label = text(name);
  OTF2_GlobalDefWriter_WriteRegion(definitions(), known->second, label, label, label, role,
                                   paradigm, OTF2_REGION_FLAG_NONE, text("app.c"),
                                   paradigm == OTF2_PARADIGM_COMPILER ? 7 : 0, 0);
  return known->second;
}

void Otf2Archive::enter(OTF2_LocationRef location, std::uint64_t time, const std::string& name) {
  OTF2_EvtWriter_Enter(events(location), nullptr, time, region(name));
}

void Otf2Archive::leave(OTF2_LocationRef location, std::uint64_t time, const std::string& name) {
  OTF2_EvtWriter_Leave(events(location), nullptr, time, region(name));
}

void Otf2Archive::visit(OTF2_LocationRef location, Span span, const std::string& name,
                        const std::function<void(OTF2_EvtWriter*, std::uint64_t)>& inside) {
  enter(location, span.begin, name);
  if (inside) inside(events(location), span.end);
  leave(location, span.end, name);
}

Path Otf2Archive::finish(std::uint64_t ticks_per_second) {
  Path anchor = scratch_ / "in/trace.otf2";
  if (archive_ == nullptr) return anchor;
  OTF2_GlobalDefWriter_WriteClockProperties(definitions(), ticks_per_second, 0, 0,
                                            OTF2_UNDEFINED_TIMESTAMP);
  for (OTF2_LocationRef location = 0; location < locations_.size(); ++location) {
    const auto [rank, type] = locations_[location];
    std::uint64_t count = 0;
    OTF2_EvtWriter_GetNumberOfEvents(events(location), &count);
    OTF2_Archive_CloseEvtWriter(archive_, events(location));
    OTF2_GlobalDefWriter_WriteLocation(
        definitions(), location, text(like_eztrace_ ? "P#0T#0" : "thread"), type, count, rank);
  }
  OTF2_Archive_CloseEvtFiles(archive_);
  OTF2_Archive_Close(archive_);
  archive_ = nullptr;
  return anchor;
}

}  // namespace parallax::test
