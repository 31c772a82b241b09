// Opens functions on a run. Memory does not grow with the run's length: what a large group reads
// at once, or many objects read again, is first written to a nameless file.
#pragma once

#include "table/engine/function.h"

namespace parallax::table {

class StepFile;

/// Throws a UsageError if it would take too long for each of `readers` to read that many steps.
void check_rereading(std::size_t steps, std::size_t readers);

class Evaluator {
 public:
  /// All functions end at `end`.
  Evaluator(const Run& run, Objects objects, Nanos end, Path scratch_folder);

  const Run& run() const { return run_; }
  const Objects& objects() const { return objects_; }
  Nanos end() const { return end_; }
  const Path& scratch_folder() const { return scratch_folder_; }

  /// Must come before `function` is opened for the objects of `level`, each of which will read its
  /// steps in `span`. One caller at a time.
  void prepare(const FunctionPtr& function, Level level, Span span);
  /// For the object that holds `thread`. May be called from any thread.
  CursorPtr open(const FunctionPtr& function, std::uint32_t thread, Workspace& workspace,
                 Nanos from = 0) const;
  /// Calls `visit` with each step that ends after `window` begins, and begins before it ends.
  template <class Visit>
  void for_each(const FunctionPtr& function, std::uint32_t thread, Span window,
                const Visit& visit) const {
    Workspace workspace;
    Reader reader(open(function, thread, workspace, window.begin), end_);
    for (; !reader.done() && reader.begin() < window.end; reader.advance()) {
      if (reader.end() > window.begin) visit(span_of(reader.step()), reader.value());
    }
  }

 private:
  bool has_large_groups(const Function& fold) const;
  void store(const FunctionPtr& function);

  const Run& run_;
  Objects objects_;
  Nanos end_;
  Path scratch_folder_;
  std::map<FunctionPtr, std::shared_ptr<const StepFile>> stored_;
};

}  // namespace parallax::table
