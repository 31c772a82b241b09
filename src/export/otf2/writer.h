// OTF2, for Vampir, Scalasca and others. foreign/otf2.h lists what is added to it.
#pragma once

#include "export/exporter.h"

namespace parallax::exporting::otf2 {

Exporter exporter();

}  // namespace parallax::exporting::otf2
