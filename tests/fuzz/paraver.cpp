// The input is a .prv, then perhaps a .pcf and a .row, each after a line "%%".
#include <optional>

#include "tests/fuzz/support/exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace parallax::fuzz;
  constexpr std::string_view kSeparator = "%%\n";
  std::optional<std::string_view> rest(std::in_place, data, size);
  for (const char* name : {"trace.prv", "trace.pcf", "trace.row"}) {
    remove(scratch_path(name));
    if (!rest) continue;
    const std::size_t end = rest->find(kSeparator);
    scratch_file(name, rest->substr(0, end));
    rest = end == std::string_view::npos ? std::nullopt
                                         : std::optional(rest->substr(end + kSeparator.size()));
  }
  exercise_importer("Paraver", scratch_path("trace.prv"));
  return 0;
}
