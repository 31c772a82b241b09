#include <gtest/gtest.h>

#include <map>

#include "analysis/profile.h"
#include "import/open_run.h"
#include "store/chunk_reader.h"
#include "store/messages.h"
#include "tests/support/scratch.h"

namespace parallax {
namespace {

using Lines = std::vector<std::string>;

/// Builds a trace in nanoseconds. Tasks count from 1, as in the file.
class Paraver : public testing::Test {
 protected:
  static std::string at(int task, Nanos time) {
    return ":0:1:" + std::to_string(task) + ":1:" + std::to_string(time);
  }
  void state(int task, Span span, int number) {
    body_ += "1" + at(task, span.begin) + ":" + std::to_string(span.end) + ":" +
             std::to_string(number) + "\n";
  }
  void event(int task, Nanos time, const std::string& pairs) {
    body_ += "2" + at(task, time) + ":" + pairs + "\n";
  }
  /// `what` is a type and value, and perhaps more of them.
  void call(int task, Span span, const std::string& what) {
    event(task, span.begin, what);
    event(task, span.end, what.substr(0, what.find(':')) + ":0");
  }
  void message(int from, Span send, int to, Span receive, int bytes) {
    body_ += "3" + at(from, send.begin) + ":" + std::to_string(send.end) + at(to, receive.begin) +
             ":" + std::to_string(receive.end) + ":" + std::to_string(bytes) + ":0\n";
  }

  void open(int tasks, Nanos end, const std::string& pcf = "") {
    std::string header = "#Paraver (01/02/2020 at 10:00):" + std::to_string(end) +
                         "_ns:0:1:" + std::to_string(tasks);
    for (int task = 0; task < tasks; ++task) header += task == 0 ? "(1:0" : ",1:0";
    replace_file(scratch_ / "t.prv", header + ")\n" + body_);
    replace_file(scratch_ / "t.pcf", pcf);
    run_ = open_run(scratch_ / "t.prv", {}, Cache(scratch_ / "cache"));
  }

  /// Each row as "NAME BEGIN-END", ">NAME TIME" or "<NAME TIME". Parts go to `parts_`.
  Lines rows(Rank rank) {
    Lines lines;
    parts_.clear();
    ChunkReader reader(run_);
    CallChunk chunk;
    for (const ChunkRef& ref : run_.threads[rank].calls) {
      reader.read(run_.threads[rank], ref, chunk);
      for (std::size_t row = 0; row < chunk.rows(); ++row) {
        const Op& op = chunk.ops[chunk.op[row]];
        const std::string text =
            run_.regions[op.region].name + " " + std::to_string(chunk.begin[row]);
        lines.push_back(op.form == Form::call ? text + "-" + std::to_string(chunk.end[row])
                                              : (op.form == Form::enter ? ">" : "<") + text);
        for (const Part& part : chunk.parts_of(op)) parts_.push_back(part);
        site_ = op.site;
      }
    }
    return lines;
  }

  std::vector<Rank> roots(Rank rank) {
    rows(rank);
    std::vector<Rank> found;
    for (const Part& part : parts_) {
      if (part.kind == PartKind::collective) found.push_back(part.peer);
    }
    return found;
  }

  /// By size: when the calls that send, post and complete each message begin.
  std::map<std::uint64_t, std::array<Nanos, 3>> pairs() const {
    std::map<std::uint64_t, std::array<Nanos, 3>> found;
    for_each_message(run_, [&](const MatchedMessage& m) {
      found[m.bytes] = {m.send.start.begin, m.receive.start.begin, m.receive.done.begin};
    });
    return found;
  }

  Nanos useful(Rank rank) const {
    return make_profile(run_, {run_.span}).threads[rank][Activity::compute];
  }

  bool warns(const std::string& start) const {
    return std::ranges::any_of(run_.warnings,
                               [&](const Warning& w) { return w.text.starts_with(start); });
  }

