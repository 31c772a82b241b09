// One table with a row for each call, region, message and counter value.
#pragma once

#include "export/exporter.h"

namespace parallax::exporting::csv {

Exporter exporter();

}  // namespace parallax::exporting::csv
