#include "store/match/slice_reader.h"

#include "store/work_folder.h"

namespace parallax::match {

SliceReader::SliceReader(const Run& run, std::size_t threads_at_once) : reader_(run) {
  constexpr std::size_t kRowsInMemory = std::size_t{1} << 22;
  most_rows_ =
      std::max<std::size_t>(512, kRowsInMemory / std::max<std::size_t>(1, threads_at_once));
}

bool SliceReader::read(const Thread& thread, const ChunkRef& ref, Bookmark& at, CallChunk& slice) {
  if (ref.rows <= most_rows_) {
    reader_.read(thread, ref, slice);
    return true;
  }
  if (at.parked_.empty()) {
    reader_.read(thread, ref, whole_);
    // Decoding it twice costs less than parking it.
    if (at.row_ == 0 && has_room_ && whole_.rows() > 2 * most_rows_) park_the_rest(at, slice);
    cut(at.row_, slice);
    slice.open = whole_.open;
  } else {
    unpark(at, slice);
  }
  at.row_ = (at.row_ + slice.rows()) % ref.rows;
  return at.row_ == 0;
}

void SliceReader::cut(std::size_t first_row, CallChunk& slice) const {
  const std::size_t last_row = std::min(whole_.rows(), first_row + most_rows_);
  slice.begin.assign(whole_.begin.begin() + first_row, whole_.begin.begin() + last_row);
  slice.end.assign(whole_.end.begin() + first_row, whole_.end.begin() + last_row);
  slice.span = {slice.begin.front(), slice.end.back()};
  slice.open.clear();
  slice.op.clear();
  slice.ops.clear();
  slice.parts.clear();
  constexpr std::uint32_t kUnused = ~0U;
  std::vector<std::uint32_t> numbers(whole_.ops.size(), kUnused);
  for (std::size_t row = first_row; row < last_row; ++row) {
    std::uint32_t& number = numbers[whole_.op[row]];
    if (number == kUnused) {
      number = static_cast<std::uint32_t>(slice.ops.size());
      Op& op = slice.ops.emplace_back(whole_.ops[whole_.op[row]]);
      const std::span<const Part> parts = whole_.parts_of(op);
      op.first_part = static_cast<std::uint32_t>(slice.parts.size());
      slice.parts.insert(slice.parts.end(), parts.begin(), parts.end());
    }
    slice.op.push_back(number);
  }
  slice.polls.clear();
  for (auto polls = std::ranges::lower_bound(whole_.polls, first_row, {}, &CallChunk::Polls::row);
       polls != whole_.polls.end() && polls->row < last_row; ++polls) {
    // The correction of a clock may have shortened the row.
    const Nanos length = whole_.end[polls->row] - whole_.begin[polls->row];
    slice.polls.push_back({static_cast<std::uint32_t>(polls->row - first_row), polls->count,
                           std::min(polls->inside, length)});
  }
}

void SliceReader::park_the_rest(Bookmark& at, CallChunk& scratch) {
  std::string bytes;
  for (std::size_t row = most_rows_; row < whole_.rows(); row += most_rows_) {
    cut(row, scratch);
    const format::Frame frame = format::encode_calls(scratch, 0, packer_);
    at.parked_.push_back(
        {scratch.span.begin, frame.header.rows, static_cast<std::uint32_t>(frame.payload.size())});
    bytes += frame.payload;
  }
  std::ranges::reverse(at.parked_);
  if (bytes.size() > at.room_) {
    at.offset_ = file_size_;
    at.room_ = bytes.size() + bytes.size() / 4;
    file_size_ += at.room_;
    has_room_ = leaves_room(temporary_folder(), file_size_);
  }
  try {
    if (has_room_ && !file_) file_.emplace(File::create_nameless(temporary_folder()));
    if (has_room_ && file_) file_->write(at.offset_, bytes);
  } catch (const WriteFailed&) {
    has_room_ = false;
  }
  at.next_offset_ = at.offset_;
  if (!has_room_) at.parked_.clear();
}

void SliceReader::unpark(Bookmark& at, CallChunk& slice) {
  const auto [begin, rows, size] = at.parked_.back();
  at.parked_.pop_back();
  // It is unpacked from time 0, because a corrected clock may be below that.
  format::Frame frame{{.rows = rows, .end = kMaxTime}};
  if (file_) file_->read(at.next_offset_, size, frame.payload);
  at.next_offset_ += size;
  format::decode_calls(frame, unpacker_, slice);
  for (Nanos& time : slice.begin) time += begin;
  for (Nanos& time : slice.end) time += begin;
}

}  // namespace parallax::match
