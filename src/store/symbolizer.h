// Finds the function, file and line of a return address, with libdw.
#pragma once

#include <vector>

#include "format/records.h"

namespace parallax::store {

/// One location for each return address, or nothing if the file at the module's path is missing or
/// is no longer the binary that was recorded.
std::optional<std::vector<format::SourceLocation>> locate(
    const format::Module& module, const std::vector<std::uint64_t>& addresses);

/// A C++ or Fortran symbol as its author would write it, without parameters.
std::string readable_name(const std::string& symbol);

}  // namespace parallax::store
