// The part of the Matcher that says what unfinished calls still need.
#include "store/match/matcher.h"

namespace parallax::match {

std::optional<Need> Matcher::need_of(Rank rank, Operation operation,
                                     std::span<const Channel> unreceived,
                                     const std::vector<bool>& takes_any) {
  using enum Operation::Kind;
  if (operation.kind == collective) {
    SharedRanks absent = collectives_.absentees(rank, attendances_[operation.id]);
    if (absent->empty()) return std::nullopt;
    return Need{Edge::Kind::collective, std::move(absent)};
  }
  if (operation.kind == send || operation.kind == receive) {
    const Message& message = channels_[operation.id];
    const Channel& channel = message.channel;
    const Message::State other = message.ends[operation.kind == send ? kReceive : kSend].state;
    if (other != Message::State::absent && other != Message::State::never) return std::nullopt;
    if (operation.kind == receive)
      return Need{Edge::Kind::receive, share_ranks({channel.sender}), channel.tag};
    if (takes_any[channel.receiver]) return std::nullopt;
    return Need{Edge::Kind::send, share_ranks({channel.receiver}), channel.tag};
  }
  const Part& asked = parts_[operation.id];
  if ((operation.kind != probe && operation.kind != wildcard) || asked.peer == kNoRank)
    return std::nullopt;
  for (const Channel& channel :
       std::span(std::ranges::lower_bound(unreceived, rank, {}, &Channel::receiver),
                 std::ranges::upper_bound(unreceived, rank, {}, &Channel::receiver))) {
    if (channel.comm == asked.comm && (asked.peer == kAny || asked.peer == channel.sender) &&
        (asked.tag == kAny || asked.tag == channel.tag)) {
      return std::nullopt;
    }
  }
  return Need{Edge::Kind::receive, asked.peer == kAny ? share_ranks({}) : share_ranks({asked.peer}),
              asked.tag};
}

std::vector<Blocked> Matcher::blocked() {
  std::vector<Blocked> calls;
  if (std::ranges::none_of(ranks_, &RankState::stuck)) return calls;
  std::vector<Channel> unreceived = channels_.unreceived();
  std::ranges::sort(unreceived, {}, &Channel::receiver);

  // Ranks with an open wildcard that fits a message on its way to them.
  std::vector<bool> takes_any(ranks_.size());
  const auto note = [&](Rank rank, Operation operation) {
    const bool open_ended =
        operation.kind == Operation::Kind::wildcard || operation.kind == Operation::Kind::probe;
    if (open_ended && !need_of(rank, operation, unreceived, takes_any)) takes_any[rank] = true;
  };
  for (Rank rank = 0; rank < run_.ranks(); ++rank) {
    ranks_[rank].requests.for_each([&](Operation operation) { note(rank, operation); });
  }
  for (std::uint32_t thread = 0; thread < run_.threads.size(); ++thread) {
    for (const Operation operation : completing_[thread])
      note(run_.threads[thread].rank, operation);
  }

  for (std::uint32_t thread = 0; thread < run_.threads.size(); ++thread) {
    const Rank rank = run_.threads[thread].rank;
    if (!run_.threads[thread].unfinished || !ranks_[rank].stuck) continue;
    Blocked& call = calls.emplace_back(Blocked{thread});
    for (const Operation operation : completing_[thread]) {
      if (operation.kind == Operation::Kind::collective)
        call.meeting = attendances_[operation.id].meeting;
      std::optional<Need> need = need_of(rank, operation, unreceived, takes_any);
      call.some_could_complete |= !need;
      if (need) call.needs.push_back(std::move(*need));
    }
  }
  return calls;
}

}  // namespace parallax::match
