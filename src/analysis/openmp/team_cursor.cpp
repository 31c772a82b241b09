#include "analysis/openmp/team_cursor.h"

#include <utility>

#include "format/totals.h"

namespace parallax::openmp {
namespace {

Use use_of(const Region& region) {
  switch (region.activity) {
    case Activity::compute:
      return Use::useful;
    case Activity::mpi:
      return Use::mpi;
    case Activity::idle:
      return Use::idle;
    case Activity::openmp:
      break;
    default:
      return Use::other;
  }
  switch (region.construct) {
    case Construct::parallel:
    case Construct::barrier:
    case Construct::taskwait:
      return Use::idle;
    case Construct::acquire:
    case Construct::release:
      return Use::locking;
    default:
      return Use::scheduling;
  }
}

}  // namespace

Place place_of(Spot spot) {
  if (spot == 0) return {};
  return {static_cast<RegionId>((spot >> 32) - 1), static_cast<SiteId>(spot)};
}

std::vector<RegionKind> region_kinds(const Run& run) {
  std::vector<RegionKind> kinds;
  kinds.reserve(run.regions.size());
  for (const Region& region : run.regions) {
    kinds.push_back({use_of(region), region.construct,
                     region.activity == Activity::mpi && region.role != MpiRole::other &&
                         region.role != MpiRole::test && region.role != MpiRole::probe});
  }
  return kinds;
}

TeamCursor::TeamCursor(const Setting& setting, std::uint32_t thread, bool is_master)
    : run_(setting.run),
      thread_(run_.threads[thread]),
      window_(setting.window),
      kinds_(setting.kinds),
      reader_(setting.reader),
      index_(thread),
      is_master_(is_master),
      time_(std::clamp(thread_.life.begin, window_.begin, window_.end)) {
  if (has_counters(run_)) line_.emplace(run_, thread_, reader_);
  next_chunk_ = std::ranges::lower_bound(thread_.calls, window_.begin, {},
                                         [](const ChunkRef& chunk) { return chunk.span.end; }) -
                thread_.calls.begin();
  if (load()) {
    for (const auto& [region, site] : chunk_.open) enter(region, site, {});
  }
  while (has_row() && chunk_.end[row_] < window_.begin) step();
  share = {.arrival = in_barrier_ || (bodies_ == 0 && in_region()) ? share.arrival : kNever};
  is_member_ = bodies_ != 0;
}

bool TeamCursor::load() {
  while (next_chunk_ < thread_.calls.size()) {
    reader_.read(thread_, thread_.calls[next_chunk_++], chunk_);
    row_ = polls_ = 0;
    if (chunk_.rows() != 0 || next_chunk_ == thread_.calls.size()) break;
  }
  return row_ < chunk_.rows();
}

inline void TeamCursor::spend(const Frame& frame, Nanos until) {
  until = std::min(until, window_.end);
  if (until <= time_) return;
  const Span span{std::exchange(time_, until), until};
  share.times[static_cast<std::size_t>(frame.use)] += span.length();
  if (frame.use == Use::idle) return;
  if (share.arrival != kNever) share.busy_waiting += span.length();
  if (frame.use == Use::locking && frame.construct == Construct::acquire) {
    share.lock.add(frame.spot, span.length());
  }
  share.busy_until = until;
  if (frame.use != Use::useful) return;
  if (is_master_) share.function.add(frame.spot, span.length());
  if (line_) line_->add_during(span, counted_);
}

/// For the time after the last row that was read.
void TeamCursor::spend_rest(Nanos until) {
  until = std::min(until, thread_.life.end);
  const std::optional<UnfinishedCall>& last = thread_.unfinished;
  spend(open_.back(), last ? std::min(until, last->begin) : until);
  if (!last) return;
  const RegionKind& kind = kinds_[last->region];
  spend({spot_of(last->region, last->site), kind.use, kind.construct}, until);
}

inline TeamCursor::Event TeamCursor::enter(RegionId region, SiteId site,
                                           std::span<const Part> parts) {
  const RegionKind& kind = kinds_[region];
  Frame& frame = open_.emplace_back(Frame{spot_of(region, site), kind.use, kind.construct});
  const bool forks = is_master_ && !in_region();
  switch (kind.construct) {
    case Construct::parallel:
      ++parallels_;
      if (forks) {
        parallel_spot_ = frame.spot;
        body_spot_ = 0;
        return Event::fork;
      }
      share.nests = true;
      if (frame.use == Use::idle) frame.use = Use::nested_wait;
      break;
    case Construct::body:
      if (bodies_++ != 0) break;
      body_spot_ = frame.spot;
      team_ = parts.empty() ? 0 : parts.front().comm;
      if (!is_master_ && !std::exchange(is_member_, true)) clear_share();
      share.start = time_;
      share.arrival = kNever;
      if (!forks) break;
      parallel_spot_ = 0;
      return Event::fork;
    case Construct::barrier:
      if (bodies_ > 1 || parallels_ > (is_master_ ? 1U : 0U)) {
        frame.use = Use::nested_wait;
      } else if (!in_barrier_ && in_region()) {
        frame.is_team_barrier = in_barrier_ = true;
        barrier_is_past_ = false;
        share.arrival = time_;
        share.busy_waiting = 0;
      }
      break;
    case Construct::schedule:
      ++share.chunks;
      break;
    case Construct::task:
      ++share.tasks;
      break;
    case Construct::acquire:
      ++share.locks;
      break;
    default:
      if (kind.communicates) call_begin_ = time_;
  }
  return Event::none;
}

inline TeamCursor::Event TeamCursor::leave() {
  if (open_.size() == 1) return Event::none;
  const Frame frame = open_.back();
  open_.pop_back();
  if (frame.is_team_barrier) {
    in_barrier_ = false;
    event_spot_ = frame.spot;
    return barrier_is_past_ ? Event::none : Event::barrier;
  }
  if (frame.construct == Construct::parallel || frame.construct == Construct::body) {
    --(frame.construct == Construct::body ? bodies_ : parallels_);
    if (bodies_ == 0 && frame.construct == Construct::body)
      share.arrival = std::min(share.arrival, time_);
    return is_master_ && !in_region() ? Event::join : Event::none;
  }
  if (frame.use != Use::mpi || in_region() || !kinds_[*place_of(frame.spot).call].communicates)
    return Event::none;
  event_spot_ = frame.spot;
  return Event::mpi_call;
}

inline TeamCursor::Event TeamCursor::step() {
  const Op& op = chunk_.ops[chunk_.op[row_]];
  const Span span{chunk_.begin[row_], chunk_.end[row_]};
  ++row_;
  spend(open_.back(), span.begin);
  if (op.form == Form::leave) return leave();
  if (op.form == Form::polls) {
    spend({.use = Use::mpi}, time_ + format::clip(chunk_.polls[polls_++], span, window_).time);
    return Event::none;
  }
  const Event event = enter(op.region, op.site, chunk_.parts_of(op));
  if (op.form == Form::enter) return event;
  spend(open_.back(), span.end);
  const Event last = leave();
  return event == Event::fork ? Event::none : last;
}

TeamCursor::Event TeamCursor::next_event() {
  while (has_row()) {
    if (const Event event = step(); event != Event::none) return event;
  }
  spend_rest(window_.end);
  return Event::end;
}

void TeamCursor::follow(const TeamCursor& master, Event event) {
  const Nanos limit = master.time_;
  const auto note_team = [&] {
    is_guest_ = team_ != 0 && master.team_ != 0 && team_ != master.team_;
  };
  while (has_row() && chunk_.begin[row_] <= limit) {
    // A body that begins just as the master's region ends belongs to the next one.
    if (chunk_.begin[row_] == limit && event == Event::join) {
      const Op& op = chunk_.ops[chunk_.op[row_]];
      if (op.form != Form::leave && kinds_[op.region].construct == Construct::body) break;
    }
    if (step() != Event::barrier || event != Event::barrier) continue;
    note_team();
    // A barrier that ended before the master came is a nested team's.
    if (!is_guest_ && time_ >= master.share.arrival) return;
    share.arrival = kNever;
  }
  note_team();
  spend_rest(limit);
  barrier_is_past_ = in_barrier_;
}

Spot TeamCursor::region_spot() const {
  const Place parallel = place_of(parallel_spot_);
  const Place body = place_of(body_spot_);
  if (!parallel.call || !body.call) return parallel.call ? parallel_spot_ : body_spot_;
  // Extrae gives the line as the body's site, and Score-P as its definition.
  return spot_of(run_.regions[*body.call].line != 0 ? *body.call : *parallel.call,
                 body.site != kUnknownSite ? body.site : parallel.site);
}

}  // namespace parallax::openmp
