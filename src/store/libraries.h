// Tells the program's own code from the code that it merely uses.
#pragma once

#include <string_view>

namespace parallax::store {

enum class CodeKind {
  program,  ///< also any library that is not known: it may well be the application itself
  support,  ///< the languages' runtimes, MPI, and common numerical and file libraries
  openmp,
  recorder,
};

CodeKind kind_of_module(std::string_view path);

/// Whether a source file came with the system or the compiler, as C++'s headers do.
bool is_system_source(std::string_view path);

}  // namespace parallax::store
