#include "import/importer.h"

namespace parallax::import {

const std::vector<Importer>& importers() {
  static const std::vector<Importer> all = {};
  return all;
}

}  // namespace parallax::import
