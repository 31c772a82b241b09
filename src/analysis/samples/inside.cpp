#include "analysis/samples/inside.h"

namespace parallax {

Inside& Inside::operator+=(const Inside& other) {
  time += other.time;
  counters += other.counters;
  samples += other.samples;
  sampled += other.sampled;
  for (const auto& [spot, weight] : other.spots) spots[spot] += weight;
  return *this;
}

bool can_look_inside(const Run& run) {
  return has_samples(run) || has_counters(run) || has_counters(run, CounterSource::kernel);
}

InsideReader::InsideReader(const Run& run, const CodeTable& code, const Thread& thread,
                           ChunkReader& reader)
    : code_(code),
      thread_(thread),
      reader_(reader),
      hardware_(run, thread, reader_),
      kernel_(run, thread, reader_, CounterSource::kernel),
      stacks_(code) {}

void InsideReader::add(Span span, Inside& inside) {
  // The kernel's accounts are read too seldom to say anything of less.
  constexpr Nanos kBrief = 2000;
  inside.time += span.length();
  hardware_.add_during(span, inside.counters);
  if (span.length() >= kBrief) kernel_.add_during(span, inside.counters);
  add_samples(span, inside);
}

void InsideReader::add_samples(Span span, Inside& inside) {
  for (; has_sample_before(span.end); ++row_) {
    if (chunk_.samples[row_].time >= span.begin) add(chunk_.samples[row_], inside);
  }
}

bool InsideReader::has_sample_before(Nanos time) {
  while (row_ == chunk_.samples.size()) {
    if (next_chunk_ == thread_.samples.size()) return false;
    reader_.read(thread_, thread_.samples[next_chunk_++], chunk_);
    stacks_.open(chunk_);
    row_ = chunk_.summed ? chunk_.samples.size() : 0;
  }
  return chunk_.samples[row_].time < time;
}

void InsideReader::add(const SampleChunk::Sample& sample, Inside& inside) {
  const std::vector<CodeId> lines = stacks_.lines_of(stacks_.leaf_of(sample).stack);
  if (lines.empty() || !CodeTable::computes(lines.back())) return;
  const std::size_t charged = charged_line(code_, lines);
  std::size_t anchor = charged;
  while (anchor > 0 && code_[lines[anchor]].helper) --anchor;
  const bool has_caller = anchor > 0 && code_[lines[anchor - 1]].of_program;
  inside.spots[{lines[charged], charged + 1 < lines.size() ? code_[lines.back()].function : kNoCode,
                lines[anchor], has_caller ? lines[anchor - 1] : kNoCode}] += sample.weight;
  inside.samples += sample.count;
  inside.sampled += sample.weight;
}

}  // namespace parallax
