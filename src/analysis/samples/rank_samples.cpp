#include "analysis/samples/rank_samples.h"

#include "analysis/samples/stacks.h"

namespace parallax {
namespace {

/// Tells for rising times whether a thread's innermost open region is timed code.
class TimedCodeCursor {
 public:
  TimedCodeCursor(const Run& run, const Thread& thread, ChunkReader& reader)
      : run_(run), thread_(thread), reader_(reader) {}

  bool covers(Nanos time) {
    if (!loaded_ || time > chunk_.span.end) {
      const auto ref = std::ranges::partition_point(
          thread_.calls, [&](const ChunkRef& each) { return each.span.end < time; });
      if (ref == thread_.calls.end() || ref->span.begin > time) return false;
      reader_.read(thread_, *ref, chunk_);
      loaded_ = true;
      row_ = 0;
    }
    for (; row_ < chunk_.rows() && chunk_.begin[row_] <= time; ++row_) {
      const Op& op = chunk_.ops[chunk_.op[row_]];
      if (op.form == Form::call && time < chunk_.end[row_]) {
        return is_timed_code(run_.regions[op.region]);
      }
      if (op.form == Form::enter) chunk_.open.push_back({op.region, op.site});
      if (op.form == Form::leave && !chunk_.open.empty()) chunk_.open.pop_back();
    }
    return !chunk_.open.empty() && is_timed_code(run_.regions[chunk_.open.back().region]);
  }

 private:
  const Run& run_;
  const Thread& thread_;
  ChunkReader& reader_;
  CallChunk chunk_;
  std::size_t row_ = 0;
  bool loaded_ = false;
};

/// Takes `fraction` of `cost` away from it.
SampleCost split_off(SampleCost& cost, double fraction) {
  const auto take = [fraction]<class Number>(Number& from) {
    const auto part = std::min(from, static_cast<Number>(fraction * static_cast<double>(from)));
    from -= part;
    return part;
  };
  SampleCost part{take(cost.samples), take(cost.time), take(cost.in_regions)};
  for (std::size_t index = 0; index < kCounterCount; ++index) {
    CounterAmounts::Amount& amount = cost.counters.amounts[index];
    part.counters.amounts[index] = {take(amount.count), take(amount.measured)};
  }
  return part;
}

class RankSampler {
 public:
  RankSampler(const Run& run, const CodeTable& code, Span window)
      : run_(run),
        code_(code),
        window_(window),
        types_(counter_types(run)),
        has_timed_code_(std::ranges::any_of(run.regions, is_timed_code)) {}

  void add_thread(std::uint32_t index) {
    const Thread& thread = run_.threads[index];
    TimedCodeCursor regions(run_, thread, reader_);
    for (const ChunkRef& ref : thread.samples) {
      if (!ref.span.touches(window_)) continue;
      reader_.read(thread, ref, chunk_);
      stacks_.open(chunk_);
      const auto columns = counter_columns();
      for (std::size_t row = 0; row < chunk_.samples.size(); ++row) {
        const SampleChunk::Sample& sample = chunk_.samples[row];
        if (!window_.touches({sample.time, sample.time})) continue;
        const Stacks::Leaf leaf = stacks_.leaf_of(sample);
        if (leaf.stack == PathTree::kRoot) continue;
        const bool in_team = leaf.team_function != kNoCode;
        const bool orphan = in_team && leaf.team_callers == PathTree::kRoot && thread.number != 0;
        if (in_team && !orphan)
          team_callers_[leaf.team_function][leaf.team_callers] += sample.weight;
        SampleCost& cost = (orphan ? orphans_ : costs_)[{index, leaf.stack}];
        cost.samples += sample.count;
        cost.time += sample.weight;
        if (has_timed_code_ && !chunk_.summed && regions.covers(sample.time)) {
          cost.in_regions += sample.weight;
        }
        for (const auto& [counter, amounts] : columns) {
          cost.counters.amounts[counter].count += (*amounts)[row];
          cost.counters.amounts[counter].measured += sample.weight;
        }
      }
    }
  }

  std::vector<SampledStack> finish() {
    for (auto& [key, cost] : orphans_) adopt(key, cost);
    std::vector<SampledStack> result;
    result.reserve(costs_.size());
    for (const auto& [key, cost] : costs_) {
      result.push_back({key.first, stacks_.lines_of(key.second), cost});
    }
    return result;
  }

 private:
  using Key = std::pair<std::uint32_t, StackId>;

  std::vector<std::pair<std::size_t, const std::vector<std::uint64_t>*>> counter_columns() const {
    std::vector<std::pair<std::size_t, const std::vector<std::uint64_t>*>> columns;
    for (std::size_t index = 0; index < kCounterCount; ++index) {
      if (types_[index] == nullptr) continue;
      const auto column =
          std::ranges::find(chunk_.counters, types_[index]->id, &SampleChunk::Counter::type);
      if (column != chunk_.counters.end()) columns.emplace_back(index, &column->amounts);
    }
    return columns;
  }

  void adopt(Key key, SampleCost cost) {
    const std::vector<CodeId> lines = stacks_.lines_of(key.second);
    const std::map<StackId, Nanos>& callers = team_callers_[code_[lines.front()].function];
    Nanos left = 0;
    for (const auto& [stack, time] : callers) left += time;
    if (left == 0) costs_[key] += cost;
    for (const auto& [caller, time] : callers) {
      if (time == 0) continue;
      StackId stack = caller;
      for (const CodeId line : lines) stack = stacks_.call(stack, line);
      costs_[{key.first, stack}] +=
          split_off(cost, static_cast<double>(time) / static_cast<double>(left));
      left -= time;
    }
  }

  const Run& run_;
  const CodeTable& code_;
  Span window_;
  CounterTypes types_;
  bool has_timed_code_;
  ChunkReader reader_{run_};
  SampleChunk chunk_;
  Stacks stacks_{code_};
  std::map<Key, SampleCost> costs_, orphans_;
  std::map<CodeId, std::map<StackId, Nanos>> team_callers_;
};

}  // namespace

SampleCost& SampleCost::operator+=(const SampleCost& other) {
  samples += other.samples;
  time += other.time;
  in_regions += other.in_regions;
  counters += other.counters;
  return *this;
}

std::vector<SampledStack> sample_rank(const Run& run, const CodeTable& code, Rank rank,
                                      Span window) {
  RankSampler sampler(run, code, window);
  const Process& process = run.processes[rank];
  for (std::uint32_t number = 0; number < process.thread_count; ++number) {
    sampler.add_thread(process.first_thread + number);
  }
  return sampler.finish();
}

bool is_timed_code(const Region& region) {
  return region.activity == Activity::compute && region.construct != Construct::body &&
         region.construct != Construct::task;
}

}  // namespace parallax
