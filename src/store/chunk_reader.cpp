#include "store/chunk_reader.h"

#include "format/archive.h"
#include "format/table_codec.h"
#include "store/crew/shares.h"
#include "store/known_frames.h"

namespace parallax {
namespace {

void renumber(const Source& source, RegionId& region, SiteId& site) {
  if (region >= source.regions.size() || source.regions[region] == Source::kUndefined) {
    throw DamagedData("a row names a region that is not defined");
  }
  region = source.regions[region];
  site = source.site_of_call(site);
}

void move_to_run_clock(const Process& process, CallChunk& chunk) {
  const Nanos shift = process.shift;
  const ClockMap correction = process.correction;
  for (std::vector<Nanos>* times : {&chunk.begin, &chunk.end}) {
    if (correction.drift == 0) {
      for (Nanos& time : *times) time += shift + correction.offset;
    } else {
      for (Nanos& time : *times) time = correction(time + shift);
    }
  }
  for (CallChunk::Polls& polls : chunk.polls) {
    polls.inside = std::min(polls.inside, chunk.end[polls.row] - chunk.begin[polls.row]);
  }
}

}  // namespace

const format::Frame& ChunkReader::fetch(const Thread& thread, const ChunkRef& ref) {
  if (ref.rescued) return *ref.rescued;
  const Path& path = run_.sources[thread.source].path;
  const std::size_t size = sizeof frame_.header + ref.size;
  if (crew::reader_of(run_, thread) != 0) {
    frame_.payload = crew::read_through_crew(run_, thread, ref.offset, size);
  } else {
    if (!file_ || open_source_ != thread.source) file_.emplace(File::open(path));
    open_source_ = thread.source;
    file_->read(ref.offset, size, frame_.payload);
  }
  const std::optional<format::FrameHeader> header = format::parse_header(frame_.payload);
  frame_.payload.erase(0, sizeof frame_.header);
  if (!header || header->rows != ref.rows || header->payload_size != ref.size ||
      header->payload_checksum != checksum(frame_.payload)) {
    store::KnownFrames::forget(path);
    throw DamagedData(
        "it has changed since it was checked. Run the command again to read the intact parts");
  }
  frame_.header = *header;
  return frame_;
}

void ChunkReader::fail(const Thread& thread, const DamagedData& cause) const {
  throw Error(run_.sources[thread.source].path.string() + " is damaged: " + cause.what());
}

void ChunkReader::read(const Thread& thread, const ChunkRef& ref, CallChunk& chunk) {
  try {
    format::decode_calls(fetch(thread, ref), columns_, chunk);
    const Source& source = run_.sources[thread.source];
    for (Op& op : chunk.ops) renumber(source, op.region, op.site);
    for (CallChunk::OpenRegion& open : chunk.open) renumber(source, open.region, open.site);
  } catch (const DamagedData& cause) {
    fail(thread, cause);
  }
  for (Part& part : chunk.parts) store::globalise(part, run_, thread.rank);
  chunk.span = ref.span;
  move_to_run_clock(run_.processes[thread.rank], chunk);
}

void ChunkReader::read(const Thread& thread, const ChunkRef& ref, ProfileChunk& chunk) {
  try {
    chunk = format::decode<ProfileChunk>(fetch(thread, ref).payload);
    for (std::vector<PathRow>* rows : {&chunk.paths, &chunk.functions}) {
      for (std::size_t index = 0; index < rows->size(); ++index) {
        PathRow& row = (*rows)[index];
        renumber(run_.sources[thread.source], row.region, row.site);
        if (row.parent > index || row.self < 0 || row.total < 0 || row.kind > PathKind::pooled) {
          throw DamagedData("a row of a profile is out of range");
        }
      }
    }
  } catch (const DamagedData& cause) {
    fail(thread, cause);
  }
}

void ChunkReader::read(const Thread& thread, const ChunkRef& ref, SampleChunk& chunk) {
  try {
    format::decode_samples(fetch(thread, ref), columns_, chunk);
  } catch (const DamagedData& cause) {
    fail(thread, cause);
  }
  const std::vector<SiteId>& sites = run_.sources[thread.source].sites;
  for (SampleChunk::Frame& frame : chunk.frames) {
    frame.site = frame.site < sites.size() ? sites[frame.site] : kUnknownSite;
  }
  const Process& process = run_.processes[thread.rank];
  for (SampleChunk::Sample& sample : chunk.samples) {
    sample.time = process.correction(sample.time + process.shift);
  }
}

template <class Row>
void ChunkReader::read(const Thread& thread, const ChunkRef& ref, std::vector<Row>& rows) {
  try {
    format::decode_rows(fetch(thread, ref), columns_, rows);
  } catch (const DamagedData& cause) {
    fail(thread, cause);
  }
  const Process& process = run_.processes[thread.rank];
  if (process.shift == 0 && process.correction.offset == 0 && process.correction.drift == 0) return;
  for (Row& row : rows) row.time = process.correction(row.time + process.shift);
}

template void ChunkReader::read(const Thread&, const ChunkRef&, std::vector<StateRow>&);
template void ChunkReader::read(const Thread&, const ChunkRef&, std::vector<ValueRow>&);
template void ChunkReader::read(const Thread&, const ChunkRef&, std::vector<MessageRow>&);

}  // namespace parallax
