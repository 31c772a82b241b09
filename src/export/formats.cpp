// The list of formats.
#include <strings.h>

#include "export/csv/writer.h"
#include "export/native/writer.h"
#include "export/otf2/writer.h"
#include "export/paraver/writer.h"
#include "export/perfetto/writer.h"

namespace parallax::exporting {

const Exporter& find_exporter(std::string_view name) {
  static const std::vector<Exporter> all = {
      paraver::exporter(), otf2::exporter(),   perfetto::exporter(),
      csv::exporter(),     native::exporter(),
  };
  std::string names;
  for (const Exporter& exporter : all) {
    if (strcasecmp(exporter.name, std::string(name).c_str()) == 0) return exporter;
    names += (names.empty()              ? ""
              : &exporter == &all.back() ? " or "
                                         : ", ") +
             std::string(exporter.name);
  }
  throw UsageError("--to takes " + names + ", not '" + std::string(name) + "'");
}

}  // namespace parallax::exporting
