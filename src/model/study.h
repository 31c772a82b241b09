// Timings at several settings of some parameters, whatever they were read from.
#pragma once

#include <map>

#include "store/run.h"

namespace parallax::model {

constexpr std::size_t kMostParameters = 4;
constexpr std::size_t kMostPoints = 5000;
constexpr std::size_t kMostRegions = 10'000;
/// Beyond these, a law's powers would overflow.
constexpr double kLeastParameter = 1e-9;
constexpr double kMostParameter = 1e15;
constexpr double kMostValue = 1e30;

/// A value for each parameter.
using Point = std::vector<double>;
/// By point, its repeats. A point that was not measured has none.
using Repeats = std::vector<std::vector<double>>;

struct MeasuredRegion {
  std::string name;
  SourceLocation location;
  Repeats repeats;
  bool encloses = false;  ///< its time includes that of other regions
  std::string label;      ///< for a table, if that needs a shorter name
};

/// What recorded runs show beside their time. All is of the average rank; times are seconds.
struct RunFacts {
  double elapsed = 0;
  double computing = 0;  ///< on the critical path, so with the waiting for others' computing
  double useful = 0;     ///< without that waiting
  double files = 0;
  double transfer = 0;
  double large_transfer = 0;  ///< the part that the diagnosis puts down to large messages
  double shared_cores = 0;
  double memory = 0;  ///< the part of `computing` that went into paging and cache misses
  std::optional<double> disk_faults;
  double messages = 0;
  double bytes = 0;
  Rank ranks = 0;
  bool tells_computing = true;  ///< if not, `computing` and `transfer` are 0
  bool tells_transfer = true;   ///< if not, `transfer` also holds waiting, and has no parts
  bool tells_amounts = true;    ///< if not, `messages` and `bytes` are 0
};

/// What the user has said about the names in the input. Empty ones are looked for.
struct Naming {
  std::string size, processes, metric;
};

struct Study {
  std::vector<std::string> parameters;
  std::optional<std::size_t> size, processes;  ///< which parameters are N and P
  std::vector<Point> points;
  Repeats whole;  ///< every point has some
  std::vector<MeasuredRegion> regions;
  std::vector<RunFacts> facts;  ///< by point, or empty
  std::string metric;           ///< empty for seconds
  /// Below this fraction of the longest time, starting and ending a job are most of the noise.
  double jitter = 0;
  std::vector<std::string> notes;
  std::vector<Warning> warnings;

  /// Sets `size` and `processes`. Throws a UsageError for a name that is not there.
  void assign_roles(const Naming& naming);
  /// The parameter that the user means by `name`.
  std::optional<std::size_t> find(std::string_view name) const;
  /// Its different values, rising.
  std::vector<double> values_of(std::size_t parameter) const;
  bool varies(std::optional<std::size_t> parameter) const;
  /// Whether two points differ in this parameter alone.
  bool varies_alone(std::optional<std::size_t> parameter) const;
  /// Whether N and P only ever changed in step, as in weak scaling, and `point` breaks that step.
  bool breaks_step(const Point& point) const;
  /// Orders the points by N, and then by P.
  std::tuple<double, double, Point> rank_of(std::size_t point) const;
  /// The last point in that order.
  std::size_t largest() const;
  /// "n=8000, p=64".
  std::string text_of(const Point& point) const;
};

/// Numbers the points in the order in which they are first seen.
class PointNumbers {
 public:
  explicit PointNumbers(Study& study) : study_(study) {}
  /// Throws an Error past kMostPoints.
  std::size_t operator()(const Point& point);

 private:
  Study& study_;
  std::map<Point, std::size_t> numbers_;
};

/// Sets `whole` to the region that holds all others, or else to the sum of the `outermost`.
void derive_whole(Study& study, const std::vector<std::size_t>& outermost);

/// In lower case, with letters and digits only.
std::string plain_name(std::string_view name);
/// How surely a name means N or P: lower is surer, and nothing is not at all.
std::optional<std::size_t> size_likeness(std::string_view name);
std::optional<std::size_t> processes_likeness(std::string_view name);

/// With as many digits as it needs, up to 10.
std::string number_text(double value);

}  // namespace parallax::model
