#pragma once

#include "recorder/core/process.h"

namespace parallax::recorder {

/// Notes in the run, once, that a GPU runtime is loaded.
void look_for_devices(RecordedProcess& process);

}  // namespace parallax::recorder
