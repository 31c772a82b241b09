// The input is a folder: each file starts with '~' and a letter that picks its name.
#include <array>

#include "tests/fuzz/support/exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace parallax::fuzz;
  constexpr std::array kNames = {"profile.0.0.0",
                                 "profile.1.0.0",
                                 "profile.0.0.1",
                                 "profile.3.1.2",
                                 "profile.-1.0.0",
                                 "MULTI__TIME/profile.0.0.0",
                                 "MULTI__PAPI_TOT_INS/profile.0.0.0",
                                 "MULTI__PAPI_TOT_INS/profile.1.0.0"};
  remove_all(scratch_path("tau"));
  for (std::string_view rest(data, size); rest.size() >= 2;) {
    const std::string_view piece = rest.substr(0, rest.find('~', 2));
    const auto letter = static_cast<unsigned char>(piece[1] - 'a');
    scratch_file(std::string("tau/") + kNames[letter % kNames.size()], piece.substr(2));
    rest.remove_prefix(piece.size());
  }
  exercise_importer("TAU", scratch_path("tau"));
  return 0;
}
