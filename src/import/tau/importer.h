// TAU's profiles: a folder of profile.N.C.T files, or of MULTI__* folders that hold them.
#pragma once

#include "import/importer.h"

namespace parallax::import::tau {

Importer importer();

}  // namespace parallax::import::tau
