// Functions whose values depend on more than one step of their input.
#pragma once

#include "table/engine/function.h"

namespace parallax::table {

/// The same function, marked as one that never recovers from a hole.
FunctionPtr accumulating(const FunctionPtr& function);

/// Each step's length, in units of `unit` nanoseconds.
FunctionPtr step_length(FunctionPtr input, double unit);
FunctionPtr accumulated(FunctionPtr input);
/// Each value less the one before.
FunctionPtr differences(FunctionPtr input);
/// `give(value, the last known value before it)` for each step, so that the call before a call is
/// found across the burst between. Nothing is remembered across a time in which `holes` is not 0.
FunctionPtr with_last_known(FunctionPtr input, FunctionPtr holes,
                            double (*give)(double value, double last));
/// A value opens a level and 0 closes one. These give the innermost value, and the depth.
FunctionPtr stack_top(FunctionPtr input);
FunctionPtr stack_depth(FunctionPtr input);
/// Neighbours with equal values become one step.
FunctionPtr joined(FunctionPtr input);
/// Each step takes the value of the one `count` steps later, or `missing`.
FunctionPtr shifted(FunctionPtr input, int count, double missing);
/// A value that has lasted for `limit` without a 0 falls to 0 for the rest of its step.
FunctionPtr timed_out(FunctionPtr input, Nanos limit);

enum class Gather : std::uint8_t {
  sum,     ///< of the whole values of the steps that touch it
  most,    ///< from 0
  mean,    ///< weighted by the whole lengths of those steps
  amount,  ///< their shares of it; unknown if over a twentieth of the time is
};
/// One value of `data` for each step of `frame`.
FunctionPtr gathered(FunctionPtr data, FunctionPtr frame, Gather how);

}  // namespace parallax::table
