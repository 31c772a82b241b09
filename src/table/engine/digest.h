// The cells of the shared side of a question for any span of time, found without reading the span's
// steps. It is a tree over time in a nameless file, each of whose nodes has the cells of its
// leaves.
#pragma once

#include <mutex>

#include "store/scratch_file.h"
#include "table/engine/evaluator.h"
#include "table/engine/split.h"

namespace parallax::table {

/// The time and the sums of some cells, in the order in which they first came.
class Shares {
 public:
  /// The cell of all time that does not count.
  static constexpr std::uint32_t kLeftOut = 0;
  struct Share {
    std::uint32_t cell = kLeftOut;
    double time = 0;
  };

  explicit Shares(std::span<const Term> terms) : terms_(terms) {}

  void add(std::uint32_t cell, double time, const double* sums);
  void clear();

  std::span<const Share> all() const { return shares_; }
  Sums sums(std::size_t share) const {
    return {sums_.data() + share * terms_.size(), terms_.size()};
  }

 private:
  std::span<const Term> terms_;
  std::vector<Share> shares_;
  std::vector<double> sums_;
  std::vector<std::uint32_t> places_;  ///< by cell: 1 more than its share's, or 0
};

class Digest {
 public:
  class Walker;

  /// Reads the shared functions once. `split` must outlive it.
  Digest(Evaluator& evaluator, const SplitQuestion& split);

  const SplitQuestion& split() const { return split_; }

 private:
  class Builder;
  /// Some nodes in a row, as 8-byte words. A leaf is its end, its cell, and each term's sum for one
  /// nanosecond. Any other node is its end, its children's Block, and the number of its shares, and
  /// then for each share its cell, its time and its sums.
  struct Block {
    std::uint64_t offset = 0;
    std::uint64_t words = 0;
  };
  struct Tree {
    Block root;
    std::size_t height = 0;  ///< 0 if the root holds leaves
    std::size_t leaves = 0;
    std::vector<Key> values{1};  ///< by cell: values of the axes' functions that fall into it
  };

  const Objects& objects_;
  const SplitQuestion& split_;
  Level level_;
  std::mutex mutex_;
  ScratchFile file_;
  std::vector<Tree> trees_;  ///< by object
};

/// Goes forward through the tree of the object that holds a thread.
class Digest::Walker {
 public:
  Walker(const Digest& digest, std::uint32_t thread);

  /// The first share is that of the span's first instant. A span must not begin before the last one
  /// ended, and may take no time.
  const Shares& within(Span span);
  const Key& values(std::uint32_t cell) const { return tree_.values[cell]; }

 private:
  struct Position {
    std::uint64_t offset = ~std::uint64_t{0};  ///< of the loaded block
    std::vector<double> words;
    std::size_t next = 0;
    Nanos begin = 0;  ///< of the node at `next`
  };

  void load(std::size_t height, Block block, Nanos begin);
  void gather(std::size_t height, Span span);

  const Digest& digest_;
  const Tree& tree_;
  std::span<const Term> terms_;
  std::vector<Position> path_;  ///< by height
  std::vector<double> leaf_sums_;
  Shares shares_;
};

}  // namespace parallax::table
