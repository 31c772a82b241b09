// The span of a run that an analysis looks at.
#pragma once

#include "store/run.h"

namespace parallax {

struct WindowChoice {
  enum class Kind { mpi, whole, range };
  Kind kind = Kind::mpi;
  Span range;

  /// Takes "mpi", "whole" or "START:END" in seconds, where either number may be left out.
  static WindowChoice parse(const std::string& text);
};

struct Window {
  Span span;
  /// Every call but MPI_Init and MPI_Finalize lies inside, so totals can stand in for a timeline.
  bool holds_all_calls = true;
  std::string description;  ///< for example "from MPI_Init to MPI_Finalize"
};

/// The default window also stays within what --start and --duration kept, unless `totals_only`.
Window choose_window(const Run& run, const WindowChoice& choice, bool totals_only = false);

}  // namespace parallax
