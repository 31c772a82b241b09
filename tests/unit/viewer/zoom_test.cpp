#include <gtest/gtest.h>

#include <random>

#include "analysis/profile.h"
#include "store/open.h"
#include "store/zoom/message_index.h"
#include "tests/support/random_run.h"

namespace parallax::zoom {
namespace {

using Times = std::map<std::pair<Key, std::size_t>, Nanos>;

Times times_of(const Grid& grid) {
  Times times;
  for (std::size_t slot = 0; slot < grid.keys().size(); ++slot) {
    for (std::size_t bin = 0; bin < grid.bins().count; ++bin) {
      if (grid.times(slot)[bin] != 0) times[{grid.keys()[slot], bin}] = grid.times(slot)[bin];
    }
  }
  return times;
}

/// Every step against every bin.
void scan(const std::vector<Step>& steps, Bins bins, Times& times) {
  for (const Step& step : steps) {
    const auto before = [&](Nanos moment) {
      const Nanos passed = std::clamp<Nanos>(moment - step.time, 0, step.length);
      return passed == 0 ? 0 : passed * (step.length - step.absent) / step.length;
    };
    if (step.span().overlap(bins.span()) == 0) continue;
    for (std::size_t bin = 0; bin < bins.count; ++bin) {
      const Nanos time = before(bins.edge(bin + 1)) - before(bins.edge(bin));
      if (time != 0) times[{static_cast<Key>(step.key), bin}] += time;
    }
  }
}

std::vector<Step> plain_steps(const Run& run, const Thread& thread) {
  std::vector<Step> steps;
  std::vector<Key> open{kOutsideKey};
  Nanos time = thread.life.begin;
  CallChunk chunk;
  for (const ChunkRef& ref : thread.calls) {
    ChunkReader(run).read(thread, ref, chunk);
    auto polls = chunk.polls.begin();
    for (std::size_t row = 0; row < chunk.rows(); ++row) {
      const Op& op = chunk.ops[chunk.op[row]];
      const Nanos begin = chunk.begin[row], length = chunk.end[row] - begin;
      steps.push_back({time, begin - time, open.back()});
      time = chunk.end[row];
      if (op.form == Form::call) steps.push_back({begin, length, key_of(op.region)});
      if (op.form == Form::enter) open.push_back(key_of(op.region));
      if (op.form == Form::leave) open.pop_back();
      if (op.form != Form::polls) continue;
      steps.push_back({begin, length, key_of(op.region), length - polls->inside});
      steps.push_back({begin, length, open.back(), polls++->inside});
    }
  }
  steps.push_back({time, thread.life.end - time, open.back()});
  return steps;
}

/// From single nanoseconds to one bin for the whole span, and reaching beyond its ends.
Bins random_bins(std::mt19937_64& random, Span span) {
  const int shift = static_cast<int>(random() % (Bins::covering(span, 2).shift + 2));
  const std::size_t count = 1 + random() % 40;
  const Nanos middle = span.begin + static_cast<Nanos>(random() % span.length());
  return {shift, (middle >> shift) - static_cast<std::int64_t>(count / 2), count};
}

void expect_plain_answers(const StepIndex& index, const std::vector<std::vector<Step>>& steps,
                          Span span, std::mt19937_64& random) {
  for (int query = 0; query < 60; ++query) {
    const Bins bins = random_bins(random, span);
    std::vector<std::uint32_t> threads;
    Times expected;
    for (std::uint32_t thread = 0; thread < steps.size(); ++thread) {
      if (random() % 2 == 0) continue;
      threads.push_back(thread);
      scan(steps[thread], bins, expected);
    }
    ASSERT_EQ(times_of(index.times(threads, bins)), expected) << "shift " << bins.shift;
  }
}

TEST(ZoomIndex, TilesOfARunEqualAPlainScan) {
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    SCOPED_TRACE(seed);
    const test::RandomRun made(seed);
    const parallax::Run& run = made.run();
    const test::Scratch scratch;
    index_stretches(
        run, scratch / "index", [](double) {}, 1 + seed % 4);
    const StepIndex index(run, *PieceFile::open(scratch / "index"));
    std::vector<std::vector<Step>> steps;
    steps.reserve(run.threads.size());
    for (const Thread& thread : run.threads) steps.push_back(plain_steps(run, thread));
    std::mt19937_64 random(seed);
    expect_plain_answers(index, steps, run.span, random);

    std::map<Key, Nanos> totals = index.totals();
    for (const CallTotal& calls : make_profile(run, {run.span}).functions)
      EXPECT_EQ(totals[key_of(calls.region)], calls.time) << run.regions[calls.region].name;
  }
}

TEST(ZoomIndex, TilesAndSearchesOfStoredStepsEqualAPlainScan) {
  const test::RandomRun made(1);
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const test::Scratch scratch;
    std::vector<std::vector<Step>> steps(2);
    StepWriter writer(scratch / "index", steps.size(), 1);
    Nanos end = 0;
    for (std::uint32_t thread = 0; thread < steps.size(); ++thread) {
      // Dense phases and sparse ones, so that neighbouring pieces have unlike bins.
      for (Nanos time = 0, pace = 1; steps[thread].size() < 5000; end = std::max(end, time)) {
        if (random() % 150 == 0) pace = Nanos{1} << random() % 14;
        const auto length = static_cast<Nanos>(1 + random() % pace);
        const auto absent = static_cast<Nanos>(random() % 8 == 0 ? random() % length : 0);
        steps[thread].push_back({time, length, std::countr_zero(random()), absent});
        time += length + static_cast<Nanos>(random() % pace);
      }
      // The critical path is written backwards.
      for (std::size_t step = 0; step < steps[thread].size(); ++step)
        writer.add(thread, steps[thread][thread == 0 ? step : steps[thread].size() - 1 - step]);
    }
    const StepIndex index(made.run(), writer.finish());
    expect_plain_answers(index, steps, {0, end}, random);

    for (Key key = 0; key < 14; ++key) {
      const auto time = static_cast<Nanos>(random() % end);
      Nanos last = -1, next = -1;
      for (const Step& step : steps[0]) {
        if (step.key == key && step.time < time) last = step.time;
        if (step.key == key && step.time > time && next < 0) next = step.time;
      }
      const auto wanted = [key](Key each) { return each == key; };
      EXPECT_EQ(index.find(0, time, true, wanted).value_or(Step{-1}).time, last);
      EXPECT_EQ(index.find(0, time, false, wanted).value_or(Step{-1}).time, next);
    }
  }
}

