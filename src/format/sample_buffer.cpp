#include "format/sample_buffer.h"

#include <map>
#include <numeric>
#include <span>

#include "format/archive.h"
#include "format/table_codec.h"

namespace parallax::format {
namespace {

void check_buffer(bool holds) {
  if (!holds) throw DamagedData("a buffer of samples is out of range");
}

template <class Entry, std::size_t kSize>
std::span<const Entry> filled(const std::array<Entry, kSize>& entries, std::uint32_t count) {
  check_buffer(count <= kSize);
  return {entries.data(), count};
}

void add_modules(const SampleBuffer& buffer, LooseSamples& loose) {
  for (const SampleBuffer::Module& module : filled(buffer.modules, buffer.module_count)) {
    check_buffer(std::size_t{module.text} + module.path_length + module.build_id_length <=
                 buffer.text.size());
    const char* path = buffer.text.data() + module.text;
    loose.modules.push_back({{path, module.path_length},
                             {path + module.path_length, module.build_id_length},
                             module.size,
                             module.modified_ns});
  }
}

void add_frames(const SampleBuffer::Table& table, LooseSamples& loose) {
  std::map<std::pair<std::uint32_t, std::uint64_t>, SiteId> sites;
  const auto frames = filled(table.frames, table.frame_count);
  for (const SampleBuffer::Frame& frame : frames) {
    check_buffer(frame.module <= loose.modules.size());
    if (frame.module != 0) sites[{frame.module, frame.address}];
  }
  for (auto& [place, number] : sites) {
    loose.sites.push_back({place.first, place.second});
    number = static_cast<SiteId>(loose.sites.size());
  }
  for (const SampleBuffer::Frame& frame : frames) {
    check_buffer(frame.caller <= loose.chunk.frames.size());
    loose.chunk.frames.push_back(
        {frame.caller, frame.module == 0 ? kUnknownSite : sites[{frame.module, frame.address}]});
  }
}

std::vector<Frame> region_frames(const UnwrittenRegions& regions) {
  std::vector<Frame> frames;
  ArchiveReader reader({regions.bytes.data(), regions.bytes.size()});
  for (std::uint32_t left = regions.count; left != 0; --left) {
    RegionsRecord record;
    reader.get(record);
    // Its site may be unwritten too. One that is known replaces this name.
    for (RegionDefinition& region : record.regions) {
      if (region.named_by != kUnknownSite) region.name = "(unknown function)";
    }
    frames.push_back(encode(record));
  }
  return frames;
}

}  // namespace

void UnwrittenRegions::add(const RegionsRecord& record) {
  const std::string payload = encode(record).payload;
  if (payload.size() > bytes.size() - size) return;
  std::ranges::copy(payload, bytes.begin() + size);
  size += static_cast<std::uint32_t>(payload.size());
  ++count;
}

LooseSamples to_samples(const SampleBuffer& buffer, const SampleBuffer::Table& table) {
  LooseSamples loose{.chunk = {.summed = &table == &buffer.summed}};
  // In this order, because a running thread may add to all three.
  const auto samples = filled(table.samples, table.sample_count);
  if (samples.empty()) return loose;
  add_modules(buffer, loose);
  add_frames(table, loose);

  std::vector<std::uint32_t> order(samples.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t row) { return samples[row].time; });
  for (const std::uint32_t row : order) {
    const SampleChunk::Sample& sample = loose.chunk.samples.emplace_back(samples[row]);
    check_buffer(sample.time >= 0 && sample.time < kMaxTime);
  }
  for (std::size_t column = 0; column < buffer.counters.size(); ++column) {
    if (buffer.counters[column] == 0) continue;
    SampleChunk::Counter& counter = loose.chunk.counters.emplace_back();
    counter.type = buffer.counters[column];
    for (const std::uint32_t row : order) counter.amounts.push_back(table.amounts[column][row]);
  }
  return loose;
}

std::vector<ValueRow> to_values(const SampleBuffer& buffer) {
  const auto rows = filled(buffer.values, buffer.value_count);
  for (const ValueRow& row : rows) check_buffer(row.time >= 0 && row.time < kMaxTime);
  std::vector<ValueRow> sorted(rows.begin(), rows.end());
  std::ranges::stable_sort(sorted, {}, &ValueRow::time);
  return sorted;
}

std::vector<Frame> to_frames(const SampleBuffer& buffer, std::uint32_t thread,
                             ColumnWriter& columns) {
  std::vector<Frame> frames = region_frames(buffer.regions);
  for (const SampleBuffer::Table* table : {&buffer.timed, &buffer.summed}) {
    const LooseSamples loose = to_samples(buffer, *table);
    if (loose.chunk.samples.empty()) continue;
    std::uint32_t number = 0;
    for (const Module& module : loose.modules) {
      frames.push_back(encode(ModuleRecord{++number, module}));
    }
    frames.push_back(encode(SitesRecord{1, loose.sites}));
    frames.push_back(encode_samples(loose.chunk, thread, columns));
  }
  const std::vector<ValueRow> values = to_values(buffer);
  if (!values.empty()) frames.push_back(encode_rows(values, thread, columns));
  return frames;
}

}  // namespace parallax::format
