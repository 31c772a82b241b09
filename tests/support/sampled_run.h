// Adds samples and counters to a run that is being built.
#pragma once

#include "tests/support/run_builder.h"

namespace parallax::test {

constexpr Nanos kSamplePeriod = 1'000'000;

class Sampler {
 public:
  /// A counter's id is its Meaning.
  explicit Sampler(RunWriter& writer, const std::vector<format::Meaning>& counters = {});

  /// A line of app.c.
  SiteId line(const std::string& function, std::uint32_t number);
  /// An address in `module`, with all that its symbol tells.
  SiteId address(const std::string& module, format::SymbolsRecord::Symbol symbol = {});

  /// One sample for each period of `span`. `stack` starts with the outermost frame. Each sample
  /// gets the `amounts` of the counters.
  void fill(ThreadWriter& thread, Span span, const std::vector<SiteId>& stack,
            Activity activity = Activity::compute, const std::vector<std::uint64_t>& amounts = {});
  /// One amount for each counter.
  void read(ThreadWriter& thread, Nanos time, const std::vector<std::uint64_t>& amounts);

 private:
  /// Those of RunWriter::site stay below.
  static constexpr SiteId kFirstAddress = 200;
  RunWriter& writer_;
  std::vector<format::Meaning> counters_;
  std::uint32_t addresses_ = 0;
};

}  // namespace parallax::test
