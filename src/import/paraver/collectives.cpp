#include "import/paraver/collectives.h"

#include "foreign/extrae.h"

namespace parallax::import::paraver {
namespace {

using Call = CollectiveCalls::Call;

/// A member's first two collectives that nobody leaves before all have entered.
struct Meetings {
  std::uint32_t task = 0;
  std::vector<Call> calls;
};

/// The turn in which each member takes part in the first meeting that all of them show.
std::vector<std::int64_t> first_common_turns(const std::vector<Meetings>& members) {
  const Call* latest = &members.front().calls.front();
  for (const Meetings& member : members) {
    if (member.calls.front().time > latest->time) latest = &member.calls.front();
  }
  // Members leave a meeting at about the same time.
  const auto distance = [latest](const Call& call) {
    return call.end < latest->time ? kNever : std::abs(call.end - latest->end);
  };
  std::vector<std::int64_t> turns;
  turns.reserve(members.size());
  for (const Meetings& member : members) {
    turns.push_back(std::ranges::min_element(member.calls, {}, distance)->turn);
  }
  return turns;
}

}  // namespace

Nanos CollectiveCalls::time() {
  while (!rows_.done() && (rows_.row().flags & CollectiveRow::kBegins) == 0) rows_.advance();
  return rows_.time();
}

Call CollectiveCalls::take() {
  Call call{rows_.row()};
  for (rows_.advance(); rows_.time() == call.time; rows_.advance()) {
    const CollectiveRow& more = rows_.row();
    if (more.thread != call.thread || (more.flags & (Call::kBegins | Call::kEnds)) != 0) break;
    call.flags |= more.flags;
    call.communicator |= more.communicator;
    call.sent |= more.sent;
    call.received |= more.received;
  }
  call.end = rows_.done() ? call.time : rows_.time();
  const std::uint32_t program = header_.tasks[task_].program;
  const auto known = header_.communicator_numbers.find({program, call.communicator});
  if (known != header_.communicator_numbers.end()) {
    if (header_.communicators[known->second].rank_of(task_)) call.group = known->second;
  } else if (!header_.programs[program].has_subgroups && call.communicator <= 1) {
    call.group = program;
  }
  if (call.group) call.turn = turns_[*call.group]++;
  return call;
}

CollectiveIndex::CollectiveIndex(const Header& header, const Records& records,
                                 const EventTable& table, const Path& scratch_folder)
    : roots_(scratch_folder, header.communicators.size(), 8 << 20) {
  if (!records.extent.has_init) align(header, records, table);
  // Task by task, so that the outcome is the same each time if several claim to be the root.
  for (std::uint32_t task = 0; records.extent.has_roots && task < header.tasks.size(); ++task) {
    for (CollectiveCalls calls(header, records, task); calls.time() != kNever;) {
      const Call call = calls.take();
      if (!call.group || (call.flags & Call::kRoot) == 0) continue;
      const std::int64_t turn = call.turn - excess(*call.group, task);
      if (turn >= 0) roots_.add(*call.group, {turn, task});
    }
  }
  roots_.finish();
}

/// A cut falls between the members' entries into some collectives. Counting from the cut would
/// then pair each collective with the one after it.
void CollectiveIndex::align(const Header& header, const Records& records, const EventTable& table) {
  std::map<std::uint32_t, std::vector<Meetings>> groups;
  for (std::uint32_t task = 0; task < header.tasks.size(); ++task) {
    for (CollectiveCalls calls(header, records, task); calls.time() != kNever;) {
      const Call call = calls.take();
      if (!call.group) continue;
      std::vector<Meetings>& members = groups[*call.group];
      const bool is_new = members.empty() || members.back().task != task;
      if (!is_new && members.back().calls.size() == 2) continue;
      const std::string name = mpi_function_name(table, extrae::kMpiCollective, call.function);
      const MpiRole role = mpi_role(name);
      if (name.starts_with("MPI_I") || (role != MpiRole::barrier && role != MpiRole::all_to_all)) {
        continue;
      }
      if (is_new) members.push_back({task});
      members.back().calls.push_back(call);
    }
  }
  for (const auto& [group, members] : groups) {
    if (members.empty()) continue;
    const std::vector<std::int64_t> turns = first_common_turns(members);
    const std::int64_t least = std::ranges::min(turns);
    for (std::size_t index = 0; index < turns.size(); ++index) {
      if (turns[index] != least) excess_[{group, members[index].task}] = turns[index] - least;
    }
  }
}

std::int64_t CollectiveIndex::excess(std::uint32_t group, std::uint32_t task) const {
  const auto found = excess_.find({group, task});
  return found == excess_.end() ? 0 : found->second;
}

std::optional<Call> ThreadCollectives::find(Nanos time, std::uint64_t function) {
  if (!calls_) calls_.emplace(header_, records_, header_.task_of[thread_]);
  while (calls_->time() <= time) {
    const Call call = calls_->take();
    if (call.time == time && call.thread == thread_ && call.function == function) return call;
  }
  return std::nullopt;
}

Rank ThreadCollectives::find_root(Membership& membership, std::uint32_t group, std::int64_t turn) {
  if (!membership.roots) membership.roots.emplace(index_.roots(), group);
  auto& roots = *membership.roots;
  while (roots.time() < turn) roots.advance();
  if (roots.time() == turn) return header_.world_rank(static_cast<std::uint32_t>(roots.row().task));
  tally_.add(Oddity::unknown_root);
  return kNoRank;
}

void ThreadCollectives::add_parts(Nanos time, std::uint64_t function, const MpiCall& call,
                                  std::vector<Part>& parts) {
  const std::optional<Pattern> pattern = collective_pattern(call.role);
  if (!pattern || !call.followed) return tally_.add(Oddity::unfollowed_collective);
  const std::optional<Call> found = find(time, function);
  if (!found || !found->group) return tally_.add(Oddity::unknown_communicator);
  const std::uint32_t group = *found->group;
  const std::uint32_t task = header_.task_of[thread_];
  const Header::Communicator& communicator = header_.communicators[group];
  const CommKey key = communicator.key;
  const auto size = static_cast<std::int32_t>(communicator.members.size());

  const auto [known, is_new] = memberships_.try_emplace(group);
  Membership& membership = known->second;
  if (is_new) membership.excess = index_.excess(group, task);
  if (is_new && key != kWorldComm) {
    const Rank own = communicator.rank_of(task).value_or(kNoRank);
    parts.push_back({.kind = PartKind::joined, .peer = own, .tag = size, .comm = key});
  }
  const std::int64_t turn = found->turn - membership.excess;
  if (turn < 0) return tally_.add(Oddity::split_collective);
  const bool rooted = pattern == Pattern::one_to_all || pattern == Pattern::all_to_one;
  parts.push_back({.kind = PartKind::collective,
                   .detail = static_cast<std::uint8_t>(*pattern),
                   .peer = rooted ? find_root(membership, group, turn) : kNoRank,
                   .tag = size,
                   .comm = key,
                   .bytes = found->sent});
  if (found->received == 0) return;
  parts.push_back({.kind = PartKind::collective_gets, .comm = key, .bytes = found->received});
}

}  // namespace parallax::import::paraver
