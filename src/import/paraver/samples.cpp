#include "import/paraver/samples.h"

namespace parallax::import::paraver {

void ThreadSamples::add(const ValueRow& event) {
  if (event.value == 0) return;
  if (event.time != time_) end_sample();
  time_ = event.time;
  const std::size_t depth = (event.type - extrae::kSampled) % extrae::kSampledLevels;
  levels_.resize(std::max(levels_.size(), depth + 1));
  (event.type < extrae::kSampledLine ? levels_[depth].first : levels_[depth].second) = event.value;
}

SiteId ThreadSamples::site_of(std::size_t depth) {
  const auto [known, is_new] = sites_.try_emplace({depth, levels_[depth]});
  if (!is_new) return known->second;
  const auto [function, line] = levels_[depth];
  SourceLocation location;
  if (line != 0) location = line_in(table_.label(extrae::kSampledLine + depth, line));
  if (function != 0)
    location.function = function_in(table_.label(extrae::kSampled + depth, function));
  // Time in code that Extrae could not name is not its caller's own.
  if (location.function.empty() && depth == 0) location.function = "(unknown)";
  return known->second = writer_.site(location);
}

void ThreadSamples::end_sample() {
  constexpr std::size_t kChunkRows = 4096;
  if (levels_.empty()) return;
  std::uint32_t frame = SampleChunk::Frame::kTop;
  for (std::size_t depth = levels_.size(); depth-- > 0;) {
    const SiteId site = site_of(depth);
    if (site == kUnknownSite) continue;
    const auto [known, is_new] = frames_.try_emplace({frame, site}, chunk_.frames.size() + 1);
    if (is_new) chunk_.frames.push_back({frame, site});
    frame = known->second;
  }
  levels_.clear();
  chunk_.samples.push_back({time_, frame});
  if (chunk_.samples.size() == kChunkRows) flush();
}

/// The trace does not tell the period, and has no samples inside MPI: so each stands for the usual
/// distance between two.
void ThreadSamples::flush() {
  std::vector<Nanos> gaps;
  for (std::size_t row = 1; row < chunk_.samples.size(); ++row) {
    gaps.push_back(chunk_.samples[row].time - chunk_.samples[row - 1].time);
  }
  std::ranges::sort(gaps);
  if (!gaps.empty()) period_ = gaps[(gaps.size() - 1) / 2];
  for (SampleChunk::Sample& sample : chunk_.samples) sample.weight = period_;
  if (period_ != 0 && !chunk_.samples.empty()) out_.add(chunk_);
  chunk_ = {};
  frames_.clear();
  sites_.clear();
}

void ThreadSamples::finish() {
  end_sample();
  flush();
}

}  // namespace parallax::import::paraver
