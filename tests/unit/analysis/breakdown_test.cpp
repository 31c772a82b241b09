#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <map>
#include <set>

#include "analysis/line_choice.h"
#include "analysis/profile.h"
#include "tests/support/run_builder.h"

namespace parallax::test {
namespace {

Breakdown whole(const Run& run, const BreakdownOptions& options = {.tree = true}) {
  return make_breakdown(run, {run.span}, options);
}

const CostLine& named(const std::vector<CostLine>& lines, const std::string& name) {
  for (const CostLine& line : lines) {
    if (line.function.function == name) return line;
  }
  throw Error("no line for " + name);
}

/// For example "a=9 .b=4": names indented by dots, with their totals.
std::string outline(const Run& run, Costs costs, const LineChoice& choice = {}) {
  choose_lines(run, choice, costs);
  std::string text;
  for (const CostLine& line : costs.tree) {
    text += (text.empty() ? "" : " ") + std::string(line.depth, '.') + line.function.function +
            "=" + std::to_string(static_cast<int>(line.total.sum));
  }
  return text;
}

/// A letter enters the region of that name, ')' leaves one, and '-' lets a nanosecond pass.
Run play(RunBuilder& builder, std::string_view script) {
  Nanos now = 0;
  for (const char step : script) {
    if (step == '-') {
      ++now;
    } else if (step == ')') {
      builder.thread(0).leave(now);
    } else {
      builder.thread(0).enter(builder.writer().region({std::string(1, step)}), kUnknownSite, now);
    }
  }
  return builder.finish(now);
}

/// A random timeline of one thread, and its stack in each nanosecond.
struct Model {
  struct Visit {
    char name;
    Span span;
  };
  std::vector<std::string> stacks;
  std::vector<Visit> visits;

  Nanos now() const { return static_cast<Nanos>(stacks.size()); }

