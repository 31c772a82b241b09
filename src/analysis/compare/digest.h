// What a comparison needs of one run. It points into nothing, so the run can be closed.
#pragma once

#include <set>

#include "analysis/compare/loss_kind.h"
#include "analysis/compare/work.h"
#include "analysis/report.h"

namespace parallax::compare {

/// An MPI call or a parallel region, by what a rebuild leaves alone and by its present position.
struct Anchor {
  std::string name;
  std::string scope;          ///< its function, or else its file
  std::int64_t position = 0;  ///< its line, or else its address
  auto operator<=>(const Anchor&) const = default;
};

enum class RegionKind : std::uint8_t { between_calls, parallel, serial };

struct RegionName {
  RegionKind kind = RegionKind::between_calls;
  std::string text;   ///< for a sentence
  std::string label;  ///< for a table
  SourceLocation location;
  std::string hot_function;  ///< if samples show one; the fields above then name it
  std::string follows;       ///< the call before it, in words
  bool before_mpi = false;   ///< it ends in MPI_Init
};

/// A run's regions do not overlap: they are OpenMP's if it has any, or else those between MPI
/// calls.
struct RegionDigest : RegionName {
  struct ThreadShare {
    std::uint32_t thread = 0;
    float time = 0;
    float instructions = 0;
  };
  Anchor from, to;  ///< the same for a parallel region
  double visits = 0;
  Work work;
  std::vector<ThreadShare> threads;  ///< the entries of one thread add up
};

/// Sums over all threads, but for `slowest`.
struct FunctionFigures {
  Work self;
  double total = 0;    ///< with the functions that it calls
  double slowest = 0;  ///< the total of the thread that has most

  std::optional<double> balance(double threads) const { return quotient(total, slowest * threads); }
};

struct FunctionDigest : FunctionFigures {
  SourceLocation function;
  bool communicates = false;  ///< it belongs to MPI
};

/// Elapsed seconds in which the average thread did not compute, for one reason at one place.
struct Loss {
  LossKind kind = LossKind::load_imbalance;
  double time = 0;
  std::optional<std::size_t> region;  ///< the one to blame
  std::string place;                  ///< in words, if there is no such region
  SourceLocation location;
  std::vector<Rank> ranks;
};

/// What was run, and on how much.
struct Setting {
  Rank ranks = 0;
  std::size_t threads = 0;  ///< of all ranks together
  std::string program;      ///< without its folder; empty if unknown
  std::optional<std::vector<std::string>> arguments;
  /// As recorded, but for those that `ranks` and `threads` tell.
  std::vector<std::pair<std::string, std::string>> parameters;
  bool uses_mpi = true;
  auto operator<=>(const Setting&) const = default;
};

/// Evidence of which program a run is of.
struct Vocabulary {
  std::string tool;  ///< each spells the names of functions in its own way
  std::set<std::string> calls, callers, files;
};

struct RunDigest {
  Path path;
  Setting setting;
  std::optional<Nanos> ended_at;
  int exit_status = 0;
  std::string why_partial;        ///< a clause, if `elapsed` is not that of the whole program
  bool is_excerpt = false;        ///< it was cut out of a longer run, as by `export --window`
  std::vector<Warning> warnings;  ///< the serious ones
  double elapsed = 0;
  double outside_window = 0;
  Efficiency efficiency;
  std::optional<PeakMemory> memory;
  std::optional<double> page_faults, disk_faults;
  std::optional<double> critical_computing;
  double waiting_for_memory = 0;  ///< elapsed seconds, by the findings
  Volume sent;                    ///< by all ranks
  bool lacks_sends = false;       ///< so that `sent` is only a part
  Volume collectives;             ///< the calls of all ranks
  double kept_off_cores = 0;      ///< elapsed seconds that other programs took from the run

  /// Where the efficiency is known, `elapsed` = `useful` / threads + `losses`.
  Work useful;
  std::vector<Loss> losses;
  /// The part of `useful` and of the regions' times in which the thread had its core.
  double share_on_core = 1;
  std::vector<RegionDigest> regions;
  std::vector<FunctionDigest> functions;
  bool sampled = false;  ///< the functions' times are estimates
  Vocabulary vocabulary;
};

/// `with_functions` costs one more pass through the run.
RunDigest make_digest(const Run& run, const Window& window, bool with_functions = true);

/// See RunDigest::why_partial.
std::string why_partial(const Report& report);

}  // namespace parallax::compare
