// OTF2, as Score-P, EZTrace and Parallax itself write it.
#pragma once

#include "import/importer.h"

namespace parallax::import::otf2 {

Importer importer();

}  // namespace parallax::import::otf2
