// Asks the dynamic loader where things are.
#pragma once

#include <string>

namespace parallax::recorder {

/// The path of the library that holds `address`, or empty.
std::string library_of(const void* address);
std::string own_library();

/// What the program would have called without us. RTLD_NEXT misses libraries loaded with
/// RTLD_LOCAL, as Python loads them.
void* next_definition(const char* symbol);

}  // namespace parallax::recorder
