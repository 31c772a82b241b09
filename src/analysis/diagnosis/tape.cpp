#include "analysis/diagnosis/tape.h"

#include "store/parallel.h"
#include "store/work_folder.h"

namespace parallax::diagnosis {

std::string Reel::encode(format::ColumnWriter& columns) {
  const auto add = [&columns](auto& values, format::Texture texture) {
    columns.add(values.size(), texture,
                [data = values.data()](std::size_t at) { return data[at]; });
    values.clear();
  };
  for (auto* values : {&cell_steps_, &shapes_, &links_}) add(*values, format::Texture::repetitive);
  add(times_, format::Texture::noisy);
  last_cell_ = 0;
  return columns.finish();
}

void Reel::decode(std::string_view bytes, format::ColumnReader& columns) {
  columns.open(bytes);
  for (auto* values : {&cell_steps_, &shapes_, &links_}) columns.next(*values);
  columns.next(times_);
}

bool Tape::has_room(const Run& run, const Path& folder) {
  constexpr std::uint64_t kBytesPerRow = 6;
  std::uint64_t size = 0;
  for (const Thread& thread : run.threads) {
    for (const ChunkRef& chunk : thread.calls) size += kBytesPerRow * chunk.rows;
  }
  return size <= kInMemory || leaves_room(folder, size);
}

void Tape::wind(std::size_t slots, bool last) {
  constexpr std::size_t kReelSteps = 1 << 15;
  slots_ = std::max(slots_, slots);
  if (!last && reel_.steps() < kReelSteps) return;
  try {
    if (whole_) return store(reel_.encode(columns_));
  } catch (const Error&) {
    whole_ = false;
    in_memory_.clear();
    file_.reset();
  }
  reel_ = {};
}

void Tape::store(std::string bytes) {
  if (!file_ && bytes.size() <= memory_left_) {
    memory_left_ -= in_memory_.emplace_back(std::move(bytes)).size();
    return;
  }
  if (!file_) file_.emplace(File::create_nameless(folder_));
  file_->append(bytes);
  offsets_.push_back(offsets_.back() + bytes.size());
}

void Tape::load(std::size_t index, format::ColumnReader& columns, Reel& reel) const {
  if (index < in_memory_.size()) return reel.decode(in_memory_[index], columns);
  index -= in_memory_.size();
  if (!file_ || index + 1 == offsets_.size()) return;
  std::string bytes;
  file_->read(offsets_[index], offsets_[index + 1] - offsets_[index], bytes);
  reel.decode(bytes, columns);
}

void Tape::play(std::size_t players,
                const std::function<void(const Reel&, std::size_t)>& play) const {
  format::ColumnReader columns;
  std::array<Reel, 2> reels;
  load(0, columns, reels[0]);
  for (std::size_t next = 1; next < in_memory_.size() + offsets_.size(); ++next) {
    parallel_for(players + 1, [&](std::size_t task) {
      task < players ? play(reels[(next - 1) % 2], task) : load(next, columns, reels[next % 2]);
    });
  }
}

}  // namespace parallax::diagnosis
