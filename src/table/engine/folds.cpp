#include "table/engine/folds.h"

#include <utility>

#include "table/engine/slices.h"

namespace parallax::table {
namespace {

/// A tournament of the members' values. Unlike a running sum, it is exactly 0 when they all are.
/// Whole numbers, whose running sum is exact, are kept out of it.
template <Fold kHow>
class FoldTree {
 public:
  static constexpr bool kIsQuick = true;

  void start(std::size_t members) {
    leaves_ = std::bit_ceil(members);
    nodes_.assign(2 * leaves_, kNeutral);
    shares_.assign(members, {});
  }
  [[gnu::always_inline]] void set(std::size_t member, double value) {
    constexpr double kLargestWhole = 0x1p31;
    Share share{.known = is_known(value) ? 1 : 0};
    double leaf = is_known(value) ? value : kNeutral;
    if (kAdds && std::abs(leaf) < kLargestWhole && leaf == static_cast<std::int32_t>(leaf)) {
      share.whole = static_cast<std::int32_t>(std::exchange(leaf, 0));
    }
    const Share old = std::exchange(shares_[member], share);
    known_ += share.known - old.known;
    whole_ += std::int64_t{share.whole} - old.whole;
    if (nodes_[leaves_ + member] != leaf) climb(leaves_ + member, leaf);
  }
  double value() const {
    const double all = kAdds ? nodes_[1] + static_cast<double>(whole_) : nodes_[1];
    return known_ == 0 ? kUnknown : kHow == Fold::mean ? all / static_cast<double>(known_) : all;
  }

 private:
  static constexpr bool kAdds = kHow == Fold::sum || kHow == Fold::mean;
  static constexpr double kNeutral = kAdds ? 0 : kHow == Fold::least ? HUGE_VAL : -HUGE_VAL;
  struct Share {
    std::int32_t whole = 0;
    std::int32_t known = 0;
  };

  void climb(std::size_t node, double value) {
    double* nodes = nodes_.data();
    for (nodes[node] = value; node > 1; node /= 2) {
      const double other = nodes[node ^ 1];
      nodes[node / 2] = value = kHow == Fold::least  ? std::min(value, other)
                                : kHow == Fold::most ? std::max(value, other)
                                                     : value + other;
    }
  }

  std::vector<double> nodes_;
  std::vector<Share> shares_;
  std::size_t leaves_ = 0;
  std::int64_t known_ = 0;
  std::int64_t whole_ = 0;
};

class FoldList {
 public:
  static constexpr bool kIsQuick = false;

  explicit FoldList(FoldAll fold) : fold_(std::move(fold)) {}
  void start(std::size_t members) { values_.resize(members); }
  void set(std::size_t member, double value) {
    values_[member] = value;
    value_ = fold_(values_, member);
  }
  double value() const { return value_; }

 private:
  FoldAll fold_;
  std::vector<double> values_;
  double value_ = 0;
};

/// Takes the members' steps in the order of their ends. As in Paraver, one step of the group takes
/// in at most as many of those that end at one instant as there are members.
template <class Values>
class Merger {
 public:
  explicit Merger(Values values) : values_(std::move(values)) {}

  bool operator()(std::vector<Reader>& members, Batch& batch) {
    if (members.empty()) {
      batch.close();
      return false;
    }
    if (turns_.empty()) start(members);
    while (!batch.is_full()) {
      const Nanos now = turns_.front().end;
      batch.add(now, values_.value());
      for (std::size_t taken = 0; taken < members.size() && turns_.front().end == now; ++taken) {
        const std::uint32_t member = turns_.front().member;
        Reader& reader = members[member];
        if (!reader.done()) {
          reader.advance();
          running_ -= reader.done() ? 1 : 0;
        }
        values_.set(member, reader.value());
        replace_first(reader.end(), member);
      }
      if (running_ == 0) return false;
    }
    return true;
  }

 private:
  struct Turn {
    Nanos end = 0;
    std::uint64_t queued = 0;
    std::uint32_t member = 0;
    bool operator<(const Turn& other) const {
      return end != other.end ? end < other.end : queued < other.queued;
    }
  };

  void start(const std::vector<Reader>& members) {
    values_.start(members.size());
    for (auto member = static_cast<std::uint32_t>(members.size()); member-- > 0;) {
      values_.set(member, members[member].value());
      turns_.push_back({members[member].end(), member, member});
    }
    std::sort(turns_.begin(), turns_.end());
    clock_ = running_ = members.size();
  }

  /// Half the work of popping and pushing.
  void replace_first(Nanos end, std::uint32_t member) {
    std::size_t hole = 0;
    for (std::size_t child = 1; child < turns_.size(); child = 2 * hole + 1) {
      child += child + 1 < turns_.size() && turns_[child + 1] < turns_[child] ? 1 : 0;
      if (end < turns_[child].end) break;
      put(hole, turns_[child].end, turns_[child].queued, turns_[child].member);
      hole = child;
    }
    put(hole, end, ++clock_, member);
  }
  /// `volatile` keeps the fields apart: a wide copy would stall on the step before.
  void put(std::size_t place, Nanos end, std::uint64_t queued, std::uint32_t member) {
    volatile Turn& turn = turns_[place];
    turn.end = end;
    turn.queued = queued;
    turn.member = member;
  }

