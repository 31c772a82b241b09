// Perfetto's protobuf trace, for ui.perfetto.dev and its trace processor.
#pragma once

#include "export/exporter.h"

namespace parallax::exporting::perfetto {

Exporter exporter();

}  // namespace parallax::exporting::perfetto
