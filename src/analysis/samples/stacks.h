// Turns sampled frames into the stacks that people read: with inlined calls, without the recorder
// and OpenMP's runtime, with direct recursion folded, and with a library's insides folded into the
// call that entered it.
#pragma once

#include "analysis/path_tree.h"
#include "analysis/samples/code_table.h"

namespace parallax {

using StackId = PathTree::Index;

class Stacks {
 public:
  /// Where a sample fell.
  struct Leaf {
    StackId stack = PathTree::kRoot;
    /// Of the outermost OpenMP region that it is in: the function that has it, and its callers.
    CodeId team_function = kNoCode;
    StackId team_callers = PathTree::kRoot;
  };

  explicit Stacks(const CodeTable& code) : code_(code) {}

  /// Then `leaf_of` takes the samples of this chunk.
  void open(const SampleChunk& chunk);
  /// The stack is the root for a sample of an idle thread, or of the recorder.
  Leaf leaf_of(const SampleChunk::Sample& sample);

  /// Outermost first.
  std::vector<CodeId> lines_of(StackId stack) const;
  StackId call(StackId caller, CodeId line);

 private:
  /// What is known after a frame and all above it.
  struct State {
    Leaf leaf;
    CodeId callee = kNoCode;   ///< what the latest frame of the program calls
    CodeId library = kNoCode;  ///< the function by which a library was entered since
    bool only_inlined = true;  ///< that library is a header, and nothing of it was really called
    bool below_openmp = false;
  };
  void descend(State& state, const CodeTable::SiteCode& site);
  StackId with_library(const State& state);

  const CodeTable& code_;
  PathTree tree_;
  std::vector<State> states_;  ///< by frame of the chunk
};

/// The place in `lines` of the line that is charged with a sample: the program's innermost that has
/// a number, or else its innermost function, or else the last.
std::size_t charged_line(const CodeTable& code, std::span<const CodeId> lines);

}  // namespace parallax
