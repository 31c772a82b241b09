#include "table/engine/object_tally.h"

#include <utility>

#include "table/engine/cell_sums.h"

namespace parallax::table {
namespace {

/// Notes the values of the steps in a window, and of the first one after it.
class RangeTap final : public Cursor {
 public:
  RangeTap(CursorPtr input, Span window, Range& range)
      : input_(std::move(input)), window_(window), range_(range) {}

  bool next(Batch& batch) override {
    const bool goes_on = input_->next(batch);
    if (has_passed_) return goes_on;
    std::span<const Step> steps = batch.steps();
    const auto after = std::ranges::partition_point(
        steps, [this](const Step& step) { return span_of(step).begin < window_.end; });
    has_passed_ = after != steps.end();
    steps = {steps.begin(), has_passed_ ? after + 1 : after};
    Range range = range_;
    for (const Step& step :
         std::span(std::ranges::upper_bound(steps, window_.begin, {}, &Step::end), steps.end())) {
      const double value = step.value;
      // Without branches between them, since zeros and unknown values come at random.
      const int is_outside =
          static_cast<int>(value < range.least_nonzero) | static_cast<int>(value > range.most);
      if ((value == 0 ? static_cast<int>(!range.has_zero) : is_outside) != 0) range.add(value);
    }
    range_ = range;
    return goes_on;
  }

 private:
  CursorPtr input_;
  Span window_;
  Range& range_;
  bool has_passed_ = false;
};

class ObjectTally {
 public:
  ObjectTally(const Evaluator& evaluator, const Question& question,
              const std::vector<FunctionPtr>& functions, const Digest* digest, std::uint32_t thread)
      : evaluator_(evaluator),
        question_(question),
        functions_(functions),
        thread_(thread),
        window_(question.window),
        sums_(question, functions) {
    if (digest != nullptr) {
      walker_.emplace(*digest, thread);
      shared_terms_ = digest->split().shared_terms;
    }
    for (std::size_t axis = 0; axis < kAxisCount; ++axis) {
      const Keying& keying = question.axes[axis];
      if (keying.kind == Keying::Kind::object) {
        fixed_[axis] = evaluator.objects().of(keying.level, thread);
      } else {
        varying_.push_back(axis);
      }
    }
    if (question.within_lives && question.level() == Level::thread) {
      const Span life = evaluator.run().threads[thread].life;
      window_ = {std::max(window_.begin, life.begin), std::min(window_.end, life.end)};
    }
  }

  ObjectPart run(bool ranges_only) {
    result_.needs_bins = ranges_only;
    if (window_.length() < 0) return std::move(result_);
    Workspace workspace;
    if (!ranges_only) add_all(workspace);
    if (result_.needs_bins) {
      find_ranges(workspace);
      return std::move(result_);
    }
    Cells& cells = result_.cells;
    cells.keys = varying_.size() > 1 ? numbers_.keys() : std::vector(cell_count(), fixed_);
    for (std::size_t cell = 0; varying_.size() == 1 && cell < cells.keys.size(); ++cell) {
      cells.keys[cell][varying_.front()] = single_numbers_.keys()[cell].front();
    }
    cells.sums = sums_.sums();
    return std::move(result_);
  }

 private:
  CursorPtr open(const FunctionPtr& function, Workspace& workspace) {
    CursorPtr cursor = evaluator_.open(function, thread_, workspace, window_.begin);
    for (std::size_t axis = 0; axis < kAxisCount; ++axis) {
      const Keying& keying = question_.axes[axis];
      if (keying.kind != Keying::Kind::fitted || keying.function != function) continue;
      cursor = std::make_unique<RangeTap>(std::move(cursor), window_, result_.ranges[axis]);
    }
    return cursor;
  }

  void add_all(Workspace& workspace) {
    constexpr std::size_t kFewValues = 4096;
    std::vector<CursorPtr> cursors;
    cursors.reserve(functions_.size());
    for (const FunctionPtr& function : functions_) cursors.push_back(open(function, workspace));
    Pieces pieces(std::move(cursors), evaluator_.end());
    while (pieces.next() && pieces.span(0).begin <= window_.end) {
      choose(pieces);
      for (const std::size_t axis : varying_) drop_outside(axis, pieces);
      walker_ ? add_in_shares(*walker_, pieces) : add_whole(pieces);
      result_.needs_bins = question_.has(Keying::Kind::fitted) && cell_count() > kFewValues;
      if (result_.needs_bins) return;
      check_size(cell_count());
    }
  }

