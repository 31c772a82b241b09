#include "present/json.h"
#include "present/report_json.h"
#include "tests/support/random_run.h"

namespace parallax::test {

std::string comparable_report(const Run& run, const std::string& window) {
  Json report =
      Json::parse(report_json(make_report(run, choose_window(run, WindowChoice::parse(window)))));
  for (const char* key : {"source", "command", "mpi"}) report["run"].erase(key);
  report["recorder"].erase("bytes");
  // Equal times are listed in the order of their regions' numbers, which each file has its own of.
  for (const char* list : {"mpi_calls", "call_sites"}) {
    std::vector<std::string> entries;
    for (const Json& entry : report[list]) entries.push_back(entry.dump());
    std::ranges::sort(entries);
    report[list] = entries;
  }
  return report.dump(1);
}

}  // namespace parallax::test
