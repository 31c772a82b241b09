// Finds the function, file and line of a return address, with libdw.
#pragma once

#include <vector>

#include "format/records.h"

namespace parallax::store {

using Symbol = format::SymbolsRecord::Symbol;

/// One symbol for each of the sorted return addresses, or nothing if the program's file at the
/// module's path is missing or is no longer the binary that was recorded.
std::optional<std::vector<Symbol>> locate(const format::Module& module,
                                          const std::vector<std::uint64_t>& addresses);

/// What stands for the body of an OpenMP construct whose function is not known.
constexpr const char* kOutlinedName = "(OpenMP region)";
/// Whether a compiler made up `symbol` for the body of an OpenMP construct.
bool is_outlined_symbol(std::string_view symbol);

/// A C++ or Fortran symbol as its author would write it, without parameters.
std::string readable_name(const std::string& symbol);

}  // namespace parallax::store
