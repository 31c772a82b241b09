#include "store/thread_writer.h"

#include "format/archive.h"
#include "format/table_codec.h"
#include "store/run_writer.h"

namespace parallax {
namespace {

format::ColumnWriter& columns() {
  thread_local format::ColumnWriter writer;
  return writer;
}

}  // namespace

ThreadWriter::ThreadWriter(RunWriter& run, const format::ThreadRecord& thread,
                           std::uint32_t chunk_rows)
    : run_(run), chunk_rows_(chunk_rows), time_(thread.begin), state_{.thread = thread.thread} {
  chunk_.span.begin = thread.begin;
}

void ThreadWriter::call(RegionId region, SiteId site, Span span, std::span<const Part> parts) {
  add_row({.region = region, .site = site}, span, parts);
  flush_if_full();
}

void ThreadWriter::polls(RegionId region, SiteId site, Span span, std::uint64_t count, Nanos inside,
                         std::span<const Part> parts) {
  add_row({.region = region, .site = site, .form = Form::polls}, span, parts);
  chunk_.polls.push_back({static_cast<std::uint32_t>(chunk_.rows() - 1), count,
                          std::clamp<Nanos>(inside, 0, time_ - chunk_.begin.back())});
  flush_if_full();
}

void ThreadWriter::enter(RegionId region, SiteId site, Nanos time, std::span<const Part> parts) {
  constexpr std::size_t kMaxDepth = 100'000;
  if (open_.size() == kMaxDepth) throw Error("regions are nested more than 100,000 deep");
  add_row({.region = region, .site = site, .form = Form::enter}, {time, time}, parts);
  open_.push_back({region, site});
  flush_if_full();
}

void ThreadWriter::leave(Nanos time, std::span<const Part> parts) {
  if (open_.empty()) return;
  const auto [region, site] = open_.back();
  add_row({.region = region, .site = site, .form = Form::leave}, {time, time}, parts);
  open_.pop_back();
  flush_if_full();
}

void ThreadWriter::skip(Span hole) {
  if (hole.end <= time_) return;
  time_ = std::max(time_, hole.begin);
  flush_calls();
  chunk_.span.begin = time_ = hole.end;
}

void ThreadWriter::add(const ProfileChunk& chunk) {
  format::Frame frame = format::encode(chunk);
  frame.header.thread = state_.thread;
  run_.add(frame);
}

void ThreadWriter::add(const SampleChunk& chunk) {
  run_.add(format::encode_samples(chunk, state_.thread, columns()));
}

void ThreadWriter::note_milestone(MpiRole role, Span span) {
  format::Milestones& seen = state_.milestones;
  if (role == MpiRole::init && seen.init_end == 0) {
    seen.init_begin = span.begin;
    seen.init_end = span.end;
  } else if (role == MpiRole::finalize) {
    seen.finalize_begin = span.begin;
    seen.finalize_end = span.end;
  }
}

void ThreadWriter::add_row(Op op, Span span, std::span<const Part> parts) {
  if (span.begin >= kMaxTime || span.end >= kMaxTime) throw Error("a time is out of range");
  if (!dictionary_) dictionary_ = std::make_unique<format::OpDictionary>();
  const auto first_part = static_cast<std::uint32_t>(chunk_.parts.size());
  const auto candidate = static_cast<std::uint32_t>(chunk_.ops.size());
  // Field by field: one wide copy would stall on the narrow stores that have just built `op`.
  chunk_.ops.emplace_back() = {op.region, op.site, first_part,
                               static_cast<std::uint32_t>(parts.size()), op.form};
  for (const Part& part : parts) chunk_.parts.push_back(part);
  const std::uint32_t number =
      dictionary_->intern(chunk_.ops.data(), chunk_.parts.data(), candidate);
  if (number != candidate) {
    chunk_.ops.pop_back();
    chunk_.parts.erase(chunk_.parts.begin() + first_part, chunk_.parts.end());
  }
  moved_rows_ += span.begin < time_ || span.end < span.begin ? 1 : 0;
  chunk_.op.push_back(number);
  chunk_.begin.push_back(time_ = std::max(time_, span.begin));
  chunk_.end.push_back(time_ = std::max(time_, span.end));
}

void ThreadWriter::flush_if_full() {
  if (chunk_.rows() >= chunk_rows_ || chunk_.parts.size() >= chunk_rows_ ||
      chunk_.ops.size() == format::OpDictionary::kMaxOps) {
    flush_calls();
  }
}

void ThreadWriter::flush_calls() {
  if (chunk_.rows() == 0 && chunk_.span.begin == time_) return;
  chunk_.span.end = time_;
  run_.add(format::encode_calls(chunk_, state_.thread, columns()));
  chunk_.span.begin = time_;
  chunk_.open = open_;
  chunk_.ops.clear();
  chunk_.parts.clear();
  chunk_.op.clear();
  chunk_.begin.clear();
  chunk_.end.clear();
  chunk_.polls.clear();
  if (dictionary_) dictionary_->clear();
}

template <class Row>
void ThreadWriter::flush(std::vector<Row>& rows) {
  if (rows.empty()) return;
  run_.add(format::encode_rows(rows, state_.thread, columns()));
  rows.clear();
}

template void ThreadWriter::flush(std::vector<StateRow>&);
template void ThreadWriter::flush(std::vector<ValueRow>&);
template void ThreadWriter::flush(std::vector<MessageRow>&);

void ThreadWriter::end(Nanos time) {
  while (!open_.empty()) leave(std::max(time, time_));
  flush_calls();
  flush(states_);
  flush(values_);
  flush(messages_);
  // Totals without rows are a profile: its timeline is one hole, which they stand in for.
  state_.time = std::max(time, time_);
  state_.calls_end = state_.totals && !dictionary_ ? state_.time : time_;
  run_.add(format::encode(state_));
  chunk_ = {};
  dictionary_.reset();
  states_.shrink_to_fit();
  values_.shrink_to_fit();
  messages_.shrink_to_fit();
}

}  // namespace parallax
