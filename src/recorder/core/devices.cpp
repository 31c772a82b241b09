#include "recorder/core/devices.h"

#include "recorder/core/process_facts.h"

namespace parallax::recorder {

void look_for_devices(RecordedProcess& process) {
  // Not the loaders of OpenCL and Level Zero, which MPI opens on machines without any GPU.
  constexpr std::array<std::string_view, 9> kRuntimes = {
      "libcuda.",         "libcudart", "libamdhip64", "libhsa-runtime", "libsycl",
      "libnvidia-opencl", "libamdocl", "libigdrcl",   "libze_intel_gpu"};
  if (process.has_devices || !has_library(kRuntimes) || process.has_devices.exchange(true)) return;
  process.note(
      "A GPU runtime was loaded, and the device's time was not measured. Waiting for the device "
      "counts as computing.",
      {.devices = true});
}

}  // namespace parallax::recorder