  void add_whole(const Pieces& pieces) {
    find_cells(pieces);
    for (std::size_t term = 0; term < question_.terms.size(); ++term) {
      sums_.add(term, pieces, entries(), window_);
    }
  }

  /// Replaces each entry by one for each shared cell that its time falls into.
  void add_in_shares(Digest::Walker& walker, const Pieces& pieces) {
    const std::vector<Entry> whole(entries().begin(), entries().end());
    count_ = 0;
    for (const Entry& entry : whole) {
      const Span span = pieces.span(entry.piece);
      const Shares& shares =
          walker.within({std::max(span.begin, window_.begin), std::min(span.end, window_.end)});
      entries_.resize(std::max(entries_.size(), count_ + shares.all().size()));
      for (std::size_t share = 0; share < shares.all().size(); ++share) {
        const auto [cell, time] = shares.all()[share];
        if (cell == Shares::kLeftOut) continue;
        if (share == 0) firsts_.push_back(count_);
        entries_[count_++] = {entry.piece, cell, time};
        const Sums sums = shares.sums(share);
        shared_sums_.insert(shared_sums_.end(), sums.begin(), sums.end());
      }
      if (count_ >= Batch::kUsualSize || &entry == &whole.back()) add_shares(pieces);
    }
  }

  void add_shares(const Pieces& pieces) {
    find_cells(pieces);
    std::vector<Entry> firsts;
    firsts.reserve(firsts_.size());
    for (const std::size_t entry : firsts_) firsts.push_back(entries_[entry]);
    for (std::size_t term = 0, shared = 0; term < question_.terms.size(); ++term) {
      if (shared == shared_terms_.size() || shared_terms_[shared] != term) {
        const bool at_start = question_.terms[term].statistic == Statistic::at_start;
        sums_.add(term, pieces, at_start ? firsts : entries(), window_);
        continue;
      }
      for (std::size_t entry = 0; entry < count_; ++entry) {
        sums_.add(term, entries_[entry].cell, shared_sums_[entry * shared_terms_.size() + shared]);
      }
      ++shared;
    }
    count_ = 0;
    firsts_.clear();
    shared_sums_.clear();
  }

  void find_ranges(Workspace& workspace) {
    std::vector<CursorPtr> cursors;
    for (const Keying& axis : question_.axes) {
      if (axis.kind == Keying::Kind::fitted) cursors.push_back(open(axis.function, workspace));
    }
    for (CursorPtr& cursor : cursors) {
      Batch batch(evaluator_.end());
      while (cursor->next(batch) &&
             (batch.steps().empty() || span_of(batch.steps().back()).begin < window_.end)) {
        batch.restart();
      }
    }
  }

  std::span<Entry> entries() { return std::span(entries_).first(count_); }
  const Step* const* steps_of(const FunctionPtr& function, const Pieces& pieces) const {
    return function ? pieces.steps(index_of(functions_, function)) : nullptr;
  }

  void choose(const Pieces& pieces) {
    if (entries_.size() < pieces.size()) entries_.resize(pieces.size());
    const Step* const* conditions = steps_of(question_.condition, pieces);
    const Span window = window_;
    const bool counts_instants = question_.counts_instants;
    const auto size = static_cast<std::uint32_t>(pieces.size());
    Entry* next = entries_.data();
    const auto keep = [&](std::uint32_t piece, Nanos time, bool counts) {
      *next = {piece, 0, static_cast<double>(time)};
      next += counts ? 1 : 0;
    };
    if (conditions == nullptr &&
        window.contains({pieces.span(0).begin, pieces.span(size - 1).end})) {
      const Nanos shortest = counts_instants ? 0 : 1;
      for (std::uint32_t piece = 0; piece < size; ++piece) {
        const Nanos time = pieces.span(piece).length();
        keep(piece, time, time >= shortest);
      }
    } else {
      for (std::uint32_t piece = 0; piece < size; ++piece) {
        const Span span = pieces.span(piece);
        const Nanos time = span.overlap(window);
        const bool inside = time != 0 || (counts_instants && window.contains(span));
        keep(piece, time, inside && (conditions == nullptr || is_true(conditions[piece]->value)));
      }
    }
    count_ = next - entries_.data();
  }

