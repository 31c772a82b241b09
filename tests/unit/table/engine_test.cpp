#include <gtest/gtest.h>

#include <random>

#include "analysis/timeline/bursts.h"
#include "table/analysis.h"
#include "table/engine/folds.h"
#include "table/engine/split.h"
#include "table/engine/tally.h"
#include "table/metrics.h"
#include "table/paraver/semantics.h"
#include "tests/support/random_run.h"

namespace parallax::table {
namespace {

constexpr Nanos kEnd = 300;
using Samples = std::vector<double>;

/// Random steps, some of which take no time, in batches of any size.
class RandomSteps final : public Cursor {
 public:
  RandomSteps(std::uint64_t seed, Nanos end, std::span<const double> values, int scales)
      : random_(seed), end_(end), values_(values), scales_(scales) {}
  bool next(Batch& batch) override {
    for (auto count = random_() % 9; count > 0; --count) {
      const Nanos scale = Nanos{1} << random_() % scales_;
      const Nanos end = batch.reached() + static_cast<Nanos>(random_() % 6) * scale;
      batch.add(end, values_[random_() % values_.size()]);
    }
    return batch.reached() < end_;
  }

 private:
  std::mt19937_64 random_;
  Nanos end_;
  std::span<const double> values_;
  int scales_;
};

FunctionPtr random_function(std::uint64_t seed, const Samples& values = {0, 1, 2, 3, 4},
                            int scales = 1) {
  return source([seed, values, scales](const Place& place) {
    return std::make_unique<RandomSteps>(mix(seed, place.thread), place.end, values, scales);
  });
}

/// The value in each nanosecond.
Samples sampled(Evaluator& evaluator, const FunctionPtr& function, std::uint32_t thread) {
  Samples samples;
  evaluator.prepare(function, Level::thread, {0, kEnd});
  evaluator.for_each(function, thread, {0, kEnd},
                     [&](Span span, double value) { samples.resize(span.end, value); });
  return samples;
}

// 70 members are read through a file, and 2 directly.
TEST(Engine, GivesWhatEachInstantGives) {
  for (const Rank ranks : {2, 70}) {
    test::RunBuilder builder(ranks);
    const parallax::Run run = builder.finish(kEnd);
    const test::Scratch scratch;
    for (std::uint64_t seed = 0; seed < 6; ++seed) {
      Evaluator evaluator(run, Objects(run), kEnd, scratch / "");
      const FunctionPtr one = random_function(seed);
      const FunctionPtr other = random_function(seed + 100);
      Samples sums(kEnd);
      Samples most(kEnd);
      std::map<Key, double> cells;
      for (Rank rank = 0; rank < ranks; ++rank) {
        const Samples left = sampled(evaluator, one, rank);
        const Samples right = sampled(evaluator, other, rank);
        for (Nanos time = 0; time < kEnd; ++time) {
          sums[time] += left[time] * right[time];
          most[time] = std::max(most[time], left[time]);
          if (time >= 7 && time < 250)
            cells[{static_cast<double>(rank), left[time], 0}] += right[time];
        }
      }
      const FunctionPtr product = combined(one, other, std::multiplies());
      EXPECT_EQ(sampled(evaluator, folded(product, Level::run, Fold::sum), 1), sums);
      EXPECT_EQ(sampled(evaluator, folded(one, Level::run, Fold::most), 0), most);
      const Question question{
          {{{.level = Level::rank}, {.kind = Keying::Kind::value, .function = one}}},
          {{Statistic::integral, other}},
          nullptr,
          {7, 250}};
      std::map<Key, double> found;
      for (const Cells& group : tally(evaluator, question).groups) {
        group.for_each(1, [&](const Key& key, Sums cell) { found[key] = cell.front(); });
      }
      EXPECT_EQ(found, cells);
    }
  }
}

std::vector<std::pair<Nanos, double>> steps_of(CursorPtr cursor, Nanos end, bool with_instants) {
  std::vector<std::pair<Nanos, double>> steps;
  for (Reader reader(std::move(cursor), end); !reader.done(); reader.advance()) {
    if (!with_instants && reader.begin() == reader.end()) continue;
    steps.emplace_back(reader.end(), is_known(reader.value()) ? reader.value() : -HUGE_VAL);
  }
  return steps;
}

// Each run has several slices. Only a small group keeps the order within an instant.
TEST(Engine, SlicesGiveWhatTheHeapGives) {
  for (const Rank ranks : {3, 40}) {
    const Nanos end = 240'000 / ranks;
    test::RunBuilder builder(ranks);
    const parallax::Run run = builder.finish(end);
    const test::Scratch scratch;
    Evaluator evaluator(run, Objects(run), end, scratch / "");
    const FunctionPtr input = random_function(ranks, {0, 1, -7, 0.1, 1e17, kUnknown});
    const auto last = [](std::span<const double> values, std::size_t changed) {
      return values[changed];
    };
    for (const FunctionPtr& fold :
         {folded(input, Level::run, Fold::mean), folded(input, Level::run, Fold::least),
          folded(input, Level::run, last)}) {
      Workspace workspace;
      std::vector<CursorPtr> members(ranks);
      for (Rank rank = 0; rank < ranks; ++rank)
        members[rank] = evaluator.open(input, rank, workspace);
      const auto expected =
          steps_of(fold->open({run, workspace, 0, 0, end}, std::move(members)), end, ranks == 3);
      evaluator.prepare(fold, Level::run, {0, end});
      EXPECT_TRUE(steps_of(evaluator.open(fold, 0, workspace), end, ranks == 3) == expected)
          << ranks;
    }
  }
}

/// Without the sums of the terms from `terms` on.
std::map<Key, Samples> tallied(Evaluator& evaluator, const Question& question, std::size_t terms) {
  std::map<Key, Samples> cells;
  for (const Cells& group : tally(evaluator, question).groups) {
    group.for_each(question.terms.size(), [&](const Key& key, Sums sums) {
      for (const double sum : sums.first(terms)) {
        cells[key].push_back(is_known(sum) ? sum : -1);
      }
    });
  }
  return cells;
}

// The threads' steps last from no time to several levels of the digest's tree.
TEST(Engine, ADigestGivesWhatThePiecesGive) {
  using enum Statistic;
  using Kind = Keying::Kind;
  constexpr Nanos kLong = 30'000;
  test::RunBuilder builder(40);
  const parallax::Run run = builder.finish(kLong);
  const test::Scratch scratch;
  Evaluator evaluator(run, Objects(run), kLong, scratch / "");
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const FunctionPtr own = random_function(seed, {0, 1, 2, kUnknown}, 12);
    const FunctionPtr other = random_function(seed + 100, {0, 1.5, 7, kUnknown}, 12);
    const FunctionPtr sum =
        folded(random_function(seed + 200, {0, 1, 3}, 5), Level::run, Fold::sum);
    const FunctionPtr shared =
        mapped(sum, [](double value) { return value == 50 ? kUnknown : value; });
    const std::array<Keying, 4> keyings = {
        {{.kind = Kind::value, .function = shared},
         {.kind = Kind::digits, .function = mapped(shared, [](double x) { return 37 * x; })},
         {.kind = Kind::bin, .function = shared, .bins = even_bins(45, 60, 4)},
         {.level = Level::rank}}};
    Question question{.axes = {keyings[seed % 4], {.kind = Kind::value, .function = own}},
                      .window = seed % 4 == 1 ? Span{0, kLong} : Span{9'001, 25'000},
                      .counts_instants = seed % 2 == 0};
    for (const Statistic term : {time, known_time, integral, amount, at_start, step_sum, most}) {
      question.terms.push_back({term, other});
    }
    for (const Statistic term : {known_time, integral, amount, least}) {
      if (seed % 4 < 2 || seed == 7) question.terms.push_back({term, shared});
    }
    if (seed > 2) question.condition = both(mapped(sum, [](double x) { return x < 55; }), other);
    const std::size_t terms = question.terms.size();
    ASSERT_TRUE(split_question(question, evaluator.objects())) << seed;
    const auto found = tallied(evaluator, question, terms);
    question.terms.push_back({pieces});
    ASSERT_FALSE(split_question(question, evaluator.objects()));
    const auto expected = tallied(evaluator, question, terms);
    ASSERT_GT(expected.size(), 5) << seed;
    ASSERT_EQ(found.size(), expected.size()) << seed;
    for (const auto& [key, sums] : expected) {
      for (std::size_t term = 0; term < terms; ++term) {
        ASSERT_NEAR(found.at(key)[term], sums[term], 1e-9 * std::abs(sums[term]))
            << "seed " << seed << ", term " << term;
      }
    }
  }
}

TEST(Engine, AStoredFunctionIsReadFromAnyTime) {
  constexpr Nanos kLong = 100'000;
  test::RunBuilder builder(3);
  const parallax::Run run = builder.finish(kLong);
  const test::Scratch scratch;
  Evaluator evaluator(run, Objects(run), kLong, scratch / "");
  const FunctionPtr sum = folded(random_function(1), Level::run, Fold::sum);
  evaluator.prepare(sum, Level::thread, {0, kLong});
  const auto from = [&](Nanos opened, Nanos kept) {
    std::vector<std::tuple<Nanos, Nanos, double>> found;
    evaluator.for_each(sum, 0, {opened, kLong}, [&](Span span, double value) {
      if (span.end > kept) found.emplace_back(span.begin, span.end, value);
    });
    return found;
  };
  for (const Nanos time : {1, 30'000, 77'777}) EXPECT_TRUE(from(time, time) == from(0, time));
}

TEST(Engine, TooManyStepsForEachThreadAreRefused) {
  constexpr Nanos kLong = 30'000'000;
  test::RunBuilder builder(10'000);
  const parallax::Run run = builder.finish(kLong);
  const test::Scratch scratch;
  Evaluator evaluator(run, Objects(run), kLong, scratch / "");
  Function dense = *random_function(1);
  dense.level = Level::run;
  const FunctionPtr mixed =
      combined(mapped(define(dense), std::negate()), random_function(2), std::plus());
  EXPECT_THROW(evaluator.prepare(mixed, Level::thread, {0, kLong}), UsageError);
  EXPECT_NO_THROW(evaluator.prepare(mixed, Level::thread, {kLong / 2, kLong}));
}

TEST(Engine, ParaversGroupsFollowTheirDefinitions) {
  const std::map<std::string, double (*)(const Samples&)> definitions = {
      {"minimum",
       [](const Samples& values) {
         double least = 0;
         for (const double value : values) least = least == 0 ? value : std::min(least, value);
         return least;
       }},
      {"mode",
       [](const Samples& values) {
         std::map<double, int> counts;
         int most = 0;
         double winner = 0;
         for (const double value : values) {
           if (++counts[value] > most) std::tie(most, winner) = std::pair(counts[value], value);
         }
         return winner;
       }},
      {"activity", [](const Samples& values) -> double {
         return std::ranges::count(values, 1) == std::ssize(values);
       }}};
  for (const Rank ranks : {1, 2, 5, 70}) {
    test::RunBuilder builder(ranks);
    const parallax::Run run = builder.finish(kEnd);
    const test::Scratch scratch;
    for (const Samples& values : {Samples{0, 1, 1, 2, 3}, Samples{-1, 0, 0, 1, 1, 2, 2, 5}}) {
      Evaluator evaluator(run, Objects(run), kEnd, scratch / "");
      const FunctionPtr input = random_function(ranks, values);
      std::vector<Samples> instants(kEnd);
      for (Rank rank = 0; rank < ranks; ++rank) {
        const Samples own = sampled(evaluator, input, rank);
        for (Nanos time = 0; time < kEnd; ++time) instants[time].push_back(own[time]);
      }
      for (const auto& [name, define] : definitions) {
        Samples expected;
        std::ranges::transform(instants, std::back_inserter(expected), define);
        const auto group = paraver::aggregated({name}, input, paraver::WindowLevel::workload);
        EXPECT_EQ(sampled(evaluator, group.function, 0), expected) << name << " of " << ranks;
      }
    }
  }
}

TEST(Engine, RoundBinsSplitNoClass) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<double> values;
    const Base base = trial % 2 == 0 ? Base::decimal : Base::binary;
    for (int count = 0; count < 20; ++count) {
      const double size = std::pow(
          10.0, trial % 13 - 9 + static_cast<double>(random() % 1000) / 1000 * (trial % 5 + 0.2));
      values.push_back(trial % 7 == 0 && count < 5 ? -size : size);
    }
    std::ranges::sort(values);
    std::vector<double> classes = values;
    to_digit_classes(classes, base);
    const Bins bins = round_bins(classes, base);
    EXPECT_LE(bins.count, 34);
    for (std::size_t index = 0; index < values.size(); ++index)
      ASSERT_EQ(bins.index(values[index]), bins.index(classes[index])) << values[index];
  }
}

