// The definition of a step function for each object of a level, and the ways to make one of others.
// Work goes by batches: a virtual call or an allocation never comes with each step.
#pragma once

#include <functional>
#include <map>
#include <typeindex>

#include "table/engine/objects.h"
#include "table/engine/pieces.h"

namespace parallax::table {

/// Lets the sources of one object's functions share what they decode. Used by one worker.
class Workspace {
 public:
  /// Made as `Shared(run, thread)` when it is first asked for.
  template <class Shared>
  Shared& of(const Run& run, std::uint32_t thread) {
    std::shared_ptr<void>& slot = slots_[{typeid(Shared), thread}];
    if (!slot) slot = std::make_shared<Shared>(run, run.threads[thread]);
    return *static_cast<Shared*>(slot.get());
  }

 private:
  std::map<std::pair<std::type_index, std::uint32_t>, std::shared_ptr<void>> slots_;
};

/// Where a function is opened.
struct Place {
  const Run& run;
  Workspace& workspace;
  std::uint32_t thread = 0;  ///< the object's first
  Nanos from = 0;            ///< steps that end before it may be unknown
  Nanos end = 0;

  template <class Shared>
  Shared& shared() const {
    return workspace.of<Shared>(run, thread);
  }
};

class Slices;
struct Function;
using FunctionPtr = std::shared_ptr<const Function>;

struct Function {
  using Open = std::function<CursorPtr(const Place&, std::vector<CursorPtr> inputs)>;
  /// Counts an input once for each use. The limit also bounds the depth.
  static constexpr std::size_t kMaxSize = 500;

  Level level = Level::thread;
  std::vector<FunctionPtr> inputs;
  Open open;
  bool folds = false;           ///< `open` gets a cursor for each member, not for each input
  bool remembers = false;       ///< a value may depend on steps long before it
  bool accumulates = false;     ///< it depends on all of them
  bool is_conjunction = false;  ///< it is true just where all its inputs are
  /// A fold of many members is opened with this.
  std::function<CursorPtr(std::unique_ptr<Slices>, Nanos end)> open_sliced;
  /// A value depends on what was recorded of all threads in its object of this level.
  std::optional<Level> reach;
  std::size_t size = 1;
};

/// Completes its level, size, memory and reach. Throws a UsageError if it grows too large.
FunctionPtr define(Function function);

/// `open(place)` makes its cursor.
template <class Open>
FunctionPtr source(const Open& open, Level reach = Level::thread) {
  const auto alone = [open](const Place& place, const std::vector<CursorPtr>&) -> CursorPtr {
    return open(place);
  };
  return define({.open = alone, .reach = reach});
}

/// One step for each object. `value` gets the object's first thread.
FunctionPtr constant(Level level, std::function<double(std::uint32_t thread)> value);
FunctionPtr constant(double value);

/// Changes a batch's values in place. Each object gets its own copy.
using Change = std::function<void(std::span<Step>)>;
FunctionPtr changed(FunctionPtr input, Change change, bool remembers);

/// `map(value)` for each step.
template <class Map>
FunctionPtr mapped(FunctionPtr input, const Map& map) {
  const auto change = [map = Map(map)](std::span<Step> steps) mutable {
    for (Step& step : steps) step.value = map(step.value);
  };
  return changed(std::move(input), change, false);
}

/// `scan(value, span)` for each step in order. It may keep a state.
template <class Scan>
FunctionPtr scanned(FunctionPtr input, Scan scan) {
  const auto change = [scan](std::span<Step> steps) mutable {
    for (Step& step : steps) step.value = scan(step.value, span_of(step));
  };
  return changed(std::move(input), change, true);
}

/// Adds a step for each of the pieces. Each object gets its own copy.
using Combine = std::function<void(const Pieces&, Batch&)>;
FunctionPtr cut_together(std::vector<FunctionPtr> inputs, Combine combine, bool remembers);

/// `combine(left's step, right's step)` wherever either changes.
template <class CombineSteps>
FunctionPtr paired(FunctionPtr left, FunctionPtr right, CombineSteps combine, bool remembers) {
  const auto all = [combine](const Pieces& pieces, Batch& batch) mutable {
    const Step* const* lefts = pieces.steps(0);
    const Step* const* rights = pieces.steps(1);
    const std::size_t count = pieces.size();
    Batch::Writer out(batch, count);
    for (std::size_t piece = 0; piece < count; ++piece) {
      out.add(pieces.span(piece).end, combine(*lefts[piece], *rights[piece]));
    }
  };
  return cut_together({std::move(left), std::move(right)}, all, remembers);
}

/// The same with their values.
template <class CombineValues>
FunctionPtr combined(FunctionPtr left, FunctionPtr right, CombineValues combine) {
  const auto values = [combine](const Step& one, const Step& other) {
    return combine(one.value, other.value);
  };
  return paired(std::move(left), std::move(right), values, false);
}

/// 0 where either is 0, and else 1, or unknown if either is.
FunctionPtr both(FunctionPtr left, FunctionPtr right);

/// `write(readers, batch)` adds steps until the batch is full, and returns false after the last.
/// Each object gets its own copy.
using Rewrite = std::function<bool(std::vector<Reader>&, Batch&)>;
Function::Open rewriting(Rewrite write);

}  // namespace parallax::table