  test::Scratch scratch_;
  std::string body_;
  parallax::Run run_;
  std::vector<Part> parts_;
  SiteId site_ = kUnknownSite;
};

using Pairs = std::map<std::uint64_t, std::array<Nanos, 3>>;

TEST_F(Paraver, UsefulTimeIsStateOneDespiteGapsAndOverlaps) {
  state(1, {0, 10}, 2);
  state(1, {10, 100}, 1);
  state(1, {40, 50}, 12);
  state(1, {120, 110}, 1);
  state(1, {130, 200}, 1);
  open(1, 200);
  EXPECT_EQ(rows(0), (Lines{"Not created 0-10", "I/O 40-50", "Idle 100-130"}));
  EXPECT_EQ(useful(0), 150);
  EXPECT_TRUE(warns("States that begin inside another: 1."));
  EXPECT_TRUE(warns("States that end before they begin: 1."));
  EXPECT_TRUE(warns("Gaps between states: 1."));
}

TEST_F(Paraver, RecordsMayComeInAnyOrder) {
  event(1, 30, "50000001:0");
  state(1, {30, 40}, 1);
  state(1, {20, 30}, 3);
  event(1, 20, "50000001:2");
  state(1, {0, 20}, 1);
  open(1, 40);
  EXPECT_EQ(rows(0), Lines{"MPI_Recv 20-30"});
  EXPECT_TRUE(warns("Records out of time order: 3."));
}

TEST_F(Paraver, AMessageThatOvertakesAnotherKeepsItsPartner) {
  call(1, {10, 11}, "50000001:1");
  call(1, {20, 21}, "50000001:1");
  call(2, {1, 2}, "50000001:4");
  call(2, {30, 40}, "50000001:2");
  call(2, {50, 60}, "50000001:5");
  message(1, {10, 11}, 2, {30, 40}, 100);
  message(1, {20, 21}, 2, {2, 60}, 200);
  open(2, 60);
  EXPECT_EQ(pairs(), (Pairs{{100, {10, 30, 30}}, {200, {20, 1, 50}}}));
}

TEST_F(Paraver, AnEndBetweenTwoCallsGoesToTheOneThatCanHaveIt) {
  for (const int task : {1, 2}) {
    call(task, {0, 10}, "50000001:4");
    call(task, {10, 20}, "50000001:1");
    call(task, {20, 30}, "50000001:1");
    call(task, {30, 40}, "50000001:5");
    call(task, {40, 50}, "50000001:2");
    message(task, {10, 20}, 3 - task, {10, 40}, task);
    message(task, {20, 30}, 3 - task, {40, 50}, 10 + task);
  }
  open(2, 50);
  EXPECT_EQ(pairs(),
            (Pairs{{1, {10, 0, 30}}, {2, {10, 0, 30}}, {11, {20, 40, 40}}, {12, {20, 40, 40}}}));
}

TEST_F(Paraver, MessagesWithoutCallsAreStillPaired) {
  message(1, {10, 12}, 2, {5, 20}, 8);
  open(2, 20);
  EXPECT_EQ(pairs(), (Pairs{{8, {10, 5, 20}}}));
  EXPECT_TRUE(warns("Sends and receives outside any MPI call: 3."));
}

TEST_F(Paraver, EveryMemberLearnsTheRootEvenIfALaterRootComesFirst) {
  body_ = "c:1:1:3:1:2:3\nc:1:5:2:3:2\n";
  const std::string reduce = "50000002:9:50100004:5";
  call(2, {10, 11}, reduce);
  call(2, {20, 70}, reduce + ":50100003:1");
  call(3, {50, 51}, reduce + ":50100003:1");
  call(3, {60, 61}, reduce);
  open(3, 70);
  EXPECT_EQ(roots(1), (std::vector<Rank>{2, 1}));
  EXPECT_EQ(roots(2), (std::vector<Rank>{2, 1}));
  EXPECT_EQ(parts_[0], (Part{PartKind::joined, 0, 0, kNoRequest, 0, 2, parts_[1].comm}));
  EXPECT_EQ(parts_[1].pattern(), Pattern::all_to_one);
  EXPECT_EQ(parts_[1].tag, 2);
  EXPECT_NE(parts_[1].comm, kWorldComm);
}

TEST_F(Paraver, ACutThroughACollectiveDoesNotShiftTheLaterOnes) {
  event(1, 21, "50000002:0");
  call(2, {10, 20}, "50000002:10");
  call(1, {50, 60}, "50000002:10");
  call(2, {40, 61}, "50000002:10");
  open(2, 61);
  EXPECT_EQ(roots(0).size(), 1U);
  EXPECT_EQ(roots(1).size(), 1U);
  EXPECT_TRUE(warns("Collectives that other members entered before the trace begins: 1."));
}

TEST_F(Paraver, ACallThatTheCutterEndsLastsOnlyAsLongAsItsState) {
  state(1, {0, 10}, 1);
  state(1, {10, 12}, 11);
  call(1, {10, 90}, "50000001:4");
  open(1, 90);
  EXPECT_EQ(rows(0), (Lines{"MPI_Irecv 10-12", "Idle 12-90"}));
}

TEST_F(Paraver, CallsInsideACallBelongToIt) {
  state(1, {0, 30}, 13);
  event(1, 0, "50000002:7");
  call(1, {10, 20}, "50000001:1");
  event(1, 30, "50000002:0");
  open(1, 30);
  EXPECT_EQ(rows(0), Lines{"MPI_Bcast 0-30"});
  EXPECT_TRUE(warns("MPI calls inside other MPI calls: 1."));
}

TEST_F(Paraver, OpenMpEventsBecomeRegions) {
  for (const auto& [span, number] : std::vector<std::pair<Span, int>>{
           {{0, 10}, 7}, {{10, 30}, 1}, {{30, 40}, 5}, {{40, 45}, 1}, {{45, 50}, 7}}) {
    state(1, span, number);
  }
  event(1, 0, "60000001:3");
  event(1, 10, "60000018:3:60000118:4");
  call(1, {30, 40}, "60000005:1");
  event(1, 42, "60000018:0");
  event(1, 50, "60000001:0");
  open(1, 50, "EVENT_TYPE\n0 60000018 Function\nVALUES\n3 my so..er [my solver]  \n");
  EXPECT_EQ(rows(0),
            (Lines{">OpenMP parallel 0", ">my solver 10", ">OpenMP barrier 30",
                   "<OpenMP barrier 40", "<my solver 42", "Running 42-45", "<OpenMP parallel 50"}));
  EXPECT_EQ(useful(0), 25);
}

TEST_F(Paraver, EveryStyleOfSourceLineIsRead) {
  for (const auto& [label, file] : std::map<std::string, std::string>{
           {"71 (my app.f90, app)", "my app.f90"},
           {"71 (add.f) [bt.B]", "add.f"},
           {"71 (lon..e.c) [71 (long name.c, app)]", "long name.c"},
           {"heat.c:71 [/src/../heat.c:71, /bin/heat]", "/src/../heat.c"}}) {
    body_.clear();
    call(1, {0, 9}, "50000001:1:70000001:1:80000001:1:70000002:2:80000002:2");
    open(1, 9,
         "EVENT_TYPE\n0 70000001 A\n0 70000002 B\nVALUES\n1 Unresolved\n2 operator[]\n"
         "EVENT_TYPE\n0 80000001 A\n0 80000002 B\nVALUES\n1 0 (Unresolved)\n2 " +
             label + "\n");
    rows(0);
    EXPECT_EQ(SourceLocation(run_.sites[site_]), (SourceLocation{"operator[]", file, 71})) << label;
  }
}

TEST_F(Paraver, SideTracksKeepEveryRecord) {
  state(1, {5, 3}, 77);
  event(1, 4, "123:18446744073709551615:123:-2:42000060:9007199254740993");
  message(1, {4, 6}, 1, {1, 9}, 32);
  open(1, 9,
       "EVENT_TYPE\n0 42000060 Total cycles (Total cycles)\n\nEVENT_TYPE\n0 123 A b\nVALUES\n7 c "
       "d\n");
  const Thread& thread = run_.threads[0];
  ChunkReader reader(run_);
  std::vector<StateRow> states;
  std::vector<ValueRow> values;
  std::vector<MessageRow> messages;
  reader.read(thread, thread.states.at(0), states);
  reader.read(thread, thread.values.at(0), values);
  reader.read(thread, thread.messages.at(0), messages);
  EXPECT_EQ(states, (std::vector<StateRow>{{5, -2, 77}}));
  EXPECT_EQ(values, (std::vector<ValueRow>{
                        {4, 123, ~0ULL}, {4, 123, ~1ULL}, {4, 42000060, 9007199254740993}}));
  EXPECT_EQ(messages, (std::vector<MessageRow>{{6, -2, -5, 3, 0, 0, 0, 32}}));
  const auto type = [&](std::uint64_t id) {
    return *std::ranges::find(run_.event_types, id, &EventType::id);
  };
  EXPECT_EQ(type(123).name, "A b");
  EXPECT_EQ(type(123).labels.at(0).text, "c d");
  EXPECT_EQ(type(42000060).meaning, format::Meaning::cycles);
}

TEST_F(Paraver, NumbersOfEveryLengthAreRead) {
  std::vector<ValueRow> expected;
  std::uint64_t number = 0;
  for (int digits = 1; digits <= 19; ++digits) {
    number = 10 * number + digits % 10;
    event(1, digits, std::to_string(number) + ":" + std::to_string(number));
    expected.push_back({digits, number, number});
  }
  open(1, 19);
  std::vector<ValueRow> values;
  ChunkReader(run_).read(run_.threads[0], run_.threads[0].values.at(0), values);
  EXPECT_EQ(values, expected);
}

}  // namespace
}  // namespace parallax
