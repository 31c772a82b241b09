// A run, recorded or imported: its definitions in memory, its chunks on disk. Every number here
// (rank, region, site) holds for the whole run, and every time is on the run's one clock.
#pragma once

#include <memory>
#include <span>

#include "format/call_chunk.h"
#include "format/mpi_functions.h"
#include "format/profile_chunk.h"
#include "format/records.h"
#include "format/sample_chunk.h"
#include "format/table_chunk.h"
#include "store/file.h"

namespace parallax {

class Crew;

using format::EventType;
using format::Fate;
using format::Origin;
using format::SourceLocation;
using format::Total;
using format::TotalKind;
using format::UnfinishedCall;

struct Region : format::RegionDefinition {
  MpiRole role = MpiRole::other;
};

/// A place in the program. Addresses that share a line, its inlining and callee are one site.
struct Site : SourceLocation {
  std::string module;
  std::uint64_t address = 0;
  std::vector<SourceLocation> inlined_into;  ///< the calls that were inlined, innermost first
  std::string callee;  ///< the other module's function that is called here, if that is known
};

struct ChunkRef {
  Span span;
  std::uint64_t offset = 0;
  std::uint32_t rows = 0;
  std::uint32_t size = 0;
  std::shared_ptr<const format::Frame> rescued;  ///< set if it came from a killed thread's buffer
};

struct Thread {
  Rank rank = 0;
  std::uint32_t number = 0;  ///< within its rank; 0 is the master
  std::string name;
  /// Whether efficiency counts it. Not GPU streams, rows of metrics, or threads that `stand_by`.
  bool is_cpu = true;
  bool stands_by = false;  ///< it hardly ran, or is a library's helper; it may still call MPI
  Origin origin = Origin::unknown;
  std::vector<std::uint32_t> cpus;  ///< where it may run; empty if unknown
  std::optional<Nanos> cpu_time, waited_for_cpu;
  Span life;  ///< a killed thread lives until the last event of its program
  Fate fate = Fate::ended;
  std::vector<ChunkRef> calls, states, values, messages, samples;
  std::vector<ChunkRef> profiles;  ///< ProfileChunks; they have no span
  /// Stretches of its life whose calls are not known: dropped by a limit, or lost.
  std::vector<Span> holes;
  /// Of all its calls, also those in holes. A profile without a timeline has nothing else.
  std::optional<std::vector<Total>> totals;
  std::optional<UnfinishedCall> unfinished;  ///< lasts until `life.end`
  format::SkippedRecord skipped;             ///< before the span that its process has `kept`
  std::uint32_t source = 0;                  ///< an index into Run::sources
};

/// Maps one clock onto another.
struct ClockMap {
  Nanos offset = 0;
  double drift = 0;
  Nanos operator()(Nanos time) const {
    return time + offset + static_cast<Nanos>(drift * static_cast<double>(time));
  }
};

/// How far the clocks of a run's hosts were from the first.
struct ClockAlignment {
  Nanos largest_offset = 0;
  double largest_drift = 0;
};

/// One rank.
struct Process {
  std::uint32_t world = 0;
  std::uint32_t first_thread = 0;
  std::uint32_t thread_count = 0;  ///< 0 if the rank was not recorded
  std::uint32_t clock = 0;         ///< below Run::clock_ids.size()
  std::string program;
  std::string host;
  std::vector<std::uint32_t> cpus;
  std::optional<Span> init, finalize;
  std::optional<Span> kept;
  std::vector<Span> pauses;  ///< in which the program had turned the timeline off
  std::optional<Nanos> waited_for_cpu;
  std::optional<std::uint64_t> peak_memory;
  std::optional<std::uint32_t> call_cost_ps;
  Nanos shift = 0;      ///< stored time + shift = run time, before the correction
  ClockMap correction;  ///< see Run::correct_clocks

  bool recorded() const { return thread_count != 0; }
};

/// One MPI_COMM_WORLD. A script or MPI_Comm_spawn can put several in one run.
struct World {
  Rank first_rank = 0;
  Rank size = 0;
  std::string program;
  std::string library;
  bool without_mpi = false;
};

struct Warning {
  std::string text;
  bool serious = false;  ///< it changes how the figures must be read
};

/// A file of chunks, with the run's numbers for the file's own.
struct Source {
  static constexpr RegionId kUndefined = ~RegionId{0};
  Path path;
  std::vector<RegionId> regions;
  std::vector<SiteId> sites;
  /// Those from here on came with the samples of leftovers. A call that has such a number means a
  /// site that a full disk refused.
  SiteId first_rescued_site = ~SiteId{0};

  SiteId site_of_call(SiteId own) const {
    return own < std::min<std::size_t>(sites.size(), first_rescued_site) ? sites[own]
                                                                         : kUnknownSite;
  }
};

struct Run {
  Path path;  ///< as the user named it
  format::RecordingRecord recording;
  Span span;
  std::optional<Nanos> job_end;  ///< when `record` saw the job end
  bool complete = true;          ///< every rank is there, ended normally, and lost nothing
  std::vector<Warning> warnings;
  format::Unrecorded unrecorded;
  std::uint64_t bytes = 0;  ///< on disk

  std::vector<World> worlds;
  std::vector<Process> processes;  ///< by rank
  std::vector<Thread> threads;     ///< by rank, then by number
  std::vector<Region> regions;
  std::vector<Site> sites;
  std::vector<EventType> event_types;
  std::vector<std::uint64_t> clock_ids;
  std::optional<ClockAlignment> alignment;  ///< set once several clocks have been aligned
  std::vector<Source> sources;
  Crew* crew = nullptr;  ///< set if other processes read their shares of the ranks

  Rank ranks() const { return static_cast<Rank>(processes.size()); }
  std::span<const Thread> threads_of(Rank rank) const {
    return std::span(threads).subspan(processes[rank].first_thread, processes[rank].thread_count);
  }

  /// Applies one map for each of `clock_ids` to every time, also in chunks read later, and moves
  /// the run's start back to where it was. Call it at most once.
  void correct_clocks(const std::vector<ClockMap>& maps);
};

/// "solve at heat.c:42", or as much of that as is known.
std::string site_text(const Site& site);

namespace store {

/// Puts every time that the run holds about `rank` through `map`.
void map_times(Run& run, Rank rank, const ClockMap& map);

/// The smallest span that holds every thread's life.
Span life_span(std::span<const Thread> threads);

/// Turns the peer and communicator of a stored part into the run's numbers.
void globalise(Part& part, const Run& run, Rank owner);

}  // namespace store
}  // namespace parallax
