// Finds functions, inlined calls and lines in one compilation unit's debugging information.
#pragma once

#include <elfutils/libdw.h>

#include <span>

#include "store/symbolizer.h"

namespace parallax::store {

struct WantedAddress {
  Dwarf_Addr address = 0;
  Symbol* symbol = nullptr;
};

/// Fills in what `unit` knows, in one walk through it. `wanted` is sorted by address.
void describe_in_unit(Dwarf_Die unit, std::span<const WantedAddress> wanted);

}  // namespace parallax::store
