#include "analysis/compare/comparison.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "analysis/compare/matching.h"
#include "present/compare_output.h"
#include "present/compare_tables.h"
#include "tests/support/exports.h"
#include "tests/support/simulation.h"

namespace parallax::compare {
namespace {

constexpr Nanos kMillisecond = 1'000'000;
using Program = std::function<void(test::Simulation&)>;

RunDigest digest_of(Rank ranks, const Program& program, const test::Machine& machine = {}) {
  test::Simulation simulation(ranks, machine);
  program(simulation);
  const parallax::Run run = simulation.finish();
  return make_digest(run, choose_window(run, {}));
}

Comparison compared(RunDigest first, RunDigest last, const CompareOptions& options = {}) {
  const compare::Setup before{"a", {std::move(first)}};
  const compare::Setup after{"b", {std::move(last)}};
  return make_comparison({&before, &after}, options);
}

/// Each rank works for `time(rank)` milliseconds before the MPI_Allreduce on `line`.
void phase(test::Simulation& job, std::uint32_t line, const std::function<double(Rank)>& time) {
  for (Rank rank = 0; rank < job.ranks(); ++rank)
    job.work(rank, static_cast<Nanos>(time(rank) * kMillisecond));
  job.allreduce(line);
}

void phase(test::Simulation& job, std::uint32_t line, double time) {
  phase(job, line, [time](Rank) { return time; });
}

const ComparedCause& cause(const Comparison& comparison, LossKind kind) {
  return comparison.causes.at(std::ranges::find(comparison.causes, kind, &ComparedCause::kind) -
                              comparison.causes.begin());
}

const ComparedRegion& region_at(const Comparison& comparison, std::uint32_t line) {
  const auto found = std::ranges::find(
      comparison.regions, line, [](const ComparedRegion& each) { return each.location.line; });
  return comparison.regions.at(found - comparison.regions.begin());
}

TEST(Compare, AnExcerptIsSetOnlyAgainstItsLike) {
  test::Simulation job(2);
  for (int step = 0; step < 10; ++step) phase(job, 10, 10);
  const parallax::Run run = job.finish();
  const RunDigest whole = make_digest(run, choose_window(run, {}));
  for (const Nanos begin : {Nanos{0}, 20 * kMillisecond}) {
    const test::Exported file({run, {begin, 50 * kMillisecond}}, "parallax", "part.plx");
    const parallax::Run copy = file.open();
    const RunDigest part = make_digest(copy, choose_window(copy, {}));
    EXPECT_FALSE(compared(whole, part).comparability.whole);
    EXPECT_TRUE(compared(part, part).comparability.whole);
  }
}

TEST(Compare, EachCauseGetsItsSizeAndItsRegion) {
  const Program program = [](test::Simulation& job) {
    const double share = 1.0 / job.ranks();
    for (int step = 0; step < 10; ++step) {
      phase(job, 10, 100 * share);
      phase(job, 20, [&](Rank rank) { return 40 * share * share * (2 * rank + 1); });
      phase(job, 30, 3);
      phase(job, 40, [](Rank rank) { return rank == 0 ? 8 : 0; });
    }
  };
  const Comparison result = compared(digest_of(1, program), digest_of(4, program));
  EXPECT_EQ(result.scaling.scaling, Scaling::strong);
  for (const auto& [kind, lost, line] : {std::tuple(LossKind::load_imbalance, 0.075, 20U),
                                         {LossKind::computation_growth, 0.0225, 30U},
                                         {LossKind::serial_section, 0.06, 40U}}) {
    EXPECT_NEAR(cause(result, kind).lost, lost, 1e-3);
    EXPECT_EQ(cause(result, kind).culprits.front().location.line, line);
    EXPECT_FALSE(region_at(result, line).innocent);
  }
  EXPECT_TRUE(region_at(result, 10).innocent);
  EXPECT_NE(cause(result, LossKind::computation_growth).evidence.find("cannot be told"),
            std::string::npos);
}

TEST(Compare, CausesAlwaysAddUpToTheWhole) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    const Program program = [&](test::Simulation& job) {
      for (int step = 0; step < 12; ++step) {
        const auto from = static_cast<Rank>(random() % job.ranks());
        phase(job, 10 + random() % 4, [&](Rank) { return random() % 9; });
        if (from == 0) continue;
        job.work(from, random() % 5 * kMillisecond);
        job.send(from, 0, 20, 1 << random() % 20);
        job.receive(from, 0, 21);
      }
    };
    const test::Machine machine{50'000, 2};
    const RunDigest first = digest_of(1 + seed % 3, program, machine);
    const RunDigest last = digest_of(3 + seed % 4, program, machine);
    for (const Scaling scaling : {Scaling::strong, Scaling::weak}) {
      const Comparison result = compared(first, last, {scaling});
      double sum = 0;
      for (const ComparedCause& each : result.causes) sum += each.lost;
      const double share =
          scaling == Scaling::weak ? 1 : ratio(first.setting.threads, last.setting.threads);
      EXPECT_NEAR(sum, last.elapsed - share * first.elapsed, 1e-7) << seed;
    }
  }
}

TEST(Compare, WeakScalingIsDetectedAndCanBeOverridden) {
  const Program program = [](test::Simulation& job) { phase(job, 10, 100 + job.ranks()); };
  const Comparison weak = compared(digest_of(1, program), digest_of(4, program));
  EXPECT_EQ(weak.scaling.scaling, Scaling::weak);
  EXPECT_NEAR(*weak.columns[1].efficiency.computation, 101.0 / 104, 1e-4);
  EXPECT_NEAR(*weak.lost, 0.003, 1e-5);
  const Comparison strong =
      compared(digest_of(1, program), digest_of(4, program), {Scaling::strong});
  EXPECT_NEAR(*strong.columns[1].efficiency.computation, 101.0 / 416, 1e-4);
}

TEST(Compare, MostlyRepeatedWorkIsNotWeakScaling) {
  const Program program = [](test::Simulation& job) {
    phase(job, 10, 85);
    phase(job, 20, 15.0 / job.ranks());
  };
  EXPECT_EQ(compared(digest_of(1, program), digest_of(2, program)).scaling.scaling,
            Scaling::strong);
}

TEST(Compare, RegionsAreFollowedThroughARebuild) {
  const auto version = [](std::array<std::uint32_t, 3> lines, double middle) {
    return digest_of(2, [=](test::Simulation& job) {
      for (int step = 0; step < 5; ++step) {
        phase(job, lines[0], 10);
        phase(job, lines[1], middle);
        phase(job, lines[2], 30);
      }
    });
  };
  const Comparison result = compared(version({10, 20, 30}, 20), version({20, 30, 47}, 4));
  EXPECT_EQ(result.scaling.scaling, Scaling::change);
  EXPECT_EQ(result.regions.front().location.line, 30U);
  EXPECT_NEAR(result.regions.front().lost.sum(), -0.08, 1e-5);
  EXPECT_TRUE(region_at(result, 47).innocent);
}

TEST(Compare, CodeThatAnExtraCallCutsInTwoIsStillOneRegion) {
  const Program program = [](test::Simulation& job) {
    for (int step = 0; step < 5; ++step) {
      phase(job, 10, 40.0 / job.ranks());
      if (job.ranks() > 1) phase(job, 15, 20);
      phase(job, 20, job.ranks() > 1 ? 10 : 60);
    }
  };
  const Comparison result = compared(digest_of(1, program), digest_of(2, program));
  for (const ComparedRegion& region : result.regions) EXPECT_NEAR(region.lost.sum(), 0, 1e-5);
}

TEST(Compare, RepeatsCallASmallDifferenceNoise) {
  const auto repeats = [](const std::vector<double>& times) {
    std::vector<RunDigest> runs;
    runs.reserve(times.size());
    for (const double time : times)
      runs.push_back(digest_of(1, [time](test::Simulation& job) { phase(job, 10, time); }));
    return group_repeats(runs).front();
  };
  const compare::Setup base = repeats({100, 104, 96});
  const compare::Setup similar = repeats({103, 99, 107});
  const compare::Setup slower = repeats({150, 154, 146});
  EXPECT_TRUE(make_comparison({&base, &similar}).within_noise());
  EXPECT_TRUE(make_comparison({&base, &similar}).causes.front().within_noise());
  EXPECT_FALSE(make_comparison({&base, &slower}).within_noise());
}

TEST(Compare, SamplesClearASuspectOnlyOfTheTimeThatTheySee) {
  const auto run = [](double time, double solving) {
    RunDigest digest = digest_of(1, [time](test::Simulation& job) { phase(job, 10, 1000 * time); });
    digest.sampled = true;
    digest.functions = {{{Work(0.5), 0.5, 0.5}, {"save"}},
                        {{Work(solving), solving, solving}, {"solve"}}};
    return digest;
  };
  const CompareOptions options{.suspects = {"SAVE", "s*lve"}};
  const Comparison working = compared(run(1, 0.5), run(2, 1.5), options);
  EXPECT_TRUE(working.suspects[0].answer.starts_with("No."));
  EXPECT_NEAR(*working.suspects[1].share, 1, 1e-4);
  const Comparison sleeping = compared(run(1, 0.5), run(2, 0.5), options);
  EXPECT_NEAR(sleeping.unsampled, 1, 1e-4);
  EXPECT_TRUE(sleeping.suspects[0].answer.starts_with("Not while it runs."));
}

TEST(Compare, ALargerProblemIsNoLossAndItsRunsWarnOnce) {
  const auto of_size = [](int size) {
    RunDigest digest = digest_of(2, [size](test::Simulation& job) { phase(job, 10, size); });
    digest.setting.parameters = {{"n", std::to_string(size)}};
    digest.warnings = {{"Recording took " + std::to_string(size) + "% of the time.", true}};
    return digest;
  };
  const Comparison result = compared(of_size(10), of_size(40));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "4 times as long", result.verdict);
  EXPECT_EQ(result.comparability.warnings.size(), 1U);
  const std::string text = compare_text({&result, 1}, Style(), true);
  for (const char* word : {"lost", "Try:", "Speed-up"})
    EXPECT_PRED_FORMAT2(testing::IsNotSubstring, word, text);
  std::set<std::string> factors;
  for (const FactorRow& row : shown_factors(result)) factors.insert(row.key);
  EXPECT_TRUE(factors.contains("parallel") && factors.contains("load_balance"));
  for (const char* key : {"global", "computation", "mpi"})
    EXPECT_FALSE(factors.contains(key)) << key;
}

