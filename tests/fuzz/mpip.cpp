#include "tests/fuzz/support/exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace parallax::fuzz;
  exercise_importer("mpiP", scratch_file("report.mpiP", {data, size}));
  return 0;
}
