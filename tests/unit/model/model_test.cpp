#include "model/model.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "model/input/runs.h"
#include "tests/support/simulation.h"

namespace parallax::model {
namespace {

using Time = std::function<double(double n, double p)>;

Study timed(const std::vector<double>& sizes, const std::vector<double>& processes,
            const Time& time, int repeats = 1) {
  Study study{{"n", "p"}, 0, 1};
  for (const double n : sizes) {
    for (const double p : processes) {
      study.points.push_back({n, p});
      study.whole.emplace_back();
      for (int repeat = 0; repeat < repeats; ++repeat) study.whole.back().push_back(time(n, p));
    }
  }
  return study;
}

std::string limit_of(const Study& study, const Request& request = {}) {
  const std::optional<Limit> limit = make_model(study, request).verdict.limit;
  return limit ? name_of(*limit) : "unknown";
}

Time guide(double work, double volume, double messages) {
  return [=](double n, double p) {
    return work * n * n * n / p + volume * n * n / std::sqrt(p) + messages * n;
  };
}

TEST(Halving, NamesTheLimitFromTwoTimings) {
  const auto limit = [](double ratio, double p = 4, const Orders& orders = {}) {
    return limit_of(timed({500, 1000}, {p}, [=](double n, double) { return n == 500 ? 1 : ratio; }),
                    {orders});
  };
  for (const auto& [ratio, name] : {std::pair(20.0, "memory"),
                                    {12, "memory"},
                                    {9, "computation"},
                                    {7, "computation"},
                                    {5.5, "unknown"},
                                    {4.4, "bandwidth"},
                                    {3.6, "bandwidth"},
                                    {2.9, "unknown"},
                                    {2, "latency"},
                                    {1, "unknown"}})
    EXPECT_EQ(limit(ratio), name) << ratio;
  EXPECT_EQ(limit(4, 4, parse_orders("2")), "computation");
  EXPECT_EQ(limit(8, 1), "computation");
  EXPECT_EQ(limit(4, 1), "unknown");

  const Model two =
      make_model(timed({500, 1000}, {4}, guide(1e-9, 0, 0)), {.points = {{4000, 4}, {100, 4}}});
  EXPECT_EQ(two.predictions[0].limit, Limit::computation);
  EXPECT_FALSE(two.predictions[1].limit);
}

TEST(Limit, IsUnknownWhereTheDataCannotTell) {
  const Time cubic = guide(1e-9, 0, 0);
  EXPECT_EQ(limit_of(timed({1000, 1020}, {4}, cubic)), "unknown");
  EXPECT_EQ(limit_of(timed({100}, {1, 2, 4, 8, 16}, [](double, double p) { return 1 + 1 / p; })),
            "unknown");
  EXPECT_EQ(
      limit_of(timed({100, 200, 400}, {4, 8, 16}, [](double n, double p) { return n * n / p; })),
      "unknown");
  EXPECT_EQ(limit_of(timed({100, 200, 400}, {4}, [](double n, double) { return std::pow(n, 4); })),
            "unknown");

  const Model one = make_model(timed({1000}, {4}, cubic), {.points = {{2000, 4}}});
  EXPECT_FALSE(one.verdict.limit);
  EXPECT_FALSE(one.predictions[0].time);
  EXPECT_EQ(one.next_runs.front().point, (Point{500, 4}));
}

TEST(Limit, IsMemoryPastACliff) {
  const Time paging = [](double n, double p) { return n * n * n / p * (n > 500 ? 6 : 1); };
  EXPECT_EQ(limit_of(timed({100, 200, 400, 800}, {4}, paging)), "memory");
  EXPECT_EQ(limit_of(timed({100, 200, 400, 800, 1600}, {4}, paging)), "memory");
  const Model model = make_model(timed({200, 400, 800}, {4}, paging), {.points = {{1600, 4}}});
  EXPECT_NEAR(model.predictions[0].time->value, paging(1600, 4), 1);
}

TEST(Limit, IsHardlyEverWrongOnNoisyTimings) {
  std::mt19937 random(1);
  std::normal_distribution noise(1.0, 0.05);
  std::uniform_real_distribution exponent(-3.0, 0.0);
  int right = 0, wrong = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const TermTimes at_top{std::pow(10, exponent(random)), std::pow(10, exponent(random)),
                           std::pow(10, exponent(random))};
    const Time law = guide(*at_top[0] * 16 / 512, *at_top[1] * 4 / 64, *at_top[2] / 8);
    const std::string limit = limit_of(timed(
        {1, 2, 4, 8}, {16}, [&](double n, double p) { return law(n, p) * noise(random); }, 3));
    right += limit == name_of(*leader_of(at_top));
    wrong += limit != name_of(*leader_of(at_top)) && limit != "unknown";
  }
  EXPECT_GE(right, 75);
  EXPECT_LE(wrong, 2);
}

TEST(Terms, AreThoseOfTheGuidesModel) {
  const Time law = guide(1e-10, 1e-7, 2e-5);
  machine::Machine machine;
  machine.dgemm.all = machine.fma.all = machine::Figure{1e11};
  const Model model = make_model(timed({100, 200, 400, 800, 1600}, {1, 4, 16}, law),
                                 {.points = {{32000, 64}}, .flops = 2.0 / 3, .machine = &machine});
  EXPECT_EQ(law_text(model.whole.law, {"n", "p"}),
            "1e-10 * n^3 / p + 1e-07 * n^2 / sqrt(p) + 2e-05 * n");
  EXPECT_EQ(model.verdict.limit, Limit::bandwidth);
  EXPECT_EQ(model.predictions[0].limit, Limit::computation);
  EXPECT_NEAR(model.predictions[0].time->value, law(32000, 64), 1e-6);
  EXPECT_NEAR(model.terms->crossings.at(0).point[0], 800, 20);
  EXPECT_NEAR(model.terms->crossings.at(1).point[0], 4000, 100);
  EXPECT_NEAR(*model.flop_rate->share_of_dgemm,
              2.0 / 3 * std::pow(1600, 3) / 16 / law(1600, 16) / 1e11, 1e-9);
  EXPECT_NE(model.flop_rate->advice.find("BLAS"), std::string::npos);
}

TEST(Laws, FindTheLeadingTermAndHoldTheirIntervals) {
  std::mt19937 random(2);
  std::normal_distribution noise(1.0, 0.05);
  const std::vector<Factor> factors{Factor::of(1),   Factor::of(2),    Factor::of(3),
                                    Factor::of(0.5), Factor::of(1, 1), Factor::of(0, 1),
                                    Factor::of(1.5)};
  int right = 0, held = 0;
  constexpr int kTrials = 140;
  for (int trial = 0; trial < kTrials; ++trial) {
    const Factor factor = factors[trial % factors.size()];
    const Time time = [&](double, double p) { return (factor(p) + factor(4) / 2) * noise(random); };
    const Model model =
        make_model(timed({1}, {4, 8, 16, 32, 64, 128}, time, 5), {.points = {{1, 512}}});
    right += model.whole.leading->shape[1] == factor;
    const double next = time(1, 512);
    held += model.predictions[0].time->low <= next && next <= model.predictions[0].time->high;
  }
  EXPECT_GE(right, 0.9 * kTrials);
  EXPECT_GE(held, 0.92 * kTrials);
}

TEST(Laws, OfWeakScalingPredictOnlyWeakScaling) {
  Study study{{"n", "p"}, 0, 1};
  for (const double p : {1, 2, 4, 8, 16}) {
    study.points.push_back({1000 * p, p});
    study.whole.push_back({10 + std::log2(p) / 4});
  }
  const Model model = make_model(study, {.points = {{64000, 64}, {64000, 16}}});
  EXPECT_NEAR(model.predictions[0].time->value, 11.5, 0.01);
  EXPECT_FALSE(model.predictions[1].time);
}

TEST(Outlook, FindsWhereMoreProcessesStopPaying) {
  const Model model = make_model(
      timed({1}, {1, 2, 4, 8, 16, 32}, [](double, double p) { return 100 / p + p / 100; }), {});
  EXPECT_NEAR(model.worth->point[1], 100, 2);
  EXPECT_NEAR(*model.worth->fastest, 100, 2);
}

TEST(Outlook, NamesTheSmallRegionThatWillDominate) {
  const std::vector<double> processes{2, 4, 8, 16, 32};
  Study study = timed({1}, processes, [](double, double) { return 1; });
  study.regions = {
      {"solve", {}, timed({1}, processes, [](double, double p) { return 100 / p; }).whole},
      {"gather", {}, timed({1}, processes, [](double, double p) { return p / 100; }).whole}};
  derive_whole(study, {0, 1});
  const Model model = make_model(study, {});
  EXPECT_EQ(model.study.regions[model.regions[*model.dominant].region].name, "gather");
}

/// Two ranks that do n^3 work and exchange n messages of `width` * n bytes.
Model model_of_runs(const std::vector<int>& sizes, std::uint64_t width, const Request& request = {},
                    const format::Unrecorded& lacks = {}) {
  std::vector<compare::Setup> setups;
  for (const int n : sizes) {
    test::Simulation simulation(2, {20'000, 1});
    for (int step = 0; step < n; ++step) {
      for (const Rank rank : {0, 1}) {
        simulation.work(rank, 10 * n * n);
        simulation.send(rank, 1 - rank, 10, width * n);
      }
      for (const Rank rank : {0, 1}) simulation.receive(1 - rank, rank, 11);
    }
    Run run = simulation.finish();
    run.unrecorded = lacks;
    run.recording.parameters = {{"n", std::to_string(n)}};
    setups.push_back({run.path, {compare::make_digest(run, choose_window(run, {}), false)}});
  }
  compare::Series series;
  for (const compare::Setup& setup : setups) series.push_back(&setup);
  return make_model(study_of_runs(series, {}), request);
}

TEST(Runs, ShowTheirOwnAmountsAndPrices) {
  EXPECT_EQ(model_of_runs({4, 8, 16}, 8).verdict.limit, Limit::latency);
  EXPECT_EQ(model_of_runs({16, 32, 64}, 8000).verdict.limit, Limit::bandwidth);

  machine::Machine machine;
  machine.network.pingpong.points = {{8, {0.01, 0.01, 0.01, 0.01}}, {1'000'000, {1, 1, 1, 1}}};
  const Model model = model_of_runs({8, 16, 32, 64, 128}, 200, {.machine = &machine});
  EXPECT_EQ(model.verdict.limit, Limit::computation);
  EXPECT_EQ(law_text(*model.amounts->bytes, {"n"}), "200 * n^2");
  EXPECT_EQ(law_text(*model.amounts->messages, {"n"}), "1 * n");
  EXPECT_NEAR(*model.terms->per_message, 20e-6, 1e-6);
  EXPECT_NEAR(*model.terms->per_byte, 1e-9, 5e-11);
  EXPECT_NEAR(*model.on_machine->measured.back()[2], 1.28, 1e-9);
  machine.network.pingpong.points.pop_back();
  EXPECT_FALSE(model_of_runs({8}, 200, {.machine = &machine}).on_machine);
}

TEST(Runs, WithoutWaitsDoNotPassAllOfMpiForLatency) {
  const format::Unrecorded lacks{.sends = true, .partners = true};
  const Model one = model_of_runs({32}, 8000, {}, lacks);
  EXPECT_FALSE(one.verdict.limit) << one.verdict.reason;
  EXPECT_FALSE(one.terms);
  EXPECT_FALSE(one.amounts->bytes);
  EXPECT_EQ(model_of_runs({16, 32}, 8000, {}, lacks).verdict.limit, Limit::bandwidth);
  EXPECT_EQ(model_of_runs({128}, 8, {}, lacks).verdict.limit, Limit::computation);
}

/// Runs on two ranks, as pdgesv's: the computing has all three orders, and the first message is
/// slow.
RunFacts solver_facts(double n) {
  RunFacts facts{.messages = 40 * n, .bytes = 80 * n * n, .ranks = 2};
  facts.useful = facts.computing = 7e-10 * n * n * n + 1.3e-7 * n * n + 2.5e-5 * n;
  facts.transfer = 1.5e-3 + 1e-6 * facts.messages + 5e-10 * facts.bytes;
  facts.elapsed = facts.computing + facts.transfer;
  facts.disk_faults = 0;
  return facts;
}

Study recorded(const std::vector<double>& sizes, const std::function<RunFacts(double)>& facts) {
  Study study{{"n", "p"}, 0, 1};
  for (const double n : sizes) {
    study.points.push_back({n, 2});
    study.whole.push_back({study.facts.emplace_back(facts(n)).elapsed});
  }
  study.jitter = 0.03 / study.facts.back().elapsed;
  return study;
}

TEST(Runs, PredictTwiceTheSizeBeforeTheCubicTermLeads) {
  std::mt19937 random(3);
  std::normal_distribution noise(1.0, 0.02);
  const auto noisy = [&](double n) {
    RunFacts facts = solver_facts(n);
    facts.computing *= noise(random);
    facts.transfer *= noise(random);
    facts.elapsed = facts.computing + facts.transfer;
    return facts;
  };
  const double truth = solver_facts(512).elapsed;
  int near = 0;
  for (int trial = 0; trial < 20; ++trial) {
    const Model model = make_model(recorded({32, 64, 128, 256}, noisy), {.points = {{512, 2}}});
    const auto [value, low, high] = *model.predictions[0].time;
    near += std::abs(value / truth - 1) < 0.15;
    EXPECT_TRUE(low < truth && truth < high) << low << " to " << high;
  }
  EXPECT_GE(near, 18);
}

TEST(Runs, AreNotForcedIntoCubicWork) {
  const auto square = [](double n) {
    RunFacts facts = solver_facts(n);
    facts.computing = 1e-6 * n * n;
    facts.elapsed = facts.computing + facts.transfer;
    return facts;
  };
  const Model model =
      make_model(recorded({128, 256, 512, 1024, 2048}, square), {.points = {{8192, 2}}});
  EXPECT_NEAR(model.predictions[0].time->value / square(8192).elapsed, 1, 0.1);
}

TEST(Runs, CrossWhereTheirMeasuredTermsDo) {
  const Model model = make_model(recorded({16, 32, 64, 128, 256, 512}, solver_facts), {});
  ASSERT_EQ(model.terms->crossings.size(), 1);
  const Crossing& crossing = model.terms->crossings[0];
  EXPECT_EQ(crossing.below, Limit::latency);
  EXPECT_EQ(crossing.above, Limit::computation);
  for (std::size_t point = 0; point < model.study.points.size(); ++point) {
    EXPECT_EQ(leader_of(model.terms->measured[point]),
              model.study.points[point][0] < crossing.point[0] ? crossing.below : crossing.above);
  }
}

TEST(Runs, RefuteAMixtureThatLooksLikeBandwidth) {
  const Model model = make_model(recorded({200, 400}, solver_facts), {});
  EXPECT_EQ(model.verdict.limit, Limit::computation);
  EXPECT_EQ(model.halving->verdict.limit, Limit::bandwidth);
  EXPECT_EQ(model.halving->confirmed, false);
  EXPECT_TRUE(model.halving->check.ends_with("this is such a mixture.")) << model.halving->check;
}

TEST(Runs, HaveNoLargeRegionThatOutgrowsTheWhole) {
  Study study = recorded({128, 256, 512, 1024}, solver_facts);
  // Work moves into it from elsewhere.
  study.regions = {{"update", {}, {{0.0004}, {0.003}, {0.035}, {0.55}}}};
  const Model model = make_model(study, {.points = {{4096, 2}}});
  EXPECT_LT(model.regions[0].at_scale->value, model.predictions[0].time->value);
}

TEST(Runs, AreBoundByMemoryIfPagingExplainsTheirGrowth) {
  const auto model = [](double paging) {
    return make_model(recorded({1000, 2000},
                               [=](double n) {
                                 const double time = n == 1000 ? 1 : 12;
                                 RunFacts facts{.elapsed = time, .computing = time, .useful = time};
                                 facts.memory = n == 1000 ? 0 : paging * time;
                                 facts.disk_faults = facts.memory / 1e-4;
                                 return facts;
                               }),
                      {});
  };
  for (const double paging : {0.18, 0.7}) {
    EXPECT_EQ(model(paging).verdict.limit, Limit::memory);
    EXPECT_EQ(model(paging).halving->confirmed, true);
    EXPECT_EQ(model(paging).next_runs.front().point, (Point{500, 2}));
  }
  for (const double paging : {0.0, 0.03}) {
    EXPECT_FALSE(model(paging).verdict.limit);
    EXPECT_EQ(model(paging).halving->confirmed, false);
  }
}

}  // namespace
}  // namespace parallax::model
