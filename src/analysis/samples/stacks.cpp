#include "analysis/samples/stacks.h"

#include "store/symbolizer.h"

namespace parallax {

void Stacks::open(const SampleChunk& chunk) {
  states_.assign(1, {});
  for (const SampleChunk::Frame& frame : chunk.frames) {
    State state = states_[frame.caller];
    if (frame.site != kUnknownSite) {
      descend(state, code_.of_site(frame.site));
    } else if (frame.caller == SampleChunk::Frame::kTop) {
      state.leaf.stack = call(PathTree::kRoot, CodeTable::kLostCallers);
    }
    states_.push_back(state);
  }
}

void Stacks::descend(State& state, const CodeTable::SiteCode& site) {
  if (site.kind == store::CodeKind::recorder) return;
  if (site.starts_program) {
    state = {};
  } else if (site.kind == store::CodeKind::openmp) {
    state = {.leaf = state.leaf, .below_openmp = true};
    return;
  }
  for (const auto [line, inlined] : site.frames) {
    const Code& code = code_[line];
    const StackId caller = state.leaf.stack;
    const bool has_caller = caller != PathTree::kRoot && code_[tree_[caller].place.site].of_program;
    // Code without a name right below an import is its stub, or its body in a stripped library.
    if (!code.of_program || (state.callee != kNoCode && code.location.function.starts_with('['))) {
      // Where nothing of the program called it, the innermost frame says most.
      if (state.library == kNoCode || !has_caller) {
        state.library = state.callee != kNoCode ? state.callee : code.function;
      }
      state.only_inlined &= inlined;
    } else if (!has_caller || code.location.function != store::kOutlinedName) {
      Leaf leaf = state.leaf;
      leaf.stack = call(has_caller ? with_library(state) : caller, line);
      if (state.below_openmp && leaf.team_function == kNoCode) {
        leaf.team_function = code.function;
        leaf.team_callers = tree_[leaf.stack].parent;
      }
      state = {.leaf = leaf};
    } else {
      state = {.leaf = state.leaf};
    }
  }
  if (state.library == kNoCode) state.callee = site.callee;
}

StackId Stacks::with_library(const State& state) {
  const bool shown = state.library != kNoCode && !state.only_inlined;
  return shown ? call(state.leaf.stack, state.library) : state.leaf.stack;
}

StackId Stacks::call(StackId caller, CodeId line) {
  const CodeId function = code_[line].function;
  const bool recurs = caller != PathTree::kRoot && tree_[caller].place.function == function;
  return tree_.child(recurs ? tree_[caller].parent : caller, {function, line});
}

Stacks::Leaf Stacks::leaf_of(const SampleChunk::Sample& sample) {
  const State& state = states_[sample.frame];
  Leaf leaf = state.leaf;
  const bool computes = sample.activity == Activity::compute;
  // A region's body can end in a tail call, so not every library below the runtime is its own.
  const std::string& library = code_[state.library].location.function;
  const bool in_runtime =
      state.below_openmp && (library.empty() || library == "sched_yield" || library == "syscall" ||
                             library.starts_with("pthread_"));
  if (sample.activity == Activity::mpi) {
    leaf.stack = call(leaf.stack, CodeTable::kInMpi);
  } else if (sample.activity == Activity::openmp || (computes && in_runtime)) {
    leaf.stack = call(leaf.stack, CodeTable::kInOpenMp);
  } else {
    leaf.stack = computes ? with_library(state) : PathTree::kRoot;
  }
  return leaf;
}

std::vector<CodeId> Stacks::lines_of(StackId stack) const {
  std::vector<CodeId> lines;
  for (; stack != PathTree::kRoot; stack = tree_[stack].parent) {
    lines.push_back(tree_[stack].place.site);
  }
  std::ranges::reverse(lines);
  return lines;
}

std::size_t charged_line(const CodeTable& code, std::span<const CodeId> lines) {
  const auto merit = [&](CodeId line) {
    return code[line].of_program ? (code[line].location.line != 0 ? 2 : 1) : 0;
  };
  std::size_t best = 0;
  for (std::size_t index = 1; index < lines.size(); ++index) {
    if (merit(lines[index]) >= merit(lines[best])) best = index;
  }
  return best;
}

}  // namespace parallax