/// By the names of the row and the column, with -1 for a value that is unknown.
std::map<std::string, double> cells_of(const parallax::Run& run, const std::string& question,
                                       Span window) {
  const test::Scratch scratch;
  const Subject subject{run, {window}, true, scratch / ""};
  std::vector<Plan> plans = Analysis::of_text(question, "").plan({&subject, 1});
  const Table table = make_table(plans);
  std::map<std::string, double> cells;
  for (const auto& [at, value] : table.sheets.front().cells) {
    const auto name = [&, &own = at](AxisIndex axis) {
      return own[axis] == kAll ? "all" : table.axes[axis].headings[own[axis]].name;
    };
    if (at[kColumns] == kAll) continue;
    cells[name(kRows) + "/" + name(kColumns)] = is_known(value) ? std::round(value * 1e9) : -1;
  }
  return cells;
}

TEST(Table, AStepCountsOnceInABin) {
  test::RunBuilder builder(3);
  builder.mpi(0, "MPI_Recv", {10, 90});
  builder.mpi(1, "MPI_Send", {20, 30});
  builder.mpi(2, "MPI_Send", {40, 50});
  const parallax::Run run = builder.finish(100);
  EXPECT_EQ(cells_of(run, "sum(duration) by bins(parallelism, 1) where mpi", {0, 100}).at("all/"),
            100);
}

