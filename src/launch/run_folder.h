// Claims the folder of a new recording. Under `mpirun parallax record`, every rank does so at the
// same time, with no way to talk to the others.
#pragma once

#include "format/records.h"
#include "store/file.h"

namespace parallax::launch {

/// The folder holds something else, which must not be overwritten.
struct FolderTaken : Error {
  using Error::Error;
};

/// Whether this process was started by an MPI launcher as one of its ranks.
bool is_a_rank(const std::vector<std::string>& command);

/// The same in all ranks of one launch, and otherwise new.
std::string recording_id(bool as_rank);

/// A free name in the current folder, made from the name of the user's program.
Path default_folder(const std::vector<std::string>& command, const std::string& id, bool as_rank);

/// Returns true in exactly one process of a recording, which then looks after the run.
/// Throws FolderTaken, or an Error if the folder cannot be written.
bool claim_folder(const Path& folder, const format::RecordingRecord& recording, bool force);

/// Removes the recording's own files.
void discard_files(const Path& folder, const std::string& id);

/// Removes what only served the claim.
void end_claim(const Path& folder, const std::string& id);

}  // namespace parallax::launch