TEST(Compare, AGridWithAGapIsJudgedOnOneSize) {
  const auto point = [](Rank ranks, const char* size) {
    RunDigest digest;
    digest.setting = {
        .ranks = ranks, .threads = static_cast<std::size_t>(ranks), .parameters = {{"n", size}}};
    return compare::Setup{size, {digest}};
  };
  for (const compare::Setup& between : {point(1, "400"), point(2, "100")}) {
    const std::vector<std::vector<compare::Setup>> named{
        {point(1, "100"), between, point(2, "400")}};
    const Series series = split_series(named).at(0);
    EXPECT_EQ(series.front()->path, between.path);
    EXPECT_EQ(series.back()->path, between.path);
    EXPECT_LT(series.front()->setting().threads, series.back()->setting().threads);
  }
}

TEST(Compare, APartialRunGetsNoSpeedUp) {
  const Program program = [](test::Simulation& job) { phase(job, 10, 100); };
  RunDigest cut = digest_of(2, program);
  cut.why_partial = "it was cut";
  const Comparison result = compared(digest_of(1, program), cut);
  EXPECT_FALSE(result.columns[1].speedup);
  EXPECT_TRUE(result.causes.empty());
  EXPECT_NE(compare_text({&result, 1}, {}, false).find("b is partial"), std::string::npos);
}

TEST(AlignLines, FollowsEditsAndSkippedCalls) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::vector<std::int64_t> before, after;
    std::vector<std::optional<std::size_t>> expected;
    // One edit above all, and one call that the new version lacks. No two gaps are equal.
    const std::int64_t shift = random() % 40;
    const std::size_t dropped = random() % 8;
    for (std::size_t index = 0; index < 6; ++index) {
      before.push_back((50 << index) + random() % 5);
      if (index == dropped) continue;
      after.push_back(before.back() + shift);
      expected.emplace_back(index);
    }
    EXPECT_EQ(align_lines(before, after), expected) << seed;
  }
}

}  // namespace
}  // namespace parallax::compare
