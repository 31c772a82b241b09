#include "store/match/matcher.h"

namespace parallax::match {
namespace {

Channel incoming(Rank rank, const Part& part) {
  return {part.peer, rank, part.tag, part.comm};
}

}  // namespace

Matcher::Matcher(const Run& run, CallSource& source, Scheduler& scheduler, BatchWriter& out,
                 Channels::Visit visit)
    : run_(run),
      scheduler_(scheduler),
      out_(out),
      channels_(run, out, std::move(visit)),
      collectives_(run, out),
      completing_(run.threads.size()),
      claimed_(run.threads.size(), kNoMessage) {
  const bool cancels = names_cancel(run);
  ranks_.reserve(run.processes.size());
  for (Rank rank = 0; rank < run.ranks(); ++rank) {
    const Process& process = run.processes[rank];
    ranks_.push_back({.ended = !process.recorded(),
                      .threaded = process.thread_count > 1,
                      .foresight = {run, rank, source, cancels}});
  }
}

inline void Matcher::add_completing(const Call& call, Operation operation) {
  Operation& added = completing_[call.thread].emplace_back();
  added.kind = operation.kind;
  added.id = operation.id;
}

inline void Matcher::hold(Rank rank, const Call& call, RequestId request, Operation operation) {
  if (request == kNoRequest) {
    add_completing(call, operation);
  } else if (ranks_[rank].threaded) {
    ranks_[rank].requests.start(call.thread, request, operation);
  } else {
    ranks_[rank].requests.open(request, operation, [&](Operation lost) { dispose(lost, nullptr); });
  }
}

Matcher::Operation Matcher::remember(Operation::Kind kind, const Part& part) {
  const std::uint32_t id = parts_.take();
  parts_[id] = part;
  return {kind, id};
}

inline void Matcher::dispose(Operation operation, const Call* call) {
  if (operation.kind <= Operation::Kind::receive) {
    channels_.finish(operation.kind == Operation::Kind::send ? kSend : kReceive, operation.id,
                     call);
  } else if (operation.kind == Operation::Kind::collective) {
    collectives_.leave(attendances_[operation.id]);
    attendances_.give_back(operation.id);
  } else {
    parts_.give_back(operation.id);
  }
}

inline void Matcher::start_message(Rank rank, const Call& call, const Part& part, Nanos time,
                                   bool probed) {
  const bool sends = part.kind == PartKind::send;
  Channel channel = sends ? Channel{rank, part.peer, part.tag, part.comm} : incoming(rank, part);
  bool known = part.peer >= 0 && (part.kind != PartKind::receive_post || part.tag != kAny);
  if (Foresight& foresight = ranks_[rank].foresight; foresight.in_doubt(part)) {
    const Part outcome = foresight.next_outcome();
    if (outcome.kind == PartKind::cancelled) return;
    if (!sends && (outcome.kind == PartKind::receive || outcome.kind == PartKind::released)) {
      channel = incoming(rank, outcome);
      known = outcome.peer >= 0 && outcome.tag != kAny;
    }
  }
  if (!known) {
    if (!sends) hold(rank, call, part.request, remember(Operation::Kind::wildcard, part));
    return;
  }
  const Rank peer = sends ? channel.receiver : channel.sender;
  const MessageId id =
      channels_.start(sends ? kSend : kReceive, channel, part, call, time, ranks_[peer].ended);
  // One thread may be waiting for a message that another has posted the receive for.
  if (channels_[id].awaited || (sends && ranks_[peer].threaded)) scheduler_.wake(peer);
  if (probed) claimed_[call.thread] = id;
  hold(rank, call, part.request, {sends ? Operation::Kind::send : Operation::Kind::receive, id});
}

inline void Matcher::complete(Rank rank, const Call& call, const Part& part, Nanos time) {
  const Operation* operation = ranks_[rank].requests.take(call.thread, part.request);
  if (part.kind == PartKind::receive &&
      (!operation || operation->kind != Operation::Kind::receive)) {
    if (operation) dispose(*operation, nullptr);
    Part blocking = part;
    blocking.request = kNoRequest;
    start_message(rank, call, blocking, time, false);
  } else if (operation && (part.kind == PartKind::cancelled || part.kind == PartKind::released)) {
    dispose(*operation, part.kind == PartKind::released ? &call : nullptr);
  } else if (operation) {
    add_completing(call, *operation);
  }
}

void Matcher::enter(Rank rank, const Call& call, std::span<const Part> parts, Nanos time) {
  const auto attend = [&](const Attendance& own, RequestId request) {
    const std::uint32_t id = attendances_.take();
    attendances_[id] = own;
    hold(rank, call, request, {Operation::Kind::collective, id});
    collectives_.for_each_released(rank, own, [&](Rank member) { scheduler_.wake(member); });
  };
  bool probed = false;
  bool meets = false;
  for (const Part& part : parts) {
    switch (part.kind) {
      case PartKind::send:
        start_message(rank, call, part, time, false);
        break;
      case PartKind::receive_post:
        if (part.request != kNoRequest || call.unfinished)
          start_message(rank, call, part, time, probed);
        break;
      case PartKind::probe:
        probed = true;
        claimed_[call.thread] = kNoMessage;
        hold(rank, call, kNoRequest, remember(Operation::Kind::probe, part));
        break;
      case PartKind::collective:
        meets = true;
        attend(collectives_.arrive(rank, call, parts.subspan(&part - parts.data()), time),
               part.request);
        break;
      case PartKind::joined:
        collectives_.join(rank, part);
        break;
      case PartKind::put:
      case PartKind::get:
        hold(rank, call, part.request, remember(Operation::Kind::one_sided, part));
        break;
      case PartKind::file_read:
      case PartKind::file_write:
        hold(rank, call, meets ? kNoRequest : part.request, remember(Operation::Kind::file, part));
        break;
      case PartKind::collective_gets:
      case PartKind::neighbour:
        break;
      default:
        complete(rank, call, part, time);
    }
  }
  ranks_[rank].stuck |= call.unfinished;
  if (meets || call.region == kNoRegion) return;
  const MpiRole role = run_.regions[call.region].role;
  if (role == MpiRole::init || role == MpiRole::finalize) {
    attend(collectives_.arrive_at_milestone(rank, call, time), kNoRequest);
  }
}

MessageId Matcher::probed_message(Rank rank, Operation probe) const {
  return channels_.first_waiting(incoming(rank, parts_[probe.id]));
}

/// MPI sets no order among receives that two threads are inside at once. The one that returns
/// first must have had the earlier message.
bool Matcher::trade_with_other_thread(Rank rank, std::uint32_t thread, Operation& receive) {
  const Process& process = run_.processes[rank];
  const Message& own = channels_[receive.id];
  for (std::uint32_t number = 0; number < process.thread_count; ++number) {
    if (process.first_thread + number == thread) continue;
    for (Operation& other : completing_[process.first_thread + number]) {
      if (other.kind != Operation::Kind::receive) continue;
      const Message& message = channels_[other.id];
      const bool earlier =
          message.ends[kSend].seen() &&
          (!own.ends[kSend].seen() || message.ends[kSend].time < own.ends[kSend].time);
      if (earlier && message.channel == own.channel &&
          message.ends[kReceive].thread != own.ends[kReceive].thread) {
        std::swap(other, receive);
        return true;
      }
    }
  }
  return false;
}

Matcher::Readiness Matcher::readiness(Rank rank, const Call& call, Nanos exit) {
  Readiness readiness = Readiness::ready;
  if (call.unfinished) return readiness;
  const auto absent = [&](MessageId id, Side side) {
    return channels_[id].ends[side].state == Message::State::absent;
  };
  const auto await = [&](MessageId id, Rank peer) {
    channels_.await(id);
    scheduler_.call_for(peer);
  };
  Unsettled& unsettled = ranks_[rank].unsettled;
  const std::size_t others_below = std::exchange(unsettled.apart_from_sends, 0);
  const auto note_incomplete = [&](std::size_t left, bool is_send) {
    const auto count = static_cast<std::uint32_t>(left);
    if (readiness == Readiness::ready) unsettled.of_any_kind = count;
    if (!is_send) unsettled.apart_from_sends = std::max(unsettled.apart_from_sends, count);
    readiness = Readiness::unsure;
  };
  // The last operation is the likeliest to be incomplete.
  std::vector<Operation>& operations = completing_[call.thread];
  for (std::size_t left = std::min<std::size_t>(operations.size(), unsettled.of_any_kind);
       left != 0; --left) {
    Operation* operation = &operations[left - 1];
    if (operation->kind == Operation::Kind::send) {
      if (!absent(operation->id, kReceive) || readiness == Readiness::unsure) continue;
      const Rank receiver = channels_[operation->id].channel.receiver;
      if (scheduler_.time_of(receiver) >= exit) continue;
      await(operation->id, receiver);
      note_incomplete(left, true);
      left = std::min(left, others_below + 1);
    } else if (operation->kind == Operation::Kind::receive) {
      const auto too_late = [&] {
        return absent(operation->id, kSend) || channels_[operation->id].ends[kSend].time > exit;
      };
      while (ranks_[rank].threaded && too_late() &&
             trade_with_other_thread(rank, call.thread, *operation)) {
      }
      const Rank sender = channels_[operation->id].channel.sender;
      if (!absent(operation->id, kSend) || ranks_[sender].ended) continue;
      await(operation->id, sender);
      note_incomplete(left, false);
      return Readiness::overdue;
    } else if (operation->kind == Operation::Kind::probe) {
      const MessageId claimed = claimed_[call.thread];
      if (claimed != kNoMessage ? absent(claimed, kSend)
                                : probed_message(rank, *operation) == kNoMessage) {
        note_incomplete(left, false);
      }
    } else if (operation->kind == Operation::Kind::collective) {
      const Attendance& own = attendances_[operation->id];
      if (collectives_.settled(rank, own, exit)) continue;
      note_incomplete(left, false);
      if (own.certain) return Readiness::overdue;
    }
  }
  return readiness;
}

inline void Matcher::add_message_edge(Edge::Kind kind, MessageId id, Nanos exit) {
  Edge& edge = out_.batch.edges.emplace_back();
  edge.kind = kind;
  if (id == kNoMessage) return;
  const Message& message = channels_[id];
  const bool sends = kind == Edge::Kind::send;
  const Message::End& needed = message.ends[sends ? kReceive : kSend];
  edge.bytes = kind == Edge::Kind::probe ? 0 : message.bytes;
  edge.own_slot = message.ends[sends ? kSend : kReceive].slot;
  if (!needed.seen() || (kind != Edge::Kind::receive && needed.time >= exit)) return;
  edge.certain = !sends || message.mode == SendMode::synchronous;
  edge.waits_until = edge.time = needed.time;
  edge.thread = needed.thread;
  if (!sends || message.mode != SendMode::buffered) edge.slot = needed.slot;
}

void Matcher::leave(Rank rank, const Call& call, Nanos exit) {
  RankState& state = ranks_[rank];
  state.unsettled = {};
  if (state.threaded)
    state.requests.publish(call.thread, [&](Operation lost) { dispose(lost, nullptr); });
  if (call.unfinished) return;
  std::vector<Operation>& operations = completing_[call.thread];
  for (const Operation operation : operations) {
    using enum Operation::Kind;
    if (operation.kind <= receive) {
      add_message_edge(operation.kind == send ? Edge::Kind::send : Edge::Kind::receive,
                       operation.id, exit);
    } else if (operation.kind == probe) {
      const MessageId claimed = claimed_[call.thread];
      add_message_edge(Edge::Kind::probe,
                       claimed != kNoMessage ? claimed : probed_message(rank, operation), exit);
    } else if (operation.kind == collective) {
      collectives_.add_edges(rank, attendances_[operation.id], exit);
    } else if (operation.kind != wildcard) {
      out_.batch.edges.push_back(
          {.kind = operation.kind == file ? Edge::Kind::file : Edge::Kind::one_sided,
           .bytes = parts_[operation.id].bytes});
    }
    dispose(operation, &call);
  }
  operations.clear();
}

}  // namespace parallax::match
