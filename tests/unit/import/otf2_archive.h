// Writes small OTF2 archives the way other tools do.
#pragma once

#include <otf2/otf2.h>

#include <functional>
#include <map>

#include "tests/support/exports.h"

namespace parallax::test {

/// Locations below `ranks` are the masters, and communicator 0 is the world. A tick is 1 ns.
class Otf2Archive {
 public:
  explicit Otf2Archive(Rank ranks, bool like_eztrace = false);
  Otf2Archive(const Otf2Archive&) = delete;

  OTF2_EvtWriter* events(OTF2_LocationRef location);
  OTF2_GlobalDefWriter* definitions() { return OTF2_Archive_GetGlobalDefWriter(archive_); }
  OTF2_StringRef text(const std::string& value);

  OTF2_LocationRef add_thread(Rank rank, OTF2_LocationType type = OTF2_LOCATION_TYPE_CPU_THREAD);
  /// With `others`, an inter-communicator.
  OTF2_CommRef add_communicator(const std::vector<std::uint64_t>& members,
                                const std::vector<std::uint64_t>& others = {});
  /// A name that starts with "MPI_" or "!$omp" gets that paradigm, unless `like_eztrace`.
  OTF2_RegionRef region(const std::string& name, OTF2_RegionRole role = OTF2_REGION_ROLE_FUNCTION);

  void enter(OTF2_LocationRef location, std::uint64_t time, const std::string& name);
  void leave(OTF2_LocationRef location, std::uint64_t time, const std::string& name);
  /// `inside` writes the events between entry and exit.
  void visit(OTF2_LocationRef location, Span span, const std::string& name,
             const std::function<void(OTF2_EvtWriter*, std::uint64_t)>& inside = {});

  /// Returns the anchor.
  Path finish(std::uint64_t ticks_per_second = 1'000'000'000);
  Run open() { return open_with_cache(finish(), scratch_); }

 private:
  OTF2_GroupRef add_group(OTF2_GroupType type, const std::vector<std::uint64_t>& members);

  Scratch scratch_;
  bool like_eztrace_;
  OTF2_Archive* archive_;
  std::vector<std::pair<Rank, OTF2_LocationType>> locations_;
  std::map<std::string, OTF2_RegionRef> regions_;
  OTF2_StringRef strings_ = 0;
  OTF2_GroupRef groups_ = 0;
  OTF2_CommRef communicators_ = 0;
};

}  // namespace parallax::test
