#include "store/match/collectives.h"

#include <functional>

#include "store/typed_text.h"

namespace parallax::match {
namespace {

/// In the forms with a count for each peer, a count of 0 lets a member leave early.
bool has_one_count(std::string_view function) {
  const std::string name = lower_case(function);
  return std::ranges::none_of(std::array{"gatherv", "scatterv", "allv", "allw", "reduce_scatter"},
                              [&](const char* form) { return name.find(form) != name.npos; });
}

enum class Needs { nobody, root, all, some };

Needs needs_of(Rank rank, const Attendance& own) {
  switch (own.pattern) {
    case Pattern::one_to_all:
      return own.root == rank || own.root < 0 ? Needs::nobody : Needs::root;
    case Pattern::all_to_one:
      return own.root == rank ? Needs::all : Needs::nobody;
    case Pattern::scan:
    case Pattern::neighbours:
      return Needs::some;
    default:
      return Needs::all;
  }
}

}  // namespace

Collectives::Collectives(const Run& run, BatchWriter& out)
    : run_(run), out_(out), all_recorded_(std::ranges::all_of(run.processes, &Process::recorded)) {
  for (const Region& region : run.regions) {
    moves_data_between_all_.push_back(has_one_count(region.name));
  }
  for (const Thread& thread : run.threads) {
    for (const Part& part : thread.skipped.counts) {
      if (part.kind != PartKind::collective) continue;
      Comm& comm = comms_[comm_of(part.comm)];
      const std::uint64_t turn = comm.members[thread.rank].turn += part.bytes;
      comm.first_whole_turn = std::max(comm.first_whole_turn, turn);
    }
  }
}

std::uint32_t Collectives::comm_of(CommKey key) {
  const auto [entry, is_new] = comm_numbers_.try_emplace(key, comms_.size());
  if (is_new) comms_.emplace_back();
  return entry->second;
}

[[gnu::noinline]] void Collectives::join(Rank rank, const Part& joined) {
  Comm& comm = comms_[comm_of(joined.comm)];
  comm.members[rank].place = joined.peer;
  if (joined.peer != 0) return;
  comm.has_two_groups |= comm.leader != kNoRank && comm.leader != rank;
  comm.leader = rank;
}

[[gnu::noinline]] Attendance Collectives::attend(Rank rank, const Call& call, const Part& part,
                                                 Nanos time) {
  // Each rank has its own MPI_COMM_SELF, whatever its key.
  const bool alone = part.tag == 1;
  const std::uint32_t number = comm_of(alone ? mix(~CommKey{0}, rank) : part.comm);
  Comm& comm = comms_[number];
  Member& member = comm.members[rank];
  const auto [entry, is_new] = comm.meetings.try_emplace(member.turn, 0);
  if (is_new) entry.value() = meetings_.take();
  Meeting& meeting = meetings_[entry->second];
  if (is_new) {
    meeting.comm = number;
    meeting.turn = member.turn;
    meeting.members = part.tag > 0 ? part.tag : run_.worlds[run_.processes[rank].world].size;
    meeting.partial = member.turn < comm.first_whole_turn;
    meeting.slot = out_.mark(Mark::Kind::opens, 0);
  } else {
    out_.batch.marks.push_back({Mark::Kind::joins, meeting.slot});
  }
  ++member.turn;
  const Arrival arrival{time, out_.mark(Mark::Kind::arrival, part.bytes), call.thread, rank,
                        member.place == kNoRank ? rank : member.place};
  meeting.arrivals.push_back(arrival);
  if (std::pair(time, rank) > std::pair(meeting.last.time, meeting.last.rank))
    meeting.last = arrival;
  if (part.peer == rank) {
    meeting.root = arrival;
  } else {
    meeting.first_other = std::min(meeting.first_other, time);
  }
  return {entry->second, arrival.slot, arrival.place, part.peer, part.pattern(), false, part.bytes};
}

Attendance Collectives::arrive(Rank rank, const Call& call, std::span<const Part> parts,
                               Nanos time) {
  Attendance own = attend(rank, call, parts.front(), time);
  Meeting& meeting = meetings_[own.meeting];
  if (own.pattern == Pattern::neighbours) meeting.neighbours[rank].first = meeting.arrivals.back();
  for (const Part& part : parts.subspan(1)) {
    if (part.kind == PartKind::collective_gets) {
      own.bytes = std::max(own.bytes, part.bytes);
    } else if (part.kind == PartKind::neighbour) {
      meeting.neighbours[rank].second.push_back(part.peer);
    } else {
      break;
    }
  }
  const bool needs_data =
      own.pattern <= Pattern::all_to_one && own.bytes != 0 && moves_data_between_all_[call.region];
  own.certain = (own.pattern == Pattern::barrier || needs_data) && !meeting.partial &&
                all_recorded_ && !comms_[meeting.comm].has_two_groups;
  return own;
}

Attendance Collectives::arrive_at_milestone(Rank rank, const Call& call, Nanos time) {
  const auto role = static_cast<std::uint64_t>(run_.regions[call.region].role);
  const Part part{.kind = PartKind::collective,
                  .detail = static_cast<std::uint8_t>(Pattern::management),
                  .comm = mix(mix(~CommKey{1}, role), run_.processes[rank].world)};
  return attend(rank, call, part, time);
}

bool Collectives::settled(Rank rank, const Attendance& own, Nanos exit) const {
  const Meeting& meeting = meetings_[own.meeting];
  switch (needs_of(rank, own)) {
    case Needs::nobody:
      return true;
    case Needs::root:
      return meeting.root.slot != kNoSlot;
    case Needs::all:
      return meeting.complete() && (own.certain || meeting.last.time <= exit);
    default:
      return false;
  }
}

/// Members ask in the order of their exits, so arrivals move once from a heap to a stack, in which
/// both times and places rise.
const Arrival* Collectives::latest_before(Meeting& meeting, Nanos time, Rank below_place) {
  const auto later = [](const Arrival& one, const Arrival& other) {
    return std::pair(one.time, one.rank) > std::pair(other.time, other.rank);
  };
  for (; meeting.ordered < meeting.arrivals.size(); ++meeting.ordered) {
    meeting.ahead.push_back(meeting.arrivals[meeting.ordered]);
    std::ranges::push_heap(meeting.ahead, later);
  }
  std::vector<Arrival>& behind = meeting.behind;
  while (!meeting.ahead.empty() && meeting.ahead.front().time < time) {
    while (!behind.empty() && behind.back().place >= meeting.ahead.front().place) behind.pop_back();
    behind.push_back(meeting.ahead.front());
    std::ranges::pop_heap(meeting.ahead, later);
    meeting.ahead.pop_back();
  }
  const auto after = std::ranges::lower_bound(behind, below_place, {}, &Arrival::place);
  return after == behind.begin() || after[-1].time >= time ? nullptr : &after[-1];
}

[[gnu::noinline]] void Collectives::add_edges(Rank rank, const Attendance& own, Nanos exit) {
  Meeting& meeting = meetings_[own.meeting];
  const Needs needs = needs_of(rank, own);
  const bool is_settled = settled(rank, own, exit);
  const auto add_edge = [&](std::uint64_t bytes) -> Edge& {
    Edge& edge = out_.batch.edges.emplace_back();
    edge.kind = Edge::Kind::collective;
    edge.pattern = own.pattern;
    edge.certain = own.certain && is_settled;
    edge.own_slot = own.slot;
    edge.members = static_cast<Rank>(meeting.members);
    edge.bytes = bytes;
    return edge;
  };
  const auto need = [exit](Edge& edge, const Arrival* arrival) {
    if (arrival == nullptr || arrival->slot == kNoSlot) return;
    edge.waits_until = arrival->time;
    if (arrival->time > exit && !edge.certain) return;
    std::tie(edge.slot, edge.thread, edge.time) =
        std::tie(arrival->slot, arrival->thread, arrival->time);
  };
  if (own.pattern == Pattern::neighbours) {
    for (const Rank peer : meeting.neighbours[rank].second) {
      const auto neighbour = meeting.neighbours.find(peer);
      if (neighbour == meeting.neighbours.end() || neighbour->second.first.time >= exit) continue;
      need(add_edge(0), &neighbour->second.first);
    }
  }
  Edge& edge = add_edge(own.bytes);
  if (needs == Needs::root) {
    need(edge, &meeting.root);
    if (!is_settled && !meeting.partial && all_recorded_) edge.waits_until = exit;
  } else if (needs == Needs::all && is_settled) {
    need(edge, &meeting.last);
    edge.slot = meeting.slot;
  } else if (needs == Needs::all) {
    need(edge, latest_before(meeting, exit, std::numeric_limits<Rank>::max()));
    if (!meeting.partial && all_recorded_) edge.waits_until = exit;
  } else if (own.pattern == Pattern::scan) {
    need(edge, latest_before(meeting, exit, own.place));
  }
  if (own.pattern == Pattern::all_to_one && needs == Needs::all) {
    edge.waits_until =
        meeting.members > 1 && !meeting.partial ? std::min(meeting.first_other, exit) : -kMaxTime;
  }
}

[[gnu::noinline]] void Collectives::leave(const Attendance& own) {
  Meeting& meeting = meetings_[own.meeting];
  // Where a member is missing for good, the meeting ends when all who came have left.
  const bool expects_more = !meeting.complete() && !meeting.partial && all_recorded_;
  constexpr std::size_t kMaxOpenMeetings = std::size_t{1} << 16;
  if (++meeting.left < meeting.arrivals.size()) return;
  if (expects_more && meetings_.in_use() < kMaxOpenMeetings) return;
  Comm& comm = comms_[meeting.comm];
  if (expects_more) comm.first_whole_turn = std::max(comm.first_whole_turn, meeting.turn + 1);
  comm.meetings.erase(meeting.turn);
  out_.release(meeting.slot);
  for (const Arrival& arrival : meeting.arrivals) out_.release(arrival.slot);
  meeting.left = meeting.ordered = 0;
  meeting.last = meeting.root = {};
  meeting.first_other = kNever;
  for (auto* list : {&meeting.arrivals, &meeting.ahead, &meeting.behind}) list->clear();
  meeting.neighbours.clear();
  meetings_.give_back(own.meeting);
}

SharedRanks Collectives::absentees(Rank rank, const Attendance& own) {
  Meeting& meeting = meetings_[own.meeting];
  if (meeting.complete()) return share_ranks({});
  const Comm& comm = comms_[meeting.comm];
  const auto absent = [&](Rank other) {
    const auto member = comm.members.find(other);
    return member == comm.members.end() || member->second.turn <= meeting.turn;
  };
  if (needs_of(rank, own) == Needs::root && absent(own.root)) return share_ranks({own.root});
  if (meeting.absentees) return meeting.absentees;
  std::vector<Rank> ranks;
  const World& world = run_.worlds[run_.processes[rank].world];
  if (meeting.members == static_cast<std::size_t>(world.size)) {
    for (Rank other = 0; other < world.size; ++other) ranks.push_back(world.first_rank + other);
  } else {
    for (const auto& [other, member] : comm.members) ranks.push_back(other);
    std::ranges::sort(ranks);
  }
  std::erase_if(ranks, std::not_fn(absent));
  ranks.shrink_to_fit();
  meeting.absentees = share_ranks(std::move(ranks));
  return meeting.absentees;
}

}  // namespace parallax::match
