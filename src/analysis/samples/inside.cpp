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

InsideReader::InsideReader(const Run& run, const CodeTable& code, const Thread& thread)
    : code_(code),
      thread_(thread),
      reader_(run),
      hardware_(run, thread, reader_),
      kernel_(run, thread, reader_, CounterSource::kernel),
      stacks_(code) {}

void InsideReader::add(Span span, Inside& inside) {
  // The kernel's accounts are read too seldom to say anything of less.
  constexpr Nanos kBrief = 2000;
  inside.time += span.length();
  hardware_.add_during(span, inside.counters);
  if (span.length() >= kBrief) kernel_.add_during(span, inside.counters);
  for (const SampleChunk::Sample* sample = nullptr;
       (sample = next_sample()) != nullptr && sample->time < span.end; ++row_) {
    if (sample->time >= span.begin) add(*sample, inside);
  }
}

const SampleChunk::Sample* InsideReader::next_sample() {
  while (row_ == chunk_.samples.size()) {
    if (next_chunk_ == thread_.samples.size()) return nullptr;
    reader_.read(thread_, thread_.samples[next_chunk_++], chunk_);
    stacks_.open(chunk_);
    row_ = chunk_.summed ? chunk_.samples.size() : 0;
  }
  return &chunk_.samples[row_];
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
