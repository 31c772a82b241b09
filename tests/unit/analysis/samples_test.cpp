// Sampled profiles of generated runs.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <fstream>
#include <set>

#include "analysis/samples/sampled_functions.h"
#include "analysis/user_events.h"
#include "present/profile_details.h"
#include "tests/support/exports.h"
#include "tests/support/sampled_run.h"

namespace parallax::test {
namespace {

using format::Meaning;

Breakdown whole_breakdown(const Run& run) {
  return make_breakdown(run, choose_window(run, {WindowChoice::Kind::whole}), {.tree = true});
}

/// Self and total milliseconds, by function or by "function:line".
using Milliseconds = std::map<std::string, std::pair<double, double>>;
Milliseconds in_milliseconds(const std::vector<CostLine>& lines) {
  Milliseconds costs;
  for (const CostLine& line : lines) {
    const auto& [name, file, number] = line.function;
    costs[number == 0 ? name : name + ":" + std::to_string(number)] = {
        std::round(line.self->sum / 1000) / 1000, std::round(line.total.sum / 1000) / 1000};
  }
  return costs;
}

class Samples : public testing::Test {
 protected:
  /// The master's next `length` milliseconds.
  void spend(Nanos length, const std::vector<SiteId>& stack, Activity activity = Activity::compute,
             const std::vector<std::uint64_t>& amounts = {}) {
    sampler_.fill(builder_.thread(0), {now_, now_ + length * kSamplePeriod}, stack, activity,
                  amounts);
    now_ += length * kSamplePeriod;
  }
  SiteId line(const std::string& function, std::uint32_t number) {
    return sampler_.line(function, number);
  }