  void generate(RunBuilder& builder) {
    std::string stack;
    std::vector<std::size_t> open;
    for (int step = *rc::gen::inRange(1, 60); step > 0; --step) {
      stacks.insert(stacks.end(), *rc::gen::inRange(0, 4), stack);
      const char name = *rc::gen::element('a', 'b', 'c');
      const RegionId region = builder.writer().region({std::string(1, name)});
      const SiteId site = builder.writer().site({"", "app.c", *rc::gen::inRange(1U, 3U)});
      const int move = *rc::gen::element(0, 1, 2);
      const Nanos begin = now();
      if (move == 0) {
        stacks.insert(stacks.end(), *rc::gen::inRange(0, 4), stack + name);
        builder.thread(0).call(region, site, {begin, now()});
        visits.push_back({name, {begin, now()}});
      } else if (move == 1 || stack.empty()) {
        builder.thread(0).enter(region, site, begin);
        open.push_back(visits.size());
        visits.push_back({name, {begin, kMaxTime}});
        stack += name;
      } else {
        builder.thread(0).leave(begin);
        visits[open.back()].span.end = begin;
        open.pop_back();
        stack.pop_back();
      }
    }
    stacks.push_back(stack);
  }
};

TEST(Breakdown, TheFunctionsOfAThreadThatStandsByArePartOfTheWhole) {
  RunBuilder builder(1);
  ThreadWriter& helper = builder.writer().add_thread({.origin = Origin::library});
  helper.call(builder.writer().region({"MPI_Recv", Activity::mpi}), kUnknownSite, {100, 700});
  helper.end(1000);
  const parallax::Run run = builder.finish(1000);
  const Breakdown breakdown = whole(run);
  EXPECT_EQ(named(breakdown.exact.functions, "MPI_Recv").self->sum, 600);
  EXPECT_EQ(breakdown.exact.whole, 600 + breakdown.outside->sum);
}

TEST(Breakdown, EqualsANanosecondByNanosecondCountForAnyWindowAndChunking) {
  EXPECT_TRUE(rc::check([] {
    RunBuilder builder(1, *rc::gen::inRange(1U, 9U));
    Model model;
    model.generate(builder);
    const parallax::Run run = builder.finish(model.now());
    const Nanos begin = *rc::gen::inRange<Nanos>(0, model.now());
    const Span window{begin, *rc::gen::inRange<Nanos>(begin, model.now()) + 1};
    std::map<char, std::array<double, 3>> expected;  // calls, self, total
    double outside = 0;
    for (const Model::Visit& visit : model.visits) {
      if (visit.span.touches(window)) expected[visit.name][0] += 1;
    }
    for (Nanos time = window.begin; time < window.end; ++time) {
      const std::string& stack = model.stacks[time];
      (stack.empty() ? outside : expected[stack.back()][1]) += 1;
      for (const char name : std::set(stack.begin(), stack.end())) expected[name][2] += 1;
    }

    const Breakdown breakdown = make_breakdown(run, {window, false}, {.tree = true});
    std::map<char, std::array<double, 3>> found;
    for (const CostLine& line : breakdown.exact.functions) {
      found[line.function.function[0]] = {line.count->sum, line.self->sum, line.total.sum};
    }
    RC_ASSERT(found == expected);
    RC_ASSERT(breakdown.outside->sum == outside);
    double top_of_tree = 0;
    for (const CostLine& line : breakdown.exact.tree) {
      top_of_tree += line.depth == 0 ? line.total.sum : 0;
    }
    RC_ASSERT(top_of_tree + outside == static_cast<double>(window.length()));
    for (const CallTotal& calls : make_profile(run, {window, false}).functions) {
      RC_ASSERT(static_cast<double>(calls.count) == expected[run.regions[calls.region].name[0]][0]);
    }
  }));
}

TEST(Breakdown, ARankThatNeverCallsAFunctionCountsAsZero) {
  RunBuilder builder(3);
  builder.mpi(0, "MPI_Send", {0, 10}, {}, 5);
  builder.mpi(2, "MPI_Send", {0, 20}, {}, 5);
  builder.mpi(2, "MPI_Send", {20, 50}, {}, 6);
  for (Rank rank = 0; rank < 3; ++rank) builder.mpi(rank, "MPI_Barrier", {90 + rank, 100}, {}, 7);
  const parallax::Run run = builder.finish();
  const Breakdown breakdown = whole(run);

  const CostLine& send = named(breakdown.exact.functions, "MPI_Send");
  EXPECT_EQ(send.ranks, 2);
  EXPECT_EQ(send.self->spread->least, 0);
  EXPECT_EQ(send.self->spread->mean, 20);
  EXPECT_EQ(send.self->spread->most, 50);
  EXPECT_EQ(send.self->spread->rank_with_most, 2);
  EXPECT_EQ(named(breakdown.exact.functions, "MPI_Barrier").self->spread->least, 8);
  EXPECT_EQ(breakdown.exact.sites.size(), 3U);
  EXPECT_EQ(breakdown.outside->sum, 300 - 60 - 27);
  EXPECT_EQ(outline(run, breakdown.exact), "main=87 .MPI_Send=30 .MPI_Send=30 .MPI_Barrier=27");
  EXPECT_FALSE(named(breakdown.exact.tree, "main").self);
}

TEST(Breakdown, AHoleIsNotTimeOutsideRegions) {
  RunBuilder builder(1);
  builder.mpi(0, "MPI_Send", {0, 10});
  builder.thread(0).skip({20, 70});
  builder.mpi(0, "MPI_Send", {90, 100});
  const parallax::Run run = builder.finish();
  EXPECT_EQ(whole(run).unrecorded->sum, 50);
  EXPECT_EQ(whole(run).outside->sum, 30);
}

TEST(Breakdown, TheTreeFoldsDirectRecursionOnly) {
  RunBuilder builder(1);
  const parallax::Run run = play(builder, "a-a-a-b-a--)))))");
  EXPECT_EQ(outline(run, whole(run).exact), "a=6 .b=3 ..a=2");
  EXPECT_EQ(named(whole(run).exact.tree, "a").count->sum, 3);
  EXPECT_EQ(outline(run, whole(run, {.tree = true, .depth = 2}).exact), "a=6 .b=3");
}

TEST(LineChoice, KeepsTheTreeConnected) {
  RunBuilder builder(1);
  const parallax::Run run = play(builder, "z-b-c---))d--e-)))a-c-))");
  const Costs costs = whole(run).exact;
  EXPECT_EQ(outline(run, costs), "z=8 .b=4 ..c=3 .d=3 ..e=1 a=2 .c=1");
  EXPECT_EQ(outline(run, costs, {.filter = "D"}), "z=8 .d=3 ..e=1");
  EXPECT_EQ(outline(run, costs, {.limit = 3}), "z=8 .b=4 ..c=3");
  EXPECT_EQ(outline(run, costs, {LineChoice::Order::name, "c"}), "a=2 .c=1 z=8 .b=4 ..c=3");
}

}  // namespace
}  // namespace parallax::test
