#include "recorder/core/thread_store.h"

#include <sys/mman.h>
#include <unistd.h>

#include "format/layout.h"
#include "format/nesting.h"
#include "recorder/sampling/thread_probe.h"

namespace parallax::recorder {

using format::Fate;
using format::LiveBuffer;
using format::Stop;

constexpr std::size_t kBufferBytes = sizeof(LiveBuffer) + sizeof(format::SampleBuffer);

ThreadStore::ThreadStore(RecordedProcess& process, std::uint32_t thread, Nanos begin)
    : file_(process.file), thread_(thread), kept_(process.kept) {
  const bool may_map = process.may_map;
  const std::string live_path = leftover_path(format::kLiveSuffix);
  void* memory = may_map ? OutputFile(live_path).map(kBufferBytes) : nullptr;
  mapped_ = memory != nullptr;
  if (!mapped_) {
    if (may_map) ::unlink(live_path.c_str());
    memory =
        ::mmap(nullptr, kBufferBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
  }
  buffer_ = static_cast<LiveBuffer*>(memory);
  probe_ = std::make_unique<ThreadProbe>(process, thread, samples());
  buffer_->version = format::kVersion;
  buffer_->fate = Fate::last_seen;
  buffer_->thread = thread;
  buffer_->checkpoints[0].scale = clock_origin();
  buffer_->checkpoints[0].calls_end = begin;
  refresh_rate();
  std::atomic_ref(buffer_->magic).store(LiveBuffer::kMagicNumber, std::memory_order_release);
}

ThreadStore::~ThreadStore() {
  ::munmap(buffer_, kBufferBytes);
}

std::string ThreadStore::leftover_path(std::string_view suffix) const {
  return file_.path() + "." + std::to_string(thread_) + std::string(suffix);
}

void ThreadStore::retire(const format::LiveView& rows) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t progress = buffer_->progress.load(std::memory_order_relaxed);
  const std::uint64_t emptied = ((progress >> 32) + 1) << 32;
  const format::Checkpoint& previous = buffer_->checkpoint(progress);
  format::Checkpoint& next = buffer_->checkpoints[emptied >> 32 & 1];

  // The rows lie between two readings of the clock, so their times are interpolated.
  next.scale = read_clock(previous.scale);
  format::to_chunk(rows, next.scale, previous, chunk_);
  next.scale.nanos_per_tick = read_clock().nanos_per_tick;
  next.calls_end = chunk_.span.end;
  const std::vector<CallChunk::OpenRegion> open = open_before(chunk_, kNever);
  next.depth = static_cast<std::uint32_t>(open.size());
  std::ranges::copy(open, next.open.begin());
  totals_.add(chunk_, uses_, previous, next);
  if (kept_.skips(chunk_.span)) {
    skipped_.add(chunk_, uses_);
  } else if (!closed_ && buffer_->stop == Stop::none && kept_.keeps(chunk_.span)) {
    append_chunk(format::encode_calls(chunk_, thread_, columns_));
  }
  buffer_->progress.store(emptied, std::memory_order_release);
  if (probe_->should_write()) probe_->write(columns_);
}

void ThreadStore::append_chunk(const format::Frame& chunk) {
  if (const auto skipped = skipped_.take(thread_)) file_.define(format::encode(*skipped));
  const int error = file_.append(chunk);
  if (error == 0) return;
  const bool over_budget = error == ProcessFile::kOverBudget;
  buffer_->stop_errno = over_budget ? 0 : error;
  buffer_->stop = over_budget ? Stop::size_limit : Stop::write_failed;
}

void ThreadStore::warm_up() {
  const std::lock_guard lock(mutex_);
  const format::Checkpoint& checkpoint = buffer_->checkpoint(buffer_->progress);
  Ticks tick = checkpoint.scale.tick;
  for (format::LiveRow& row : buffer_->rows) {
    tick += 1000;
    row = {tick - 500, tick};
  }
  const Op op;
  format::to_chunk({buffer_->rows, {&op, 1}, {}}, checkpoint.scale, checkpoint, chunk_);
  format::encode_calls(chunk_, thread_, columns_);
}

void ThreadStore::refresh_rate() {
  const std::lock_guard lock(mutex_);
  format::store_shared(buffer_->checkpoints[buffer_->progress >> 32 & 1].scale.nanos_per_tick,
                       read_clock().nanos_per_tick);
}

void ThreadStore::set_fate(Fate fate) {
  // After a failure of the recorder, nothing is known of the rest of the thread's life.
  if (buffer_->stop != Stop::recorder_failed) {
    buffer_->ended_at = clock_now();
    buffer_->fate = fate;
  }
}

std::vector<format::Frame> ThreadStore::snapshot(Fate fate) {
  set_fate(fate);
  return format::to_frames(*buffer_, columns_);
}

void ThreadStore::save() {
  refresh_rate();
  const std::lock_guard lock(mutex_);
  if (mapped_ || closed_) return;
  if (probe_->should_write()) probe_->write(columns_);
  format::FrameSequence sequence;
  std::string bytes;
  for (const format::Frame& frame : probe_->snapshot(columns_)) sequence.append(frame, bytes);
  const bool finalized = buffer_->milestones.finalize_begin != 0;
  for (const format::Frame& frame : snapshot(finalized ? Fate::last_seen : Fate::saved)) {
    sequence.append(frame, bytes);
  }
  if (!tail_) tail_.emplace(leftover_path(format::kTailSuffix));
  if (tail_->write(saves_ % 2 * format::kSecondTailOffset, bytes) == 0) ++saves_;
}

void ThreadStore::append_state() {
  const std::lock_guard lock(mutex_);
  if (!closed_) file_.append(snapshot(Fate::last_seen).back());
}

void ThreadStore::abandon() {
  mapped_ ? set_fate(Fate::ended) : close();
}

void ThreadStore::close() {
  refresh_rate();
  const std::lock_guard lock(mutex_);
  if (closed_) return;
  closed_ = true;
  probe_->close(columns_);
  std::vector<format::Frame> frames = snapshot(Fate::ended);
  const format::FrameHeader& first = frames.front().header;
  if (frames.size() > 1 && buffer_->stop == Stop::none && kept_.keeps({first.begin, first.end})) {
    const Stop before = buffer_->stop;
    append_chunk(frames.front());
    if (buffer_->stop != before) frames = snapshot(Fate::ended);
  }
  // On a full disk the mapped buffer stays, as the only record of the totals.
  if (file_.append(frames.back()) == 0) remove_leftovers();
}

void ThreadStore::discard() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  remove_leftovers();
}

void ThreadStore::remove_leftovers() {
  if (mapped_) ::unlink(leftover_path(format::kLiveSuffix).c_str());
  if (tail_) ::unlink(tail_->path().c_str());
}

}  // namespace parallax::recorder