  Values values_;
  std::vector<Turn> turns_;  ///< a heap
  std::uint64_t clock_ = 0;
  std::size_t running_ = 0;
};

/// Gives the same steps as a Merger.
template <class Values>
class SlicedMerger final : public Cursor {
 public:
  SlicedMerger(std::unique_ptr<Slices> slices, Values values, Nanos end)
      : slices_(std::move(slices)),
        values_(std::move(values)),
        end_(end),
        members_(slices_->first_values().size()),
        places_(members_),
        clock_(members_) {
    values_.start(members_);
    for (std::size_t member = members_; member-- > 0;) {
      values_.set(member, slices_->first_values()[member]);
      places_[member].queued = member;
    }
  }

  bool next(Batch& batch) override {
    if (unread_.empty()) {
      slice_ = &slices_->next();
      unread_ = slice_->turns;
    }
    std::size_t count = std::min(unread_.size(), Batch::kUsualSize);
    while (count < unread_.size() && unread_[count].time() == unread_[count - 1].time()) ++count;
    const std::span<Turn> turns = unread_.first(count);
    unread_ = unread_.subspan(count);
    needs_order(turns) ? take_in_order(turns, batch) : take_quickly(turns, batch);
    return !unread_.empty() || !slice_->is_last;
  }

 private:
  using Turn = Slices::Turn;
  struct Place {
    std::uint64_t queued = 0;  ///< when the member last had its turn
    std::uint64_t round = 0;   ///< its turns so far in one instant
  };

  /// The order within an instant shows only in steps that take no time, where it has more turns
  /// than there are members. A large group hardly ever has, so it does not keep track of the order.
  bool needs_order(std::span<const Turn> turns) const {
    constexpr std::size_t kFewMembers = 32;
    if (!Values::kIsQuick || members_ <= kFewMembers || slice_->is_last) return true;
    for (std::size_t turn = members_; turn < turns.size(); ++turn) {
      if (turns[turn].time() == turns[turn - members_].time()) return true;
    }
    return false;
  }

  void take_quickly(std::span<const Turn> turns, Batch& batch) {
    Batch::Writer out(batch, turns.size());
    const Nanos begin = slice_->begin;
    Nanos last = -1;
    for (const Turn turn : turns) {
      out.add(begin + turn.time(), values_.value(), turn.time() != last);
      last = turn.time();
      values_.set(turn.member(), turn.value);
    }
  }

  void take_in_order(std::span<const Turn> turns, Batch& batch) {
    Batch::Writer out(batch, turns.size());
    const Nanos begin = slice_->begin;
    for (std::size_t first = 0, stop = 1; first < turns.size(); first = stop++) {
      const Nanos time = turns[first].time();
      while (stop < turns.size() && turns[stop].time() == time) ++stop;
      if (stop - first == 1) [[likely]] {
        out.add(begin + time, values_.value());
        take(turns[first]);
        continue;
      }
      line_up(turns.subspan(first, stop - first));
      for (std::size_t taken = 0; taken < queue_.size(); ++taken) {
        // At the end, members that have no more steps go on taking turns.
        const bool begins_step =
            taken == 0 || (begin + time == end_ ? queue_[taken].round != queue_[taken - 1].round
                                                : taken % members_ == 0);
        if (begins_step) out.add(begin + time, values_.value());
        take(queue_[taken].turn);
      }
    }
  }

  [[gnu::always_inline]] void take(Turn turn) {
    values_.set(turn.member(), turn.value);
    places_[turn.member()] = {++clock_};
  }

  [[gnu::noinline]] void line_up(std::span<const Turn> turns) {
    queue_.clear();
    for (const Turn turn : turns) {
      Place& place = places_[turn.member()];
      queue_.push_back({{place.queued, place.round++}, turn});
    }
    std::ranges::sort(queue_, {},
                      [](const Place& place) { return std::pair(place.round, place.queued); });
  }

  struct Queued : Place {
    Turn turn;
  };

  std::unique_ptr<Slices> slices_;
  Values values_;
  Nanos end_;
  std::size_t members_;
  std::vector<Place> places_;  ///< by member
  std::uint64_t clock_;
  std::vector<Queued> queue_;
  Slices::Slice* slice_ = nullptr;
  std::span<Turn> unread_;
};

template <class Values>
FunctionPtr merged(FunctionPtr input, Level level, const Values& values) {
  const auto open_sliced = [values](std::unique_ptr<Slices> slices, Nanos end) {
    return std::make_unique<SlicedMerger<Values>>(std::move(slices), values, end);
  };
  return define({.level = level,
                 .inputs = {std::move(input)},
                 .open = rewriting(Merger(values)),
                 .folds = true,
                 .open_sliced = open_sliced});
}

}  // namespace

FunctionPtr folded(FunctionPtr input, Level level, Fold how) {
  switch (how) {
    case Fold::sum:
      return merged(std::move(input), level, FoldTree<Fold::sum>());
    case Fold::mean:
      return merged(std::move(input), level, FoldTree<Fold::mean>());
    case Fold::least:
      return merged(std::move(input), level, FoldTree<Fold::least>());
    default:
      return merged(std::move(input), level, FoldTree<Fold::most>());
  }
}

FunctionPtr folded(FunctionPtr input, Level level, FoldAll fold) {
  return merged(std::move(input), level, FoldList(std::move(fold)));
}

}  // namespace parallax::table
