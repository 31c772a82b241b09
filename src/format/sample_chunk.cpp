#include "format/sample_chunk.h"

namespace parallax::format {
namespace {

using Sample = SampleChunk::Sample;

void check_samples(bool holds) {
  if (!holds) throw DamagedData("a sample is out of range");
}

template <class Row, class Field>
void add_field(ColumnWriter& columns, const std::vector<Row>& rows, Field Row::*field) {
  columns.add(rows.size(), Texture::repetitive, [&](std::size_t row) { return rows[row].*field; });
}

/// Reads a column of values below `limit`.
template <class Row, class Field>
void read_field(ColumnReader& columns, std::vector<Row>& rows, Field Row::*field,
                std::uint64_t limit) {
  std::vector<std::uint64_t> values;
  columns.next(values);
  if (rows.empty()) rows.resize(values.size());
  check_samples(values.size() == rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    check_samples(values[row] < limit);
    rows[row].*field = static_cast<Field>(values[row]);
  }
}

}  // namespace

Frame encode_samples(const SampleChunk& chunk, std::uint32_t thread, ColumnWriter& columns) {
  const std::vector<Sample>& samples = chunk.samples;
  columns.add(1, Texture::repetitive, [&](std::size_t) { return chunk.summed; });
  add_field(columns, chunk.frames, &SampleChunk::Frame::caller);
  add_field(columns, chunk.frames, &SampleChunk::Frame::site);
  columns.add(samples.size(), Texture::repetitive, [&](std::size_t row) {
    return row == 0 ? 0 : samples[row].time - samples[row - 1].time;
  });
  add_field(columns, samples, &Sample::frame);
  add_field(columns, samples, &Sample::count);
  add_field(columns, samples, &Sample::weight);
  add_field(columns, samples, &Sample::activity);
  add_field(columns, chunk.counters, &SampleChunk::Counter::type);
  for (const SampleChunk::Counter& counter : chunk.counters) {
    columns.add(samples.size(), Texture::noisy,
                [&](std::size_t row) { return counter.amounts[row]; });
  }
  return {{.type = FrameType::samples,
           .thread = thread,
           .rows = static_cast<std::uint32_t>(samples.size()),
           .begin = samples.front().time,
           .end = samples.back().time},
          columns.finish()};
}

void decode_samples(const Frame& frame, ColumnReader& columns, SampleChunk& chunk) {
  constexpr std::uint64_t kAny32 = std::uint64_t{1} << 32;
  constexpr std::size_t kMostCounters = 64;
  columns.open(frame.payload);
  std::vector<std::uint64_t> summed;
  columns.next(summed);
  check_samples(summed.size() == 1);
  chunk = {.summed = summed.front() != 0};

  read_field(columns, chunk.frames, &SampleChunk::Frame::caller, kAny32);
  read_field(columns, chunk.frames, &SampleChunk::Frame::site, kAny32);
  for (std::size_t index = 0; index < chunk.frames.size(); ++index) {
    check_samples(chunk.frames[index].caller <= index);
  }

  read_field(columns, chunk.samples, &Sample::time, kMaxTime);
  read_field(columns, chunk.samples, &Sample::frame, chunk.frames.size() + 1);
  read_field(columns, chunk.samples, &Sample::count, kAny32);
  read_field(columns, chunk.samples, &Sample::weight, kMaxTime);
  read_field(columns, chunk.samples, &Sample::activity, kActivityCount);
  check_samples(!chunk.samples.empty() && chunk.samples.size() == frame.header.rows);
  Nanos time = frame.header.begin;
  Nanos weight = 0;
  for (Sample& sample : chunk.samples) {
    sample.time = time += sample.time;
    weight += sample.weight;
    check_samples(time <= frame.header.end && weight < kMaxTime && sample.frame != 0);
  }

  read_field(columns, chunk.counters, &SampleChunk::Counter::type, ~std::uint64_t{0});
  check_samples(chunk.counters.size() <= kMostCounters);
  for (SampleChunk::Counter& counter : chunk.counters) {
    columns.next(counter.amounts);
    check_samples(counter.amounts.size() == chunk.samples.size());
  }
}

}  // namespace parallax::format
