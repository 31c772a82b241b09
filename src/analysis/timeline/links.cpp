#include "analysis/timeline/links.h"

#include "analysis/diagnosis/call_timer.h"
#include "analysis/diagnosis/waits.h"
#include "store/match/walk.h"

namespace parallax::timeline {
namespace {

/// From `time` on, a call no longer waited for the thread `cause`.
struct Release {
  static constexpr format::FrameType kType = format::FrameType::values;
  Nanos time = 0;
  std::int64_t cause = 0;

  Span span() const { return {time, time}; }
};

class LinkReader {
 public:
  LinkReader(const Run& run, Span window, zoom::StepWriter& waits,
             zoom::ItemWriter<Release>& releases)
      : timer_(run, window, diagnosis::CodeMap(run)),
        waits_(waits),
        releases_(releases),
        reached_(run.threads.size(), -kMaxTime) {}

  void enter(const match::Call& call, std::span<const match::Mark> marks) {
    timer_.enter(call, marks);
  }

  void leave(const match::Call& call, std::span<const match::Edge> edges) {
    const diagnosis::CallTimer::Exit exit = timer_.leave(call, edges);
    reached_[call.thread] = exit.span.end;
    if (exit.cause != nullptr)
      releases_.add(call.thread, {exit.span.end - exit.cost, exit.cause->thread});
    if (const auto wait = diagnosis::wait_in(call.span, timer_.role_of(call), edges))
      waits_.add(call.thread, {call.span.begin, wait->time, static_cast<std::int64_t>(wait->kind)});
  }

  /// How far each thread got within the window.
  const std::vector<Nanos>& reached() const { return reached_; }

 private:
  diagnosis::CallTimer timer_;
  zoom::StepWriter& waits_;
  zoom::ItemWriter<Release>& releases_;
  std::vector<Nanos> reached_;
};

/// Goes back from the thread that ends last, and changes over wherever it had waited for another.
void trace_path(const zoom::PieceFile& releases, const std::vector<Nanos>& reached, Nanos start,
                zoom::StepWriter& path) {
  struct Cursor {
    std::size_t pieces_read = 0;
    std::vector<Release> unread;
  };
  std::vector<Cursor> cursors(reached.size());
  format::ColumnReader columns;
  const auto take_latest = [&](std::uint32_t thread, Nanos time) {
    auto& [pieces_read, unread] = cursors[thread];
    while (!unread.empty() && unread.back().time > time) unread.pop_back();
    if (unread.empty()) {
      const std::span<const zoom::Piece> pieces = releases.pieces(thread, 0);
      while (unread.empty() && pieces_read < pieces.size()) {
        const zoom::Piece& piece = pieces[pieces.size() - ++pieces_read];
        if (piece.span.begin <= time) unread = releases.items<Release>(piece, columns);
      }
      if (unread.empty()) return Release{start};
      while (unread.back().time > time) unread.pop_back();
    }
    const Release latest = unread.back();
    unread.pop_back();
    return latest;
  };
  auto thread = static_cast<std::uint32_t>(std::ranges::max_element(reached) - reached.begin());
  for (Nanos time = reached[thread]; time > start;) {
    const Release release = take_latest(thread, time);
    const Nanos from = std::max(start, release.time);
    if (from < time) path.add(thread, {from, time - from});
    time = from;
    thread = static_cast<std::uint32_t>(release.cause);
  }
}

}  // namespace

LinkSet<zoom::PieceFile> index_links(const Run& run, Span window, const LinkSet<Path>& paths,
                                     const zoom::OnProgress& progress) {
  constexpr std::size_t kReleasesPerPiece = 4096;
  const std::size_t threads = run.threads.size();
  zoom::StepWriter waits(paths.waits, threads);
  zoom::MessageWriter messages(paths.messages, threads);
  zoom::PieceWriter scratch(paths.path.string() + "-releases");
  zoom::ItemWriter<Release> releases(scratch, threads, kReleasesPerPiece);
  LinkReader reader(run, window, waits, releases);
  const auto read = [&](const match::Batch& batch) {
    batch.play(reader);
    progress(ratio(batch.steps.back().call.span.begin - run.span.begin, run.span.length()));
  };
  match::walk(run, {false, {read}, [&](const MatchedMessage& message) { messages.add(message); }});
  releases.end_all();
  zoom::StepWriter path(paths.path, threads);
  trace_path(scratch.snapshot(), reader.reached(), window.begin, path);
  return {waits.finish(), path.finish(), messages.finish()};
}

}  // namespace parallax::timeline
