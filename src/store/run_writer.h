// Writes a whole run into one file: for importers, exporters and generated runs.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "store/thread_writer.h"

namespace parallax {

/// All members may be called from any thread. The file appears under its name only in `finish`.
class RunWriter {
 public:
  static constexpr std::uint32_t kUsualChunkRows = 16384;

  RunWriter(const Path& path, const format::RecordingRecord& recording);
  ~RunWriter();

  const Path& path() const { return path_; }

  /// Equal definitions get the same number. Both take a lock: remember the numbers.
  RegionId region(const format::RegionDefinition& region);
  SiteId site(const SourceLocation& location);

  /// Leave `clock` at 0 if the times are already the run's own.
  std::uint32_t add_process(const format::ProcessRecord& process);
  /// A process's first thread is its master. `thread.thread` is filled in here.
  /// Memory is about 40 bytes for each of `chunk_rows`, for each thread and track in use.
  ThreadWriter& add_thread(format::ThreadRecord thread, std::uint32_t chunk_rows = kUsualChunkRows);
  /// The same for a thread whose ThreadWriter the caller makes, perhaps on another RunWriter.
  format::ThreadRecord declare_thread(format::ThreadRecord thread);
  /// Copies what ThreadWriters wrote into another RunWriter's file, which numbers everything alike.
  void take_tracks(const Path& other);

  /// Replaces the description given to the constructor.
  void describe(const format::RecordingRecord& recording);
  void add(const format::Frame& frame);
  void note(const std::string& text, bool data_lost = false,
            const format::Unrecorded& unrecorded = {});

  /// Every ThreadWriter must have ended.
  void finish();

 private:
  Path path_;
  File file_;
  std::mutex file_mutex_;
  format::FrameSequence sequence_;
  std::string unwritten_;

  std::mutex definitions_mutex_;
  std::map<format::RegionDefinition, RegionId> region_numbers_;
  std::map<SourceLocation, SiteId> site_numbers_;
  format::RegionsRecord regions_;
  format::SitesRecord sites_;
  std::uint32_t process_count_ = 0;
  std::uint32_t thread_count_ = 0;
  std::deque<ThreadWriter> threads_;
};

}  // namespace parallax
