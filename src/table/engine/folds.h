// One function for a group of threads, from those of its members.
#pragma once

#include "table/engine/function.h"

namespace parallax::table {

/// Members whose value is unknown are left out. A change costs the logarithm of their number.
enum class Fold : std::uint8_t { sum, mean, least, most };
FunctionPtr folded(FunctionPtr input, Level level, Fold how);

/// Gets all members' values after each change, and which of them it was. They all begin as 0. Each
/// object gets its own copy, which may keep a state.
using FoldAll = std::function<double(std::span<const double>, std::size_t changed)>;
FunctionPtr folded(FunctionPtr input, Level level, FoldAll fold);

}  // namespace parallax::table
