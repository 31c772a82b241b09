// The text reports of mpiP.
#pragma once

#include "import/importer.h"

namespace parallax::import::mpip {

Importer importer();

}  // namespace parallax::import::mpip
