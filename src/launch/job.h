// Runs the user's command so that neither it nor its caller can tell that we stand between them.
#pragma once

#include <string>
#include <vector>

namespace parallax::launch {

struct Outcome {
  int status = 0;
  int signal = 0;        ///< if it was killed
  int start_error = 0;   ///< the errno, if it never ran
  int asked_to_end = 0;  ///< the signal, if this process got one that means to end it
};

/// Passes on the signals that are sent to this process alone. With `die_together` the command is
/// killed if this process is, which a launcher expects of its rank.
Outcome run_job(const std::vector<std::string>& command, bool die_together);

/// Turns this process into the command. Returns only if that fails.
Outcome become(const std::vector<std::string>& command);

/// Whether no other running process of this host has asked with the same `id`.
bool is_first_on_host(const std::string& id);

/// The status to exit with. If the job died of a signal, dies of the same one instead.
int pass_on(const Outcome& outcome);

}  // namespace parallax::launch
