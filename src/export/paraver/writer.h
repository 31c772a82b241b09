// Paraver traces: a .prv with its .pcf and .row, in Extrae's numbers.
#pragma once

#include "export/exporter.h"

namespace parallax::exporting::paraver {

Exporter exporter();

}  // namespace parallax::exporting::paraver
