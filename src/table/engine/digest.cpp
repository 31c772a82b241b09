#include "table/engine/digest.h"

#include <cstring>
#include <deque>

#include "store/parallel.h"

namespace parallax::table {
namespace {

constexpr std::size_t kLeafWords = 2;   ///< before its sums
constexpr std::size_t kNodeWords = 4;   ///< before its shares
constexpr std::size_t kShareWords = 2;  ///< before its sums

/// A double has too few digits for a time.
double word_of(Nanos time) {
  return std::bit_cast<double>(time);
}
Nanos time_of(double word) {
  return std::bit_cast<Nanos>(word);
}

/// Adds the part of a leaf that lasts for `time`.
void add_leaf(const double* leaf, Nanos time, std::span<const Term> terms, double* scratch,
              Shares& shares) {
  for (std::size_t term = 0; term < terms.size(); ++term) {
    const double factor = is_extreme(terms[term].statistic) ? 1 : static_cast<double>(time);
    scratch[term] = leaf[kLeafWords + term] * factor;
  }
  const auto cell = static_cast<std::uint32_t>(leaf[1]);
  shares.add(cell, static_cast<double>(time), scratch);
}

/// What a step adds to a term in each nanosecond, or offers as an extreme.
double rate_of(Statistic statistic, const Step& step) {
  if (is_extreme(statistic)) {
    return statistic == Statistic::least_nonzero && step.value == 0 ? kUnknown : step.value;
  }
  if (!is_known(step.value)) return 0;
  double rate = step.value / static_cast<double>(span_of(step).length());  // of an amount
  with_rate(statistic, [&](auto of) { rate = of(step.value); });
  return rate;
}

}  // namespace

void Shares::add(std::uint32_t cell, double time, const double* sums) {
  if (cell >= places_.size()) places_.resize(2 * std::size_t{cell} + 1);
  if (places_[cell] == 0) {
    shares_.push_back({cell, time});
    sums_.insert(sums_.end(), sums, sums + terms_.size());
    places_[cell] = shares_.size();
    return;
  }
  const std::size_t place = places_[cell] - 1;
  shares_[place].time += time;
  if (!terms_.empty()) add_sums(terms_, {sums, terms_.size()}, &sums_[place * terms_.size()]);
}

void Shares::clear() {
  for (const Share& share : shares_) places_[share.cell] = 0;
  shares_.clear();
  sums_.clear();
}

class Digest::Builder {
 public:
  Builder(Digest& digest, Tree& tree)
      : digest_(digest),
        tree_(tree),
        question_(digest.split_.shared),
        functions_(question_.functions()),
        leaf_(kLeafWords + question_.terms.size()),
        coming_(leaf_),
        scratch_(question_.terms.size()) {
    open_.emplace_back(question_.terms);
  }

  void run(const Evaluator& evaluator, std::uint32_t thread) {
    Workspace workspace;
    std::vector<CursorPtr> cursors;
    cursors.reserve(functions_.size());
    for (const FunctionPtr& function : functions_) {
      cursors.push_back(evaluator.open(function, thread, workspace, question_.window.begin));
    }
    Pieces pieces(std::move(cursors), evaluator.end());
    while (time_of(leaf_[0]) <= question_.window.end && pieces.next()) {
      for (std::size_t piece = 0; piece < pieces.size(); ++piece) add(pieces, piece);
    }
    // It also serves an instant at the very end.
    leaf_[0] = word_of(time_of(leaf_[0]) + 1);
    close_leaf();
    for (; tree_.height + 1 < open_.size(); ++tree_.height) {
      if (open_[tree_.height].nodes != 0) close_block(tree_.height);
    }
    tree_.root = write(open_.back().words);
  }

 private:
  struct OpenBlock {
    explicit OpenBlock(std::span<const Term> terms) : shares(terms) {}
    std::vector<double> words;
    std::size_t nodes = 0;
    Nanos end = 0;
    Shares shares;
  };

  const Step& step_of(const FunctionPtr& function, const Pieces& pieces, std::size_t piece) const {
    return *pieces.steps(index_of(functions_, function))[piece];
  }

  std::uint32_t cell_of(const Pieces& pieces, std::size_t piece) {
    const FunctionPtr& condition = question_.condition;
    if (!pieces.span(piece).touches(question_.window) ||
        (condition && !is_true(step_of(condition, pieces, piece).value))) {
      return Shares::kLeftOut;
    }
    Key values{};
    // The last number tells whole values from others of their class.
    KeyNumbers<kAxisCount + 1>::Values key{};
    for (std::size_t axis = 0; axis < kAxisCount; ++axis) {
      const Keying& keying = question_.axes[axis];
      if (!keying.function) continue;
      key[axis] = values[axis] = step_of(keying.function, pieces, piece).value + 0.0;
      const bool has_key = key[axis] >= keying.lowest() && key[axis] <= keying.highest();
      if (!has_key) return Shares::kLeftOut;
      key.back() = 2 * key.back() + (keying.to_keys({&key[axis], 1}) ? 1 : 0);
    }
    const std::uint32_t cell = numbers_[key] + 1;
    if (cell == tree_.values.size()) {
      check_size(cell);
      tree_.values.push_back(values);
    }
    return cell;
  }

  /// Neighbours that differ in nothing but their ends become one leaf.
  void add(const Pieces& pieces, std::size_t piece) {
    const Span span = pieces.span(piece);
    if (span.length() == 0) return;
    const std::uint32_t cell = cell_of(pieces, piece);
    coming_[0] = word_of(span.end);
    coming_[1] = cell;
    for (std::size_t index = 0; index < question_.terms.size(); ++index) {
      const Term& term = question_.terms[index];
      coming_[kLeafWords + index] =
          cell == Shares::kLeftOut ? 0 : rate_of(term.statistic, step_of(term.of, pieces, piece));
    }
    if (span.begin != 0 && !std::equal(leaf_.begin() + 1, leaf_.end(), coming_.begin() + 1)) {
      close_leaf();
    }
    leaf_.swap(coming_);
  }