TEST(Table, NothingIsRememberedAcrossAHole) {
  test::RunBuilder builder(1);
  builder.mpi(0, "MPI_Send", {10, 20});
  builder.thread(0).skip({30, 50});
  builder.mpi(0, "MPI_Recv", {60, 65});
  builder.mpi(0, "MPI_Wait", {70, 77});
  const parallax::Run run = builder.finish(100);
  using Cells = std::map<std::string, double>;
  EXPECT_EQ(cells_of(run, "time by previous(call) where mpi", {50, 100}),
            (Cells{{"MPI_Recv/", 7}, {"all/", 7}}));
  EXPECT_EQ(cells_of(run, "min(delta(if(mpi, duration))) by rank", {50, 100}).at("rank 0/"), 2);
}

TEST(Table, AHoleMakesUnknownWhatItCouldChange) {
  test::RunBuilder builder(2);
  builder.mpi(0, "MPI_Send", {10, 20});
  builder.mpi(1, "MPI_Recv", {10, 30});
  builder.thread(1).skip({60, 80});
  const parallax::Run run = builder.finish(100);
  using Cells = std::map<std::string, double>;
  const auto ask = [&](const std::string& question, Nanos end = 100) {
    return cells_of(run, question, {0, end});
  };
  EXPECT_EQ(ask("time by rank, call"), (Cells{{"rank 0/MPI_Send", 10},
                                              {"rank 1/MPI_Recv", -1},
                                              {"all/MPI_Send", -1},
                                              {"all/MPI_Recv", -1}}));
  EXPECT_EQ(ask("time by call", 60), (Cells{{"MPI_Send/", 10}, {"MPI_Recv/", 20}, {"all/", 30}}));
  EXPECT_EQ(ask("time by call where rank == 0"), (Cells{{"MPI_Send/", 10}, {"all/", 10}}));
  EXPECT_EQ(ask("time by rank"), (Cells{{"rank 0/", 100}, {"rank 1/", 100}, {"all/", 200}}));
  EXPECT_EQ(ask("time by bins(time, 2) where useful"),
            (Cells{{"0 to 50 ns/", 70}, {"50 ns to 100 ns/", -1}, {"all/", -1}}));
  EXPECT_EQ(ask("share(time) by rank where mpi").at("rank 0/"), -1);
  EXPECT_EQ(ask("time by rank where parallelism == 2").at("rank 0/"), -1);
  EXPECT_EQ(ask("max(accumulate(mpi)) by bins(time, 5)").at("80 ns to 100 ns/"), -1);
  EXPECT_EQ(ask("max(accumulate(mpi)) by bins(time, 5)").at("40 ns to 60 ns/"), 1e9);
  const Cells states =
      ask("#ParaverCFG\nwindow_type single\n< NEW ANALYZER2D >\nAnalyzer2D.ControlWindow: 1\n"
          "Analyzer2D.DataWindow: 1\nAnalyzer2D.Statistic: Time\nAnalyzer2D.Minimum: 0\n"
          "Analyzer2D.Maximum: 20\nAnalyzer2D.Delta: 1\n");
  EXPECT_EQ(states.at("THREAD 1.1.1/Running"), 90e6);  // a configuration's unit is the microsecond
  EXPECT_EQ(states.at("THREAD 1.2.1/Running"), -1);
}

