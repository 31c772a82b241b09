// Parallax's own format, as one file that needs neither the run's folder nor its binaries.
#pragma once

#include "export/exporter.h"

namespace parallax::exporting::native {

Exporter exporter();

}  // namespace parallax::exporting::native