  RunBuilder builder_{1};
  Sampler sampler_{builder_.writer(),
                   {Meaning::instructions, Meaning::cycles, Meaning::last_level_misses,
                    Meaning::file_time, Meaning::real}};
  Nanos now_ = 0;
};

TEST_F(Samples, SampledAndTimedFunctionsShareTheTime) {
  spend(60, {line("main", 1), line("solve", 10)});
  builder_.mpi(0, "MPI_Barrier", {60 * kSamplePeriod, 90 * kSamplePeriod}, {}, 2);
  spend(30, {line("main", 2), sampler_.address("libmpi.so.40")}, Activity::mpi);
  spend(5, {line("main", 3)}, Activity::idle);
  const parallax::Run run = builder_.finish(100 * kSamplePeriod);
  const Breakdown breakdown = whole_breakdown(run);
  EXPECT_EQ(in_milliseconds(breakdown.exact.functions),
            (Milliseconds{{"main", {0, 90}}, {"solve", {60, 60}}, {"MPI_Barrier", {30, 30}}}));
  EXPECT_NEAR(breakdown.unsampled->sum, 10 * kSamplePeriod, 1);
  for (const CostLine& each : breakdown.exact.functions) {
    EXPECT_EQ(each.count.has_value(), each.function.function == "MPI_Barrier");
  }
  EXPECT_EQ(folded_text(breakdown), "main;(in MPI) 30000\nmain;solve 60000\n");
}

TEST_F(Samples, ThoseInAHoleAreNotCountedAgainAsUnrecorded) {
  builder_.thread(0).skip({20 * kSamplePeriod, 100 * kSamplePeriod});
  spend(70, {line("solve", 3)});
  const parallax::Run run = builder_.finish(100 * kSamplePeriod);
  const Breakdown breakdown = whole_breakdown(run);
  EXPECT_EQ(in_milliseconds(breakdown.exact.functions), (Milliseconds{{"solve", {70, 70}}}));
  EXPECT_EQ(breakdown.unrecorded->sum, 80 * kSamplePeriod);
  EXPECT_EQ(breakdown.unseen->sum, 30 * kSamplePeriod);
}

TEST_F(Samples, SamplesInATimedRegionAreNotCountedTwice) {
  const RegionId phase = builder_.writer().region({.name = "phase", .construct = Construct::named});
  spend(10, {line("main", 1), line("kernel", 10)});
  builder_.thread(0).enter(phase, kUnknownSite, now_);
  spend(40, {line("main", 2), line("kernel", 10)});
  builder_.thread(0).leave(now_);
  const parallax::Run run = builder_.finish(now_);
  const Breakdown breakdown = whole_breakdown(run);
  EXPECT_EQ(in_milliseconds(breakdown.exact.functions),
            (Milliseconds{{"main", {0, 50}}, {"kernel", {10, 50}}, {"phase", {40, 40}}}));
  EXPECT_TRUE(breakdown.samples_in_regions);
  EXPECT_EQ(in_milliseconds(breakdown.sampled->functions)["kernel"].first, 50);
}

TEST_F(Samples, LibrariesAreChargedToTheCallingLine) {
  const SiteId start = sampler_.address("libc.so.6", {.location = {"__libc_start_main"}});
  const SiteId call =
      sampler_.address("app", {0, {"product", "app.f90", 7}, {{"main", "app.f90", 20}}, "matmul"});
  const SiteId header = sampler_.address(
      "app", {0, {"std::max", "/usr/include/c++/12/algorithm", 5}, {{"main", "app.f90", 21}}});
  const SiteId entry = sampler_.address("app", {.location = {"_start"}});
  spend(50, {entry, start, call, sampler_.address("libgfortran.so.5"),
             sampler_.address("libc.so.6", {.location = {"malloc"}})});
  spend(20, {entry, start, header});
  spend(10, {entry, start, header, sampler_.address("/opt/libown.so")});
  spend(1, {kUnknownSite, sampler_.address("libm.so.6")});
  const parallax::Run run = builder_.finish(now_);
  const Breakdown breakdown = whole_breakdown(run);
  EXPECT_EQ(folded_text(breakdown),
            "(unknown callers);[libm.so.6] 1000\nmain 20000\nmain;[libown.so] 10000\n"
            "main;product;matmul 50000\n");
  EXPECT_EQ(in_milliseconds(breakdown.sampled->sites), (Milliseconds{{"product:7", {50, 50}},
                                                                     {"main:20", {0, 50}},
                                                                     {"main:21", {30, 30}},
                                                                     {"[libm.so.6]", {1, 1}}}));
}

TEST_F(Samples, AWorkerGetsTheCallersOfItsMaster) {
  const SiteId runtime = sampler_.address("libgomp.so.1");
  const SiteId recorder = sampler_.address("libparallax.so");
  const SiteId body = line("solve", 12);
  spend(30, {line("main", 1), line("solve", 10), recorder, runtime, recorder, body});
  spend(10, {line("main", 2), line("check", 30), line("solve", 10), runtime, body});
  ThreadWriter& worker = builder_.writer().add_thread({.origin = Origin::openmp});
  sampler_.fill(worker, {0, now_}, {sampler_.address("libc.so.6"), runtime, recorder, body});
  worker.end(now_);
  const parallax::Run run = builder_.finish(now_);
  const Breakdown breakdown = whole_breakdown(run);
  EXPECT_EQ(folded_text(breakdown), "main;check;solve 20000\nmain;solve 60000\n");
  const Neighbours solve = find_neighbours(breakdown, "SOL");
  ASSERT_EQ(solve.callers.size(), 2U);
  EXPECT_EQ(solve.callers[0].function, "main");
  EXPECT_EQ(solve.callers[0].total, 60 * kSamplePeriod);
  EXPECT_THROW(find_neighbours(breakdown, "e"), UsageError);
  EXPECT_THROW(find_neighbours(breakdown, "absent"), UsageError);
}

TEST_F(Samples, FunctionsHaveTheCountersOfTheirSamples) {
  spend(10, {line("quick", 1)}, Activity::compute, {4000, 2000, 4});
  spend(30, {line("slow", 2)}, Activity::compute, {500, 2000, 50});
  const parallax::Run run = builder_.finish(now_);
  const std::vector<SampledFunction> functions = sample_functions(run, {0, 30 * kSamplePeriod});
  ASSERT_EQ(functions.size(), 2U);
  EXPECT_EQ(functions[0].threads.at(0).self.time, 20 * kSamplePeriod);
  const CounterTotals slow = CounterTotals::of(functions[0].self.counters, functions[0].self.time);
  EXPECT_EQ(slow.instructions_per_cycle, 0.25);
  EXPECT_EQ(slow.per_thousand_instructions(Counter::last_level_misses), 100);
  EXPECT_EQ(slow.per_microsecond(Counter::cycles), 2);
  EXPECT_FALSE(slow.l2_misses);
}

TEST_F(Samples, SourceIsShownOnlyWhileItIsUnchanged) {
  const Scratch scratch;
  const Path file = scratch / "a.c";
  std::ofstream(file) << "1\n2\n3\nhot\n5\n6\n7\n";
  spend(10, {builder_.writer().site({"f", file, 4})});
  const parallax::Run run = builder_.finish(now_);
  const Breakdown breakdown = whole_breakdown(run);
  const SourceListing intact = list_sources(breakdown, "a.c").at(0);
  ASSERT_EQ(intact.lines.size(), 5U);
  EXPECT_EQ(intact.lines[2].text, "hot");
  EXPECT_EQ(intact.lines[2].self, 10 * kSamplePeriod);
  last_write_time(file, last_write_time(file) + std::chrono::hours(1));
  const SourceListing changed = list_sources(breakdown, "f").at(0);
  EXPECT_EQ(changed.state, SourceListing::State::changed);
  EXPECT_FALSE(changed.lines.at(0).text);
  remove(file);
  EXPECT_EQ(list_sources(breakdown, "f").at(0).state, SourceListing::State::missing);
  EXPECT_THROW(list_sources(breakdown, "b.c"), UsageError);
}

TEST_F(Samples, ExportsKeepWhatTheySay) {
  const SiteId inlined =
      sampler_.address("app", {0, {"f", "a.c", 7}, {{"main", "a.c", 20}}, "exp"});
  spend(20, {inlined, sampler_.address("libm.so.6")}, Activity::compute, {7, 9});
  sampler_.read(builder_.thread(0), now_, {1, 2, 3, 4, std::bit_cast<std::uint64_t>(-2.5)});
  const parallax::Run run = builder_.finish(now_);
  const exporting::Selection all(run, run.span);
  for (const std::string format : {"parallax", "prv", "otf2"}) {
    const Exported exported(all, format, "out." + format);
    const parallax::Run copy = exported.open();
    const CounterTypes types = counter_types(copy);
    EXPECT_TRUE(types[static_cast<std::size_t>(Counter::last_level_misses)]) << format;
    EXPECT_TRUE(types[static_cast<std::size_t>(Counter::file_time)]) << format;
    if (format != "prv") {
      EXPECT_EQ(sum_user_events(copy).at(0).mean, -2.5) << format;
    }
    if (format != "otf2") {
      EXPECT_EQ(folded_text(whole_breakdown(copy)),
                format == "prv" ? "main;f;[libm.so.6] 20000\n" : "main;f;exp 20000\n");
    }
  }
  const Exported part(exporting::Selection(run, {5 * kSamplePeriod, 8 * kSamplePeriod}), "parallax",
                      "part");
  const parallax::Run cut = part.open();
  EXPECT_EQ(sample_functions(cut, cut.span).at(0).self.counters[Counter::cycles].count, 27U);
}

TEST(SampledFunctions, EqualAPlainCount) {
  EXPECT_TRUE(rc::check([] {
    RunBuilder builder(1);
    Sampler sampler(builder.writer());
    Milliseconds expected;
    Nanos now = 0;
    for (int count = *rc::gen::inRange(1, 12); count > 0; --count, now += kSamplePeriod) {
      std::vector<SiteId> stack;
      std::set<std::string> names;
      std::string name;
      for (int depth = *rc::gen::inRange(1, 8); depth > 0; --depth) {
        names.insert(name = "f" + std::to_string(*rc::gen::inRange(0, 4)));
        stack.push_back(sampler.line(name, *rc::gen::inRange(1U, 4U)));
      }
      sampler.fill(builder.thread(0), {now, now + kSamplePeriod}, stack);
      ++expected[name].first;
      for (const std::string& each : names) ++expected[each].second;
    }
    const parallax::Run run = builder.finish(now);
    RC_ASSERT(in_milliseconds(whole_breakdown(run).exact.functions) == expected);
    for (const SampledFunction& function : sample_functions(run, run.span)) {
      RC_ASSERT(expected[function.name] == std::pair(double(function.self.time) / kSamplePeriod,
                                                     double(function.total) / kSamplePeriod));
    }
  }));
}

}  // namespace
}  // namespace parallax::test
