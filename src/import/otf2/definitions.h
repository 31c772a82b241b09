// What an archive's definitions mean to Parallax.
#pragma once

#include "import/otf2/raw_definitions.h"
#include "store/run_writer.h"

namespace parallax::import::otf2 {

enum class Dialect { standard, eztrace, parallax };

struct RegionInfo {
  RegionId id = 0;
  SiteId as_caller = kUnknownSite;  ///< the site of the calls made directly inside it
  Activity activity = Activity::compute;
  Construct construct = Construct::none;
  MpiRole role = MpiRole::other;
  SendMode mode = SendMode::standard;
  bool is_openmp = false;   ///< a construct or a function of OpenMP, useful or not
  bool is_ignored = false;  ///< a tracer's frame around a whole thread
  bool is_poll = false;     ///< MPI_Iprobe and MPI_Improbe
  bool is_device_call = false;
  bool frees_request = false;
};

/// A place in the program's call tree.
struct ContextInfo {
  OTF2_RegionRef region = 0;
  SiteId site = kUnknownSite;    ///< the place itself
  SiteId caller = kUnknownSite;  ///< from where its region was called
};

struct Communicator {
  using Members = std::shared_ptr<const std::vector<Rank>>;
  CommKey key = 0;
  bool is_self = false;
  bool has_world_ranks = false;  ///< events need no translation
  Members members;
  Members others;  ///< the second group of an inter-communicator

  std::int32_t size() const;
};

struct MetricInfo {
  enum class Reading { total, amount, level };
  std::uint32_t type = 0;  ///< an index into Definitions::event_types
  Reading reading = Reading::level;
  double scale = 1;         ///< for floating-point values, which are stored as whole numbers
  bool keeps_bits = false;  ///< but not a named value that Parallax exported
};

struct Location {
  OTF2_LocationRef ref = 0;
  std::string name;
  bool is_cpu = true;
  std::uint64_t claimed_events = 0;
  std::map<std::string, std::uint64_t, std::less<>> numbers;  ///< its properties
  std::map<std::string, std::string, std::less<>> texts;

  std::optional<std::int64_t> number(std::string_view property) const;
};

struct ProcessInfo {
  std::string host;
  std::vector<Location> locations;  ///< the master first
};

struct Definitions {
  Dialect dialect = Dialect::standard;
  std::uint64_t ticks_per_second = 0;
  Rank mpi_ranks = 0;
  std::vector<ProcessInfo> processes;  ///< by rank, and then those outside MPI
  RefMap<RegionInfo> regions;
  RefMap<ContextInfo> contexts;
  RefMap<Communicator> communicators;  ///< only MPI's
  RefMap<OTF2_CommRef> windows;
  RefMap<std::vector<MetricInfo>> metrics;
  std::vector<EventType> event_types;

  /// Regions for what OTF2 records as events of their own.
  struct {
    RegionId idle, flush, stray_mpi, copy_in, copy_out;
  } made{};
  RegionInfo team;  ///< from a fork to its join
};

/// Also gives `writer` the regions and sites.
Definitions read_definitions(Archive& archive, RunWriter& writer);

/// Fills in the regions, the contexts and `made`.
void define_regions(const RawDefinitions& raw, RunWriter& writer, Definitions& definitions);

}  // namespace parallax::import::otf2