TEST(ZoomIndex, AHoleIsNotShownAsWork) {
  const test::Scratch scratch;
  {
    RunWriter writer(scratch / "run", {.source = "Parallax"});
    ThreadWriter& thread = writer.add_thread({.process = writer.add_process({})});
    const RegionId send = writer.region({"MPI_Send", Activity::mpi});
    thread.call(send, kUnknownSite, {10, 20});
    thread.skip({20, 70});
    thread.call(send, kUnknownSite, {80, 85});
    thread.end(100);
    writer.finish();
  }
  const parallax::Run run = store::open(scratch / "run");
  std::map<Key, Nanos> totals =
      StepIndex(run, index_stretches(run, scratch / "index", [](double) {})).totals();
  EXPECT_EQ(totals[kNotRecordedKey], 50);
  EXPECT_EQ(totals[kOutsideKey], 35);
}

TEST(ZoomIndex, AFileThatIsCutShortIsNoIndex) {
  const test::RandomRun made(1);
  const test::Scratch scratch;
  index_stretches(made.run(), scratch / "index", [](double) {});
  ASSERT_TRUE(PieceFile::open(scratch / "index"));
  resize_file(scratch / "index", file_size(scratch / "index") - 1);
  EXPECT_FALSE(PieceFile::open(scratch / "index"));
}

TEST(MessageIndex, GivesAllOfASparseSpanAndAnEvenSampleOfADenseOne) {
  constexpr Nanos kMessages = 100'000;
  const test::Scratch scratch;
  MessageWriter writer(scratch / "index", 2);
  for (Nanos number = 0; number < kMessages; ++number) {
    const Span call{10 * number, 10 * number + 5};
    writer.add({.send = {0, 0, call, call}, .receive = {1, 1, call, call}});
  }
  const MessageIndex index(writer.finish());
  std::uint64_t seen = 0;
  const auto count = [&](std::uint32_t, const Message&) { ++seen; };
  EXPECT_EQ(index.for_each({0, 2}, {5003, 6003}, 1000, count), 1);
  EXPECT_EQ(std::exchange(seen, 0), 101);
  const std::uint64_t one_in = index.for_each({0, 2}, {0, 10 * kMessages}, 2000, count);
  EXPECT_LE(seen, 2000);
  EXPECT_NEAR(seen * one_in, kMessages, 0.1 * kMessages);
}

}  // namespace
}  // namespace parallax::zoom
