// Paraver traces: a .prv or .prv.gz, with the .pcf and .row beside it if they are there.
#pragma once

#include "import/importer.h"

namespace parallax::import::paraver {

Importer importer();

}  // namespace parallax::import::paraver
