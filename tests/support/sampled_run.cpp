#include "tests/support/sampled_run.h"

#include "format/archive.h"

namespace parallax::test {

Sampler::Sampler(RunWriter& writer, const std::vector<format::Meaning>& counters)
    : writer_(writer), counters_(counters) {
  format::EventTypesRecord record;
  for (const format::Meaning meaning : counters) {
    const auto id = static_cast<std::uint64_t>(meaning);
    record.types.push_back({id, "counter " + std::to_string(id), meaning});
  }
  writer.add(format::encode(record));
}

SiteId Sampler::line(const std::string& function, std::uint32_t number) {
  return writer_.site({function, "app.c", number});
}

SiteId Sampler::address(const std::string& module, format::SymbolsRecord::Symbol symbol) {
  const SiteId site = kFirstAddress + addresses_++;
  const format::ModuleRecord record{addresses_, {module}};
  symbol.address = site;
  writer_.add(format::encode(record));
  writer_.add(format::encode(format::SymbolsRecord{record.module.identity(), {symbol}}));
  writer_.add(format::encode(format::SitesRecord{site, {{record.number, site}}}));
  return site;
}

void Sampler::fill(ThreadWriter& thread, Span span, const std::vector<SiteId>& stack,
                   Activity activity, const std::vector<std::uint64_t>& amounts) {
  SampleChunk chunk;
  std::uint32_t frame = SampleChunk::Frame::kTop;
  for (const SiteId site : stack) chunk.frames.push_back({frame++, site});
  for (Nanos time = span.begin + kSamplePeriod / 2; time < span.end; time += kSamplePeriod) {
    chunk.samples.push_back({time, frame, 1, kSamplePeriod, activity});
  }
  for (std::size_t index = 0; index < amounts.size(); ++index) {
    chunk.counters.push_back({static_cast<std::uint64_t>(counters_[index]),
                              std::vector(chunk.samples.size(), amounts[index])});
  }
  if (!chunk.samples.empty()) thread.add(chunk);
}

void Sampler::read(ThreadWriter& thread, Nanos time, const std::vector<std::uint64_t>& amounts) {
  for (std::size_t index = 0; index < amounts.size(); ++index) {
    thread.add(ValueRow{time, static_cast<std::uint64_t>(counters_[index]), amounts[index]});
  }
}

}  // namespace parallax::test