  void close_leaf() {
    OpenBlock& block = open_.front();
    const Nanos end = time_of(leaf_[0]);
    block.words.insert(block.words.end(), leaf_.begin(), leaf_.end());
    add_leaf(leaf_.data(), end - block.end, question_.terms, scratch_.data(), block.shares);
    ++tree_.leaves;
    count_node(0, end);
  }

  void count_node(std::size_t height, Nanos end) {
    constexpr std::size_t kLeavesInABlock = 64;
    constexpr std::size_t kNodesInABlock = 16;
    open_[height].end = end;
    if (++open_[height].nodes == (height == 0 ? kLeavesInABlock : kNodesInABlock)) {
      close_block(height);
    }
  }

  void close_block(std::size_t height) {
    if (height + 1 == open_.size()) open_.emplace_back(question_.terms);
    OpenBlock& block = open_[height];
    OpenBlock& parent = open_[height + 1];
    const Block written = write(block.words);
    const std::span<const Shares::Share> shares = block.shares.all();
    parent.words.insert(parent.words.end(),
                        {word_of(block.end), static_cast<double>(written.offset),
                         static_cast<double>(written.words), static_cast<double>(shares.size())});
    for (std::size_t share = 0; share < shares.size(); ++share) {
      const auto [cell, time] = shares[share];
      const Sums sums = block.shares.sums(share);
      parent.words.insert(parent.words.end(), {static_cast<double>(cell), time});
      parent.words.insert(parent.words.end(), sums.begin(), sums.end());
      parent.shares.add(cell, time, sums.data());
    }
    block.words.clear();
    block.nodes = 0;
    block.shares.clear();
    count_node(height + 1, block.end);
  }

  Block write(std::span<const double> words) {
    const std::lock_guard lock(digest_.mutex_);
    const Block block{digest_.file_.size(), words.size()};
    std::memcpy(digest_.file_.extend(words.size_bytes()), words.data(), words.size_bytes());
    return block;
  }

  Digest& digest_;
  Tree& tree_;
  const Question& question_;
  std::vector<FunctionPtr> functions_;
  KeyNumbers<kAxisCount + 1> numbers_;
  std::vector<double> leaf_;  ///< it may still grow
  std::vector<double> coming_;
  std::vector<double> scratch_;
  std::deque<OpenBlock> open_;  ///< by height
};

Digest::Digest(Evaluator& evaluator, const SplitQuestion& split)
    : objects_(evaluator.objects()),
      split_(split),
      level_(split.shared.level()),
      file_(evaluator.scratch_folder()),
      trees_(objects_.count(level_)) {
  for (const FunctionPtr& function : split.shared.functions()) {
    evaluator.prepare(function, level_, split.shared.window);
  }
  parallel_for(trees_.size(), [&](std::size_t object) {
    Builder(*this, trees_[object]).run(evaluator, objects_.first_thread(level_, object));
  });
  file_.flush();
  // With as many cells as this, a node says little less than its leaves.
  constexpr std::size_t kManyCells = 4096;
  std::size_t leaves = 0;
  for (const Tree& tree : trees_) leaves += tree.values.size() > kManyCells ? tree.leaves : 0;
  check_rereading(leaves, objects_.count(split.own.level()) / trees_.size());
}

Digest::Walker::Walker(const Digest& digest, std::uint32_t thread)
    : digest_(digest),
      tree_(digest.trees_[digest.objects_.of(digest.level_, thread)]),
      terms_(digest.split_.shared.terms),
      path_(tree_.height + 1),
      leaf_sums_(terms_.size()),
      shares_(terms_) {
  load(tree_.height, tree_.root, 0);
}

const Shares& Digest::Walker::within(Span span) {
  shares_.clear();
  gather(tree_.height, span);
  return shares_;
}

void Digest::Walker::load(std::size_t height, Block block, Nanos begin) {
  Position& position = path_[height];
  if (position.offset == block.offset) return;
  position.offset = block.offset;
  position.next = 0;
  position.begin = begin;
  position.words.resize(block.words);
  digest_.file_.read(block.offset, reinterpret_cast<char*>(position.words.data()),
                     block.words * sizeof(double));
}

void Digest::Walker::gather(std::size_t height, Span span) {
  Position& at = path_[height];
  const std::size_t share_words = kShareWords + terms_.size();
  while (at.next < at.words.size() && (at.begin < span.end || span.length() == 0)) {
    const double* node = &at.words[at.next];
    const Span own{at.begin, time_of(node[0])};
    const std::size_t size = height == 0
                                 ? kLeafWords + terms_.size()
                                 : kNodeWords + static_cast<std::size_t>(node[3]) * share_words;
    if (own.end <= span.begin) {
      // It is over.
    } else if (height == 0) {
      add_leaf(node, own.overlap(span), terms_, leaf_sums_.data(), shares_);
    } else if (span.contains(own)) {
      for (const double* share = node + kNodeWords; share < node + size; share += share_words) {
        shares_.add(static_cast<std::uint32_t>(share[0]), share[1], share + kShareWords);
      }
    } else {
      load(height - 1, {static_cast<std::uint64_t>(node[1]), static_cast<std::uint64_t>(node[2])},
           own.begin);
      gather(height - 1, span);
    }
    if (own.end > span.end) return;
    at.begin = own.end;
    at.next += size;
  }
}

}  // namespace parallax::table
