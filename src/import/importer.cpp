#include "import/importer.h"

#include "import/mpip/importer.h"
#include "import/otf2/importer.h"
#include "import/paraver/importer.h"
#include "import/tau/importer.h"

namespace parallax::import {

const std::vector<Importer>& importers() {
  static const std::vector<Importer> all = {paraver::importer(), otf2::importer(), tau::importer(),
                                            mpip::importer()};
  return all;
}

}  // namespace parallax::import
