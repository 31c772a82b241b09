// What a hole in a thread's timeline makes unknown: every value that its calls could have changed.
#pragma once

#include "table/plan.h"

namespace parallax::table {

/// 1 while any thread of the object has a hole, or from the first on for what `accumulates`.
FunctionPtr hole_function(const Run& run, const Objects& objects, Level level, bool accumulates);

/// Sets the plan's `holes`, blanks its timeline in them, and warns. As paramedir, it only warns.
void mind_holes(Plan& plan, bool as_paramedir);

/// Whether the axis needs the records to tell where an instant belongs.
bool is_blind_in_holes(const Keying& axis);
/// Has a cell wherever some of the plan's holes fall. Keys are 0 on the blind axes.
Tally tally_holes(const Plan& plan);

}  // namespace parallax::table
