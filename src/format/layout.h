// The names of the files in a run's folder.
#pragma once

#include <string_view>

namespace parallax::format {

/// Frames: the recording's description, and after sealing its symbols.
constexpr std::string_view kManifestName = "run.plx";
/// Frames: `ID.RANK.HOST.PID.plx` for a recorded process. One such file can also hold a whole run.
constexpr std::string_view kFramesSuffix = ".plx";
/// `<process file>.THREAD.live`: a thread's LiveBuffer, left behind if its process was killed.
constexpr std::string_view kLiveSuffix = ".live";
/// `<process file>.THREAD.tail`: frames saved from a LiveBuffer that could not be mapped.
constexpr std::string_view kTailSuffix = ".tail";
/// Saves alternate between offset 0 and this one, so that a kill can tear only one of them.
constexpr std::size_t kSecondTailOffset = std::size_t{2} << 20;

}  // namespace parallax::format
