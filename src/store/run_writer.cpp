#include "store/run_writer.h"

#include "format/archive.h"
#include "store/frame_scan.h"

namespace parallax {

RunWriter::RunWriter(const Path& path, const format::RecordingRecord& recording)
    : path_(path), file_(File::create(temporary_name(path))) {
  describe(recording);
}

RunWriter::~RunWriter() {
  std::error_code already_renamed;
  remove(file_.path(), already_renamed);
}

RegionId RunWriter::region(const format::RegionDefinition& region) {
  const std::lock_guard lock(definitions_mutex_);
  const auto [known, is_new] = region_numbers_.try_emplace(region, regions_.regions.size());
  if (is_new) regions_.regions.push_back(region);
  return known->second;
}

SiteId RunWriter::site(const SourceLocation& location) {
  if (location == SourceLocation{}) return kUnknownSite;
  const std::lock_guard lock(definitions_mutex_);
  const auto [known, is_new] = site_numbers_.try_emplace(location, sites_.sites.size() + 1);
  if (is_new) sites_.sites.push_back({.location = location});
  return known->second;
}

std::uint32_t RunWriter::add_process(const format::ProcessRecord& process) {
  const std::lock_guard lock(definitions_mutex_);
  add(format::encode(process));
  return process_count_++;
}

ThreadWriter& RunWriter::add_thread(format::ThreadRecord thread, std::uint32_t chunk_rows) {
  const format::ThreadRecord declared = declare_thread(std::move(thread));
  const std::lock_guard lock(definitions_mutex_);
  return threads_.emplace_back(*this, declared, chunk_rows);
}

format::ThreadRecord RunWriter::declare_thread(format::ThreadRecord thread) {
  const std::lock_guard lock(definitions_mutex_);
  thread.thread = thread_count_++;
  add(format::encode(thread));
  return thread;
}

void RunWriter::take_tracks(const Path& other) {
  const store::FrameScan scan = store::scan_frames(other, store::Depth::everything);
  if (scan.damaged || scan.cut_short) throw Error(other.string() + " did not arrive whole");
  const File file = File::open(other);
  for (const auto& [frame, offset] : scan.frames) {
    if (frame.header.type == format::FrameType::thread_state) add(frame);
    if (!is_bulk(frame.header.type)) continue;
    format::Frame chunk{frame.header};
    file.read(offset + sizeof chunk.header, chunk.header.payload_size, chunk.payload);
    add(chunk);
  }
}

void RunWriter::describe(const format::RecordingRecord& recording) {
  add(format::encode(recording));
}

void RunWriter::add(const format::Frame& frame) {
  constexpr std::size_t kWriteSize = 1 << 20;
  const std::lock_guard lock(file_mutex_);
  sequence_.append(frame, unwritten_);
  if (unwritten_.size() < kWriteSize) return;
  file_.append(unwritten_);
  unwritten_.clear();
}

void RunWriter::note(const std::string& text, bool data_lost,
                     const format::Unrecorded& unrecorded) {
  add(format::encode(format::NoteRecord{text, data_lost, unrecorded}));
}

void RunWriter::finish() {
  // The regions come last, because a reader notices when a cut has taken them.
  add(format::encode(sites_));
  add(format::encode(regions_));
  file_.append(unwritten_);
  rename(file_.path(), path_);
}

}  // namespace parallax
