#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "format/archive.h"
#include "format/live.h"
#include "format/table_codec.h"
#include "store/symbolizer.h"

namespace parallax::format {
namespace {

template <class Number>
Number any() {
  return *rc::gen::arbitrary<Number>();
}

CallChunk random_chunk() {
  CallChunk chunk;
  chunk.open.resize(*rc::gen::inRange(0, 3), {any<RegionId>(), any<SiteId>()});
  for (int left = *rc::gen::inRange(1, 8); left > 0; --left) {
    const auto parts = *rc::gen::inRange(0U, 3U);
    chunk.ops.push_back({any<RegionId>(), any<SiteId>(),
                         static_cast<std::uint32_t>(chunk.parts.size()), parts,
                         *rc::gen::element(Form::call, Form::polls, Form::enter, Form::leave)});
    chunk.parts.resize(chunk.parts.size() + parts,
                       {PartKind::receive, any<std::uint8_t>(), 0, any<RequestId>(), any<Rank>(),
                        any<std::int32_t>(), any<CommKey>(), any<std::uint64_t>()});
  }
  Nanos time = chunk.span.begin = *rc::gen::inRange<Nanos>(0, kMaxTime / 2);
  std::uint64_t noise = any<std::uint64_t>();
  const auto step = [&] {
    noise = mix(noise, 1);
    return static_cast<Nanos>(noise >> (24 + noise % 40));
  };
  for (std::uint32_t row = 0, rows = *rc::gen::element(0U, 1U, 30U, 700U); row < rows; ++row) {
    chunk.op.push_back(noise % chunk.ops.size());
    chunk.begin.push_back(time += step());
    chunk.end.push_back(time += step());
    if (chunk.ops[chunk.op.back()].form == Form::polls) {
      chunk.polls.push_back({row, noise, (time - chunk.begin.back()) / 2});
    }
  }
  chunk.span.end = time;
  return chunk;
}

TEST(CallChunk, DecodesToWhatWasEncoded) {
  ColumnWriter writer;
  ColumnReader reader;
  CallChunk decoded;
  EXPECT_TRUE(rc::check([&] {
    const CallChunk chunk = random_chunk();
    decode_calls(encode_calls(chunk, 0, writer), reader, decoded);
    RC_ASSERT((decoded == chunk));
  }));
}

TEST(CallChunk, RowsWithoutAnOpOrOutsideTheSpanAreRefused) {
  const CallChunk good{.span = {10, 30}, .ops = {{}}, .op = {0}, .begin = {15}, .end = {20}};
  CallChunk no_op = good;
  no_op.op = {1};
  CallChunk too_late = good;
  too_late.end = {31};
  CallChunk backwards = good;
  backwards.end = {14};
  ColumnWriter writer;
  ColumnReader reader;
  CallChunk decoded;
  EXPECT_NO_THROW(decode_calls(encode_calls(good, 0, writer), reader, decoded));
  for (const CallChunk& bad : {no_op, too_late, backwards}) {
    EXPECT_THROW(decode_calls(encode_calls(bad, 0, writer), reader, decoded), DamagedData);
  }
}

TEST(TableChunk, DecodesToWhatWasEncodedInAnyOrderOfTime) {
  EXPECT_TRUE(rc::check([] {
    std::vector<ValueRow> rows(*rc::gen::inRange(1, 20));
    for (ValueRow& row : rows) {
      row = {*rc::gen::inRange<Nanos>(0, kMaxTime), any<std::uint64_t>(), any<std::uint64_t>()};
    }
    ColumnWriter writer;
    ColumnReader reader;
    std::vector<ValueRow> decoded;
    decode_rows(encode_rows(rows, 0, writer), reader, decoded);
    RC_ASSERT((decoded == rows));
  }));
}

TEST(Archive, HasTheSpecifiedBytesAndRefusesAnyShortening) {
  const std::string payload =
      encode(ThreadRecord{300, 1, -2, "gpu", false, Origin::posix, {5}}).payload;
  EXPECT_EQ(payload, std::string("\xAC\x02\x01\x03\x03gpu\x00\x03\x01\x05", 12));
  EXPECT_EQ(decode<ThreadRecord>(payload).begin, -2);
  for (std::size_t size = 0; size < payload.size(); ++size) {
    EXPECT_THROW(decode<ThreadRecord>(payload.substr(0, size)), DamagedData);
  }
}

TEST(Live, PollsOfSeveralSitesAreLaidEndToEnd) {
  const std::vector<LiveRow> rows{
      {100, 900, 200, 5, 0}, {150, 1100, 300, 4, 1}, {1200, 1300, 0, 0, 2}};
  const std::vector<Op> ops{{.form = Form::polls}, {.site = 1, .form = Form::polls}, {}};
  CallChunk chunk;
  to_chunk({rows, ops, {}}, {100, 5000, 2.0}, {.calls_end = 4000}, chunk);
  EXPECT_EQ(chunk.begin, (std::vector<Nanos>{5000, 5900, 7200}));
  EXPECT_EQ(chunk.end, (std::vector<Nanos>{5900, 7000, 7400}));
  EXPECT_EQ(chunk.polls, (std::vector<CallChunk::Polls>{{0, 5, 400}, {1, 4, 600}}));
}

TEST(Live, OpenRegionsEndWithTheThreadOrStayUnfinished) {
  const auto buffer = std::make_unique<LiveBuffer>();
  buffer->checkpoints[0] = {.scale = {0, 0, 1.0}, .calls_end = 10, .depth = 1, .open = {{{3, 1}}}};
  buffer->ops[0] = {.region = 4, .site = 2, .form = Form::enter};
  buffer->rows[0] = {30, 30};
  buffer->progress = 1;
  buffer->ended_at = 100;
  ColumnWriter columns;
  const auto state_if = [&](Fate fate) {
    buffer->fate = fate;
    return decode<ThreadStateRecord>(to_frames(*buffer, columns).back().payload);
  };
  const auto time_in = [](const ThreadStateRecord& state, RegionId region) {
    return std::ranges::find(*state.totals, region, &Total::key)->amount;
  };
  const ThreadStateRecord ended = state_if(Fate::ended);
  EXPECT_EQ(std::tuple(ended.calls_end, time_in(ended, 3), time_in(ended, 4)),
            std::tuple(100, 20, 70));
  const UnfinishedCall last = state_if(Fate::last_seen).unfinished.value();
  EXPECT_EQ(std::tuple(last.region, last.site, last.begin), std::tuple(4, 2, 30));
}

TEST(Live, TheOpenCallCountsOnlyUntilItsRowIsPublished) {
  const auto buffer = std::make_unique<LiveBuffer>();
  buffer->ops[0].region = 7;
  buffer->open_since = 50;
  buffer->rows[0] = {50, 80, 0, 0, 0};
  ColumnWriter writer;
  const auto state = [&] {
    return decode<ThreadStateRecord>(to_frames(*buffer, writer).back().payload);
  };
  EXPECT_EQ(state().unfinished->region, 7U);
  EXPECT_TRUE(state().totals->empty());
  buffer->progress = 1;
  EXPECT_FALSE(state().unfinished);
  EXPECT_EQ(state().totals->at(0).amount, 30U);
  buffer->progress = LiveBuffer::kMaxRows + 1;
  EXPECT_THROW(state(), DamagedData);
}

TEST(SymbolNames, AreThoseThatTheirAuthorsWrote) {
  for (const auto& [symbol, name] : std::vector<std::pair<std::string, std::string>>{
           {"_ZN1a1fIiEEvT_", "a::f<int>"},
           {"_ZNK4Grid4sizeEv.constprop.0", "Grid::size"},
           {"_ZN12_GLOBAL__N_14stepEPFviE", "step"},
           {"_ZN1AclEi", "A::operator()"},
           {"_ZZ4mainENKUlvE_clEv", "main::{lambda()#1}::operator()"},
           {"__halo_MOD_pass_on", "halo::pass_on"},
           {"solve._omp_fn.0", "solve"},
           {"solve_._omp_fn.0", "solve"},
           {".omp_outlined..3", "(OpenMP region)"},
           {"dgemm_", "dgemm"},
           {"_gfortran_matmul_r8", "matmul"},
           {"_gfortran_transfer_real_write", "Fortran I/O"},
           {"_Zbroken", "_Zbroken"}}) {
    EXPECT_EQ(store::readable_name(symbol), name);
  }
}

}  // namespace
}  // namespace parallax::format
