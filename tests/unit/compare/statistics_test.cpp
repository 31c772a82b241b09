#include <gtest/gtest.h>

#include <random>

#include "analysis/compare/check.h"

namespace parallax::compare {
namespace {

/// Timings as a shared machine gives them: a steady jitter, and now and then a far slower run.
std::vector<double> timings(std::mt19937& random, std::size_t count, double typical,
                            double jitter) {
  std::vector<double> times(count);
  for (double& time : times) {
    time = typical * std::lognormal_distribution(0.0, jitter)(random);
    if (random() % 10 == 0) time *= 1 + std::exponential_distribution(3.0)(random);
  }
  return times;
}

double share_of(Outcome outcome, std::size_t repeats, double slowdown, double jitter,
                double limit) {
  constexpr int kTrials = 1000;
  std::mt19937 random(repeats);
  int count = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const std::vector<double> base = timings(random, repeats, 2, jitter);
    const std::vector<double> now = timings(random, repeats, 2 * (1 + slowdown), jitter);
    count += judge(base, now, limit, 0.05).outcome == outcome ? 1 : 0;
  }
  return ratio(count, kTrials);
}

TEST(Statistics, FewValuesGiveStudentsInterval) {
  const std::vector<double> values{9, 10, 11};
  // t(0.975, 2) = 4.3027, and the standard error is 1 / sqrt(3).
  EXPECT_NEAR(estimate(values).interval()->high, 10 + 4.3027 / std::sqrt(3), 1e-3);
  EXPECT_FALSE(estimate(std::vector{1.0}).interval());
}

TEST(Statistics, OneSlowRunInFiveMovesNothing) {
  EXPECT_DOUBLE_EQ(estimate(std::vector<double>{10, 500, 11, 9, 12}).mean, 11);
}

TEST(Statistics, IntervalsHoldTheTrueRatio) {
  for (const auto& [first, second] : {std::pair(1, 4), {3, 3}, {5, 10}, {20, 20}}) {
    std::mt19937 random(first);
    int held = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      const Estimate before = estimate(timings(random, first, 1, 0.05));
      held += ratio_interval(before, estimate(timings(random, second, 3, 0.05)))->holds(3) ? 1 : 0;
    }
    EXPECT_GE(held, 880 + 50 * (first > 1)) << first;
    EXPECT_LE(held, 990) << first;
  }
}

TEST(Check, AnUnchangedProgramRaisesAtMostOneAlarmInTwenty) {
  for (const std::size_t repeats : {2, 3, 5, 10, 20}) {
    for (const double jitter : {0.01, 0.05, 0.2}) {
      for (const double limit : {0.0, 0.05})
        EXPECT_LE(share_of(Outcome::regressed, repeats, 0, jitter, limit), 0.05) << repeats;
    }
  }
}

TEST(Check, EnoughRepeatsCatchTenPercent) {
  EXPECT_GT(share_of(Outcome::regressed, 10, 0.1, 0.02, 0.05), 0.85);
  EXPECT_GT(share_of(Outcome::regressed, 40, 0.1, 0.05, 0.05), 0.98);
  EXPECT_GT(share_of(Outcome::passed, 40, 0, 0.05, 0.05), 0.9);
}

TEST(Check, TooFewRepeatsSayThatAndSeldomPassASlowdown) {
  EXPECT_GT(share_of(Outcome::too_noisy, 3, 0.1, 0.2, 0.05), 0.85);
  EXPECT_LT(share_of(Outcome::passed, 3, 0.1, 0.2, 0.05), 0.03);
}

TEST(Check, SingleRunsAreJudgedByTheAssumedNoise) {
  const auto outcome = [](double now) {
    return judge(std::vector{1.0}, std::vector{now}, 0.05, 0.05).outcome;
  };
  EXPECT_EQ(outcome(0.5), Outcome::improved);
  EXPECT_EQ(outcome(1.08), Outcome::too_noisy);
  EXPECT_EQ(outcome(1.3), Outcome::regressed);
}

}  // namespace
}  // namespace parallax::compare
