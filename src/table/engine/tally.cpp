#include "table/engine/tally.h"

#include <utility>

#include "store/parallel.h"
#include "store/progress.h"
#include "table/engine/object_tally.h"

namespace parallax::table {
namespace {

bool is_chosen(const Question& question, const Objects& objects, std::uint32_t thread) {
  return std::ranges::all_of(question.axes, [&](const Keying& axis) {
    return axis.chosen.empty() || axis.chosen[objects.of(axis.level, thread)];
  });
}

/// Joins the objects' parts, in their order.
class Collector {
 public:
  explicit Collector(const Question& question)
      : question_(question),
        are_apart_(
            std::ranges::any_of(question.axes, [level = question.level()](const Keying& axis) {
              return axis.kind == Keying::Kind::object && axis.level == level;
            })) {}

  bool needs_ranges_only() const { return all_.needs_bins && question_.has(Keying::Kind::fitted); }

  void add(ObjectPart part) {
    for (std::size_t axis = 0; axis < kAxisCount; ++axis) {
      all_.ranges[axis].add(part.ranges[axis]);
      all_.is_fine[axis] = all_.is_fine[axis] || part.is_fine[axis];
      if (question_.axes[axis].kind != Keying::Kind::digits) continue;
      for (const Key& key : part.cells.keys) all_.classes[axis][{key[axis]}];
    }
    all_.needs_bins |= part.needs_bins;
    ++parts_;
    parts_cells_ += part.cells.keys.size();
    if (!all_.needs_bins && !part.cells.keys.empty()) keep(std::move(part.cells));
    if (!question_.has(Keying::Kind::fitted) && !question_.has(Keying::Kind::digits)) {
      return check_size(cells_);
    }
    all_.needs_bins |= has_too_many_values();
    if (!all_.needs_bins) return;
    all_.groups.clear();
    shared_.clear();
  }

  Tally finish() {
    for (auto& [objects, cells] : shared_) all_.groups.push_back(cells.take());
    return std::move(all_);
  }

 private:
  /// Whether reading the run again, with its bins known, is faster or needs less memory.
  bool has_too_many_values() const {
    constexpr std::size_t kMemory = 96 << 20;
    constexpr std::size_t kFewInAll = 1 << 16;
    constexpr std::size_t kFewInAPart = 256;
    const std::size_t size =
        (sizeof(Key) + sizeof(double) * question_.terms.size()) * (are_apart_ ? 1 : 3);
    return cells_ * size > kMemory || (question_.has(Keying::Kind::fitted) &&
                                       parts_cells_ > std::max(kFewInAll, kFewInAPart * parts_));
  }

  void keep(Cells cells) {
    if (are_apart_) {
      cells_ += cells.keys.size();
      all_.groups.push_back(std::move(cells));
      return;
    }
    Key objects{};
    for (std::size_t axis = 0; axis < kAxisCount; ++axis) {
      if (question_.axes[axis].kind == Keying::Kind::object) objects[axis] = cells.keys[0][axis];
    }
    CellAdder& group = shared_.try_emplace(objects, question_.terms).first->second;
    cells_ -= group.size();
    cells.for_each(question_.terms.size(),
                   [&](const Key& key, Sums sums) { group.add(key, sums); });
    cells_ += group.size();
  }

  const Question& question_;
  bool are_apart_;  ///< no two parts have the same cell
  std::map<Key, CellAdder> shared_;
  std::size_t cells_ = 0;
  std::size_t parts_ = 0;
  std::size_t parts_cells_ = 0;  ///< before those with the same key were joined
  Tally all_;
};

Tally tally_objects(Evaluator& evaluator, const Question& question, const Digest* digest) {
  const std::vector<FunctionPtr> functions = question.functions();
  const Level level = question.level();
  for (const FunctionPtr& function : functions) evaluator.prepare(function, level, question.window);
  const Objects& objects = evaluator.objects();
  const std::size_t count = objects.count(level);
  const std::size_t at_once = 32 * worker_count();
  Progress progress("Making the table");
  Collector all(question);
  for (std::size_t first = 0; first < count; first += at_once) {
    std::vector<ObjectPart> parts(std::min(at_once, count - first));
    parallel_for(parts.size(), [&](std::size_t index) {
      const std::uint32_t thread = objects.first_thread(level, first + index);
      if (!is_chosen(question, objects, thread)) return;
      parts[index] =
          tally_object(evaluator, question, functions, digest, thread, all.needs_ranges_only());
    });
    for (ObjectPart& part : parts) all.add(std::move(part));
    progress.show(static_cast<double>(first + parts.size()) / static_cast<double>(count));
  }
  return all.finish();
}

/// A digest cannot keep every value apart, so a split question needs its bins first.
Range range_of(Evaluator& evaluator, const Question& question, const Keying& axis) {
  if (!question.condition) {
    return tally(evaluator, {.axes = {axis}, .window = question.window}).ranges.front();
  }
  Question extremes = question;
  extremes.axes = {};
  extremes.terms = {{Statistic::least, axis.function}, {Statistic::most, axis.function}};
  extremes.counts_instants = true;
  Range range;
  for (const Cells& cells : tally(evaluator, extremes).groups) {
    for (const double value : cells.sums) range.add(value);
  }
  return range;
}

}  // namespace

Tally tally(Evaluator& evaluator, const Question& question) {
  const std::optional<SplitQuestion> split = split_question(question, evaluator.objects());
  if (!split) {
    Question whole = question;
    for (Keying& axis : whole.axes) {
      if (axis.kind == Keying::Kind::fitted) axis.function = whole.where_it_holds(axis.function);
    }
    return tally_objects(evaluator, whole, nullptr);
  }
  if (!question.has(Keying::Kind::fitted)) {
    const Digest digest(evaluator, *split);
    return tally_objects(evaluator, split->own, &digest);
  }
  Tally ranges{.needs_bins = true};
  for (std::size_t axis = 0; axis < kAxisCount; ++axis) {
    if (question.axes[axis].kind != Keying::Kind::fitted) continue;
    ranges.ranges[axis] = range_of(evaluator, question, question.axes[axis]);
  }
  return ranges;
}

}  // namespace parallax::table