  /// Drops the entries that have no key on this axis.
  void drop_outside(std::size_t axis, const Pieces& pieces) {
    const Keying& keying = question_.axes[axis];
    if (!keying.function) return;
    const double low = keying.lowest();
    const double high = keying.highest();
    const Step* const* steps = steps_of(keying.function, pieces);
    Entry* kept = entries_.data();
    for (const Entry entry : entries()) {
      const double value = steps[entry.piece]->value;
      *kept = entry;
      kept += static_cast<int>(value >= low) & static_cast<int>(value <= high);
    }
    count_ = kept - entries_.data();
  }

  /// One for each entry.
  const double* find_keys(std::size_t axis, const Pieces& pieces) {
    const Keying& keying = question_.axes[axis];
    if (keys_[axis].size() < count_) keys_[axis].resize(count_);
    const std::span keys = std::span(keys_[axis]).first(count_);
    const Entry* entry = entries_.data();
    if (const Step* const* steps = steps_of(keying.function, pieces)) {
      for (double& key : keys) key = steps[entry++->piece]->value + 0.0;  // -0 becomes 0
    } else if (walker_) {
      for (double& key : keys) key = walker_->values(entry++->cell)[axis];
    }
    result_.is_fine[axis] = keying.to_keys(keys) || result_.is_fine[axis];
    return keys.data();
  }

  void find_cells(const Pieces& pieces) {
    std::array<const double*, kAxisCount> keys{};
    for (const std::size_t axis : varying_) keys[axis] = find_keys(axis, pieces);
    const std::span entries = this->entries();
    if (varying_.size() > 1) {
      for (std::size_t entry = 0; entry < entries.size(); ++entry) {
        const auto part = [&](std::size_t axis) {
          return keys[axis] ? keys[axis][entry] : fixed_[axis];
        };
        entries[entry].cell = numbers_[{part(0), part(1), part(2)}];
      }
    } else if (varying_.size() == 1) {
      const double* key = keys[varying_.front()];
      for (Entry& entry : entries) entry.cell = single_numbers_[{*key++}];
    } else if (!entries.empty()) {
      for (Entry& entry : entries) entry.cell = 0;
      single_numbers_[{0}];
    }
    sums_.make_room(cell_count());
  }

  std::size_t cell_count() const { return numbers_.keys().size() + single_numbers_.keys().size(); }

  static constexpr std::size_t kFirstRoom = 2048;

  const Evaluator& evaluator_;
  const Question& question_;
  const std::vector<FunctionPtr>& functions_;
  std::uint32_t thread_;
  Span window_;
  CellSums sums_;
  Key fixed_{};
  std::vector<std::size_t> varying_;  ///< the other axes
  std::vector<Entry> entries_;
  std::size_t count_ = 0;
  std::array<std::vector<double>, kAxisCount> keys_;
  KeyNumbers<1> single_numbers_{kFirstRoom};  ///< the cells' numbers, unless several axes vary
  KeyNumbers<kAxisCount> numbers_{kFirstRoom};
  std::optional<Digest::Walker> walker_;
  std::span<const std::size_t> shared_terms_;
  std::vector<double> shared_sums_;  ///< by entry, then by shared term
  std::vector<std::size_t> firsts_;  ///< the entries that begin their piece
  ObjectPart result_;
};

}  // namespace

ObjectPart tally_object(const Evaluator& evaluator, const Question& question,
                        const std::vector<FunctionPtr>& functions, const Digest* digest,
                        std::uint32_t thread, bool ranges_only) {
  return ObjectTally(evaluator, question, functions, digest, thread).run(ranges_only);
}

}  // namespace parallax::table