TEST(Table, SamplesNameTheFunctionBetweenCalls) {
  test::RunBuilder builder(1);
  builder.mpi(0, "MPI_Barrier", {250, 300});
  const SiteId solve = builder.writer().site({"solve", "app.c", 3});
  const SiteId update = builder.writer().site({"update", "app.c", 9});
  builder.thread(0).add(SampleChunk{
      .frames = {{0, solve}, {0, update}},
      .samples = {{100, 1, 1, 100}, {200, 2, 1, 100}, {300, 1, 1, 100, Activity::mpi}}});
  builder.thread(0).add(SampleChunk{.frames = {{0, solve}}, .samples = {{1000, 1, 1, 100}}});
  const std::map<std::string, double> expected = {{"solve/", 200},
                                                  {"update/", 150},
                                                  {"MPI_Barrier/", 50},
                                                  {"(not sampled)/", 600},
                                                  {"all/", 1000}};
  EXPECT_EQ(cells_of(builder.finish(1000), "time by function", {0, 1000}), expected);
}

TEST(Engine, BurstsAreThoseOfThePlainWalk) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    const test::RandomRun random(seed);
    const parallax::Run& run = random.run();
    const Span window{run.span.end / 3, run.span.end * 3 / 4};
    const auto metrics = list_metrics(run);
    for (const Thread& thread : run.threads) {
      std::vector<std::array<Nanos, 4>> expected;
      std::vector<std::array<Nanos, 4>> found;
      timeline::for_each_burst(run, thread, window, [&](const timeline::Burst& burst) {
        if (thread.is_cpu)
          expected.push_back({burst.span.begin, burst.span.end, burst.polling, burst.region});
      });
      metrics.front()->for_each(thread, window, [&](const timeline::Measure& one) {
        found.push_back({one.span.begin, one.span.end, one.absent, one.region});
      });
      ASSERT_EQ(found, expected) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace parallax::table
