#include "analysis/counters.h"

#include <mutex>

#include "analysis/stored_counters.h"
#include "format/totals.h"
#include "store/parallel.h"

namespace parallax {
namespace {

class BurstFinder {
 public:
  BurstFinder(const Run& run, const Thread& thread, Span window,
              const std::function<void(const CountedBurst&)>& visit)
      : run_(run), thread_(thread), window_(window), visit_(visit), line_(run, thread, reader_) {}

  void walk() {
    CallChunk chunk;
    for (const ChunkRef& ref : thread_.calls) {
      if (!ref.span.touches(window_)) continue;
      reader_.read(thread_, ref, chunk);
      walk(chunk);
    }
    // After its last chunk a thread computes, unless a hole or an unfinished call says otherwise.
    Nanos known = thread_.calls.empty() ? thread_.life.begin : thread_.calls.back().span.end;
    if (!thread_.holes.empty()) known = std::max(known, thread_.holes.back().end);
    offer({known, thread_.unfinished ? thread_.unfinished->begin : thread_.life.end}, std::nullopt);
  }

 private:
  void walk(const CallChunk& chunk) {
    std::vector<std::optional<RegionId>> open(1);
    for (const CallChunk::OpenRegion& region : chunk.open) open.emplace_back(region.region);
    auto polls = chunk.polls.begin();
    Nanos time = chunk.span.begin;
    for (std::size_t row = 0; row < chunk.rows(); ++row) {
      const Span span{chunk.begin[row], chunk.end[row]};
      offer({time, span.begin}, open.back());
      time = span.end;
      const Op& op = chunk.ops[chunk.op[row]];
      if (op.form == Form::call) {
        offer(span, op.region);
      } else if (op.form == Form::polls) {
        offer(span, open.back(), format::clip(*polls++, span, window_).time);
      } else if (op.form == Form::enter) {
        open.emplace_back(op.region);
      } else if (open.size() > 1) {
        open.pop_back();
      }
    }
    offer({time, chunk.span.end}, open.back());
  }

  void offer(Span span, std::optional<RegionId> region, Nanos polling = 0) {
    if (region && run_.regions[*region].activity != Activity::compute) return;
    span = {std::max(span.begin, window_.begin), std::min(span.end, window_.end)};
    if (span.length() <= polling) return;
    CountedBurst burst{span, span.length() - polling, region, line_.during(span)};
    if (polling != 0) {
      const double share = static_cast<double>(burst.useful) / static_cast<double>(span.length());
      for (auto& [count, measured] : burst.counters.amounts) {
        count = static_cast<std::uint64_t>(share * static_cast<double>(count));
        measured = static_cast<Nanos>(share * static_cast<double>(measured));
      }
    }
    visit_(burst);
  }

  const Run& run_;
  const Thread& thread_;
  Span window_;
  const std::function<void(const CountedBurst&)>& visit_;
  ChunkReader reader_{run_};
  CounterLine line_;
};

std::optional<double> quotient(std::optional<std::uint64_t> part,
                               std::optional<std::uint64_t> whole, double scale) {
  if (!part || whole.value_or(0) == 0) return std::nullopt;
  return scale * static_cast<double>(*part) / static_cast<double>(*whole);
}

CounterTotals count_bursts(const Run& run, Span window, std::vector<CounterTotals>* by_thread) {
  if (by_thread != nullptr) by_thread->resize(run.threads.size());
  std::mutex mutex;
  CounterAmounts all;
  Nanos all_useful = 0;
  parallel_for(run.threads.size(), [&](std::size_t index) {
    if (!run.threads[index].is_cpu) return;
    CounterAmounts own;
    Nanos useful = 0;
    for_each_counted_burst(run, run.threads[index], window, [&](const CountedBurst& burst) {
      own += burst.counters;
      useful += burst.useful;
    });
    if (by_thread != nullptr) (*by_thread)[index] = CounterTotals::of(own, useful);
    const std::lock_guard lock(mutex);
    all += own;
    all_useful += useful;
  });
  return CounterTotals::of(all, all_useful);
}

}  // namespace

void for_each_counted_burst(const Run& run, const Thread& thread, Span window,
                            const std::function<void(const CountedBurst&)>& visit) {
  BurstFinder(run, thread, window, visit).walk();
}

CounterTotals CounterTotals::of(const CounterAmounts& amounts, Nanos time) {
  CounterTotals totals{.time = time};
  for (std::size_t index = 0; index < kCounterCount; ++index) {
    totals.counts[index] = amounts.over(time, static_cast<Counter>(index));
  }
  totals.instructions = totals[Counter::instructions];
  totals.cycles = totals[Counter::cycles];
  totals.l2_misses = totals[Counter::l2_misses];
  totals.instructions_per_cycle = quotient(totals.instructions, totals.cycles, 1);
  return totals;
}

std::optional<double> CounterTotals::per_microsecond(Counter counter) const {
  return quotient((*this)[counter], time, 1000);
}

std::optional<double> CounterTotals::per_thousand_instructions(Counter counter) const {
  return quotient((*this)[counter], instructions, 1000);
}

CounterTotals count_useful(const Run& run, Span window, std::vector<CounterTotals>* by_thread) {
  if (!has_counters(run)) return {};
  if (!run.unrecorded.timeline) return count_bursts(run, window, by_thread);
  CounterAmounts stored;
  const CounterTypes types = counter_types(run);
  for (std::size_t index = 0; index < kCounterCount; ++index) {
    if (types[index] == nullptr || source_of(Counter(index)) == CounterSource::kernel) continue;
    if (const auto count = count_stored(run, *types[index])) stored.amounts[index] = {*count, 1};
  }
  return CounterTotals::of(stored, 0);
}

}  // namespace parallax
