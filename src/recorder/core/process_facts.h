// What the system tells of this process.
#pragma once

#include <sys/types.h>

#include <span>

#include "format/records.h"

namespace parallax::recorder {

std::string program_path();

/// Fills in the program, host, clock and processors.
void describe_process(format::ProcessRecord& process);

/// Where the calling thread may run. Empty if unknown.
std::vector<std::uint32_t> allowed_cpus();

/// In bytes, or 0 if unknown.
std::uint64_t peak_memory();

/// For how long a thread of this process has been ready to run but not running.
std::optional<Nanos> time_waited_for_cpu(pid_t thread);

/// Whether a library is loaded whose file's name has one of these starts.
bool has_library(std::span<const std::string_view> starts);
/// The path of the library that holds `address`, or empty. It does not wait for a dlopen to end.
std::string library_at(std::uintptr_t address);

/// Whether to record this process from its start, before it uses MPI or OpenMP: it is the command
/// that `recorder` started, or the user's own program. One with MPI waits for MPI_Init.
bool is_worth_recording(pid_t recorder);

bool is_in_signal_handler();

}  // namespace parallax::recorder
