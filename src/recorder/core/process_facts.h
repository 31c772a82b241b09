// What the kernel knows about this process.
#pragma once

#include "format/records.h"

namespace parallax::recorder {

std::string program_path();

/// Fills in the program, the host, the clock and the processors.
void describe_process(format::ProcessRecord& process);

/// 0 if unknown.
std::uint64_t peak_memory();

/// How long the calling thread has been ready to run without a processor.
std::optional<Nanos> time_waited_for_cpu();

}  // namespace parallax::recorder
