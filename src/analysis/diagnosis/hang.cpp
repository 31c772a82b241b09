#include "analysis/diagnosis/hang.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <utility>

#include "store/words.h"

namespace parallax::diagnosis {
namespace {

using match::Blocked;
using match::Edge;
using match::Need;
using match::SharedRanks;

/// A send or a collective may return without its partner. After this long it evidently does not.
constexpr Nanos kPlainlyStuck = 100'000'000;
constexpr std::size_t kMaxNamed = 6;
/// Of the ranks that each one waits for. In a collective, half a job can wait for the other half.
constexpr std::size_t kMaxListed = 64;

using CallsByRank = std::map<Rank, std::vector<const Blocked*>>;

/// The lists of ranks that are waited for. Each is gone through once, however many share it.
struct Awaited {
  struct List {
    std::size_t hopeless = 0;  ///< how many of its ranks are stuck, or have finished
    std::vector<Rank> waiters;
  };
  std::map<SharedRanks, List> lists;
  std::map<Rank, std::vector<List*>> lists_with;  ///< by a stuck rank that may yet be freed
  std::vector<Rank> waiters_for_any;
};

class HangReader {
 public:
  HangReader(const Run& run, std::span<const Blocked> blocked)
      : run_(run), calls_(blocked.begin(), blocked.end()) {
    add_mismatched_collectives();
    for (const Blocked& call : calls_) {
      if (!call.needs.empty() && !(takes_any(call) && call.some_could_complete))
        call_of_.try_emplace(rank_of(call), &call);
    }
  }

  Hang explain() const {
    Hang hang;
    for (const auto& [rank, call] : call_of_)
      hang.waiters.push_back({rank, place_of(*call), partners(*call, kMaxListed)});
    const std::set<Rank> stuck = stuck_for_good();
    if (!stuck.empty()) {
      hang.deadlock = deadlock(stuck, hang.cycle);
      return hang;
    }
    // Those who wait for a rank that is not itself waiting are the nearest to the cause.
    std::vector<Rank> ranks;
    ranks.reserve(hang.waiters.size());
    for (const Waiter& waiter : hang.waiters) ranks.push_back(waiter.rank);
    std::map<SharedRanks, bool> known;
    const auto names_free_rank = [&](const Need& need) {
      const auto [answer, is_new] = known.try_emplace(need.ranks);
      if (is_new) {
        answer->second =
            std::ranges::any_of(*need.ranks, [&](Rank other) { return !call_of_.contains(other); });
      }
      return answer->second;
    };
    std::stable_partition(ranks.begin(), ranks.end(), [&](Rank rank) {
      return std::ranges::any_of(call_of_.at(rank)->needs, names_free_rank);
    });
    if (!ranks.empty()) hang.text = at_the_end() + waits_text(ranks) + ".";
    return hang;
  }

 private:
  Rank rank_of(const Blocked& call) const { return run_.threads[call.thread].rank; }
  const UnfinishedCall& unfinished(const Blocked& call) const {
    return *run_.threads[call.thread].unfinished;
  }
  Place place_of(const Blocked& call) const {
    return {unfinished(call).region, unfinished(call).site};
  }
  const std::string& name_of(const Blocked& call) const {
    return run_.regions[unfinished(call).region].name;
  }
  bool takes_any(const Blocked& call) const {
    return name_of(call) == "MPI_Waitany" || name_of(call) == "MPI_Waitsome";
  }

  /// The `most` lowest.
  static std::vector<Rank> partners(const Blocked& call, std::size_t most = ~std::size_t{0}) {
    std::vector<Rank> ranks;
    for (const Need& need : call.needs) {
      const std::span lowest = std::span(*need.ranks).first(std::min(most, need.ranks->size()));
      ranks.insert(ranks.end(), lowest.begin(), lowest.end());
    }
    std::ranges::sort(ranks);
    ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
    ranks.resize(std::min(most, ranks.size()));
    return ranks;
  }

  /// Ranks that take the same turn with different collectives wait for each other.
  void add_mismatched_collectives() {
    std::map<std::uint32_t, std::map<MpiRole, SharedRanks>> meetings;
    const auto role_of = [&](const Blocked& call) {
      return run_.regions[unfinished(call).region].role;
    };
    for (const Blocked& call : calls_) {
      if (call.meeting && collective_pattern(role_of(call)))
        meetings[*call.meeting].try_emplace(role_of(call), match::share_ranks({rank_of(call)}));
    }
    for (Blocked& call : calls_) {
      if (!call.meeting || !collective_pattern(role_of(call))) continue;
      for (const auto& [role, first] : meetings[*call.meeting]) {
        if (role != role_of(call)) call.needs.push_back({Edge::Kind::collective, first});
      }
    }
  }

  bool has_left(Rank rank) const {
    return run_.processes[rank].finalize && run_.threads_of(rank).front().fate == Fate::ended;
  }

  Nanos silence() const {
    Nanos last = run_.span.begin;
    for (const Blocked& call : calls_) last = std::max(last, unfinished(call).begin);
    return std::max(run_.job_end.value_or(0), run_.span.end) - last;
  }

  const char* at_the_end() const {
    return run_.job_end ? "When the job ended, " : "When last seen, ";
  }

  /// Whether the run goes on, by samples or saves, while all threads stay in their calls.
  bool shows_silence() const {
    return run_.job_end || std::ranges::any_of(run_.threads, [](const Thread& thread) {
             return !thread.samples.empty() || thread.fate == Fate::saved;
           });
  }

  Awaited find_awaited(const CallsByRank& stuck) const {
    Awaited awaited;
    const auto add = [&](Rank waiter, const SharedRanks& ranks) {
      if (ranks->empty()) return awaited.waiters_for_any.push_back(waiter);
      Awaited::List& list = awaited.lists[ranks];
      list.waiters.push_back(waiter);
      if (list.waiters.size() > 1) return;
      for (const Rank other : *ranks) {
        if (!has_left(other) && !stuck.contains(other)) continue;
        ++list.hopeless;
        if (!has_left(other)) awaited.lists_with[other].push_back(&list);
      }
    };
    for (const auto& [rank, calls] : stuck) {
      for (const Blocked* call : calls) {
        for (const Need& need : call->needs) add(rank, need.ranks);
      }
    }
    return awaited;
  }

  /// Strikes out every rank that could still go on, given those already struck out.
  std::set<Rank> stuck_for_good() const {
    const bool patient = !shows_silence() || silence() >= kPlainlyStuck;
    CallsByRank stuck;
    for (const Blocked& call : calls_) stuck[rank_of(call)].push_back(&call);
    std::erase_if(stuck, [&](const auto& entry) {
      // A thread that makes MPI calls, and is outside one, may yet send what is lacking.
      const auto free = [](const Thread& thread) {
        return !thread.unfinished && thread.fate != Fate::ended && !thread.calls.empty();
      };
      return std::ranges::any_of(run_.threads_of(entry.first), free);
    });
    Rank left = 0;
    for (Rank rank = 0; rank < run_.ranks(); ++rank)
      left += has_left(rank) && !stuck.contains(rank) ? 1 : 0;
    Awaited awaited = find_awaited(stuck);
    const auto hopeless = [&](const Need& need) {
      if (need.kind != Edge::Kind::receive && !patient) return false;
      if (need.ranks->empty()) return static_cast<Rank>(stuck.size()) + left == run_.ranks();
      return awaited.lists.at(need.ranks).hopeless != 0;
    };
    const auto may_return = [&](const Blocked* call) {
      if (!takes_any(*call)) return std::ranges::none_of(call->needs, hopeless);
      return call->needs.empty() || call->some_could_complete ||
             !std::ranges::all_of(call->needs, hopeless);
    };
    std::vector<Rank> to_check;
    to_check.reserve(stuck.size());
    for (const auto& [rank, calls] : stuck) to_check.push_back(rank);
    while (!to_check.empty()) {
      const auto entry = stuck.find(to_check.back());
      to_check.pop_back();
      if (entry == stuck.end() || std::ranges::none_of(entry->second, may_return)) continue;
      for (Awaited::List* list : awaited.lists_with[entry->first]) {
        if (--list->hopeless == 0) std::ranges::copy(list->waiters, std::back_inserter(to_check));
      }
      std::ranges::copy(std::exchange(awaited.waiters_for_any, {}), std::back_inserter(to_check));
      stuck.erase(entry);
    }
    std::set<Rank> ranks;
    for (const auto& [rank, calls] : stuck) ranks.insert(rank);
    return ranks;
  }

  std::string waits_text(const std::vector<Rank>& ranks) const {
    std::vector<std::pair<std::vector<Rank>, std::string>> groups;
    std::size_t named = 0;
    for (; named < ranks.size(); ++named) {
      const Blocked& call = *call_of_.at(ranks[named]);
      const Blocked* before = named == 0 ? nullptr : call_of_.at(ranks[named - 1]);
      if (before != nullptr && before->needs == call.needs && place_of(*before) == place_of(call)) {
        groups.back().first.push_back(ranks[named]);
        continue;
      }
      const std::vector<Rank> others = partners(call);
      std::string text = fmt::format("in {} for {}", place_text(run_, place_of(call)),
                                     others.empty() ? "any rank" : ranks_text(others));
      const Need& need = call.needs.front();
      if (call.needs.size() == 1 && need.kind != Edge::Kind::collective && need.tag != kAny)
        text += fmt::format(" (tag {})", need.tag);
      if (others.size() == 1 && has_left(others.front())) text += ", which has finished";
      if (groups.empty() || groups.back().second != text) {
        if (groups.size() == kMaxNamed) break;
        groups.emplace_back(std::vector<Rank>(), text);
      }
      groups.back().first.push_back(ranks[named]);
    }
    std::string text;
    for (const auto& [members, what] : groups) {
      text += fmt::format("{}{} waited {}", text.empty() ? "" : "; ", ranks_text(members), what);
    }
    return named == ranks.size()
               ? text
               : text + "; and so on for " + count_text(ranks.size() - named, "more rank");
  }

  Finding deadlock(const std::set<Rank>& stuck, std::vector<Rank>& cycle) const {
    // Following the waits ends in a cycle, or at a rank that waits for one that has finished.
    std::vector<Rank> trail;
    std::set<Rank> seen;
    std::optional<Rank> next = *stuck.begin();
    while (next && seen.insert(*next).second) {
      trail.push_back(*next);
      const std::vector<Rank> others = partners(*call_of_.at(*next));
      const auto other =
          std::ranges::find_if(others, [&](Rank rank) { return stuck.contains(rank); });
      next = other == others.end() ? std::nullopt : std::optional(*other);
    }
    trail.erase(trail.begin(), next ? std::ranges::find(trail, *next) : trail.end() - 1);
    if (next) cycle = trail;
    // MPI_Finalize and collectives are where the others pile up; the fault is seldom there.
    const Blocked& root = *call_of_.at(std::ranges::min(trail, {}, [&](Rank rank) {
      const Blocked& call = *call_of_.at(rank);
      return std::pair(name_of(call) == "MPI_Finalize",
                       call.needs.front().kind == Edge::Kind::collective);
    }));
    Finding finding{Cause::deadlock, silence(), location_of(run_, place_of(root)), trail};
    std::ranges::sort(finding.ranks);
    finding.headline = fmt::format("Deadlock: {} {} in {}", ranks_text(trail),
                                   trail.size() > 1 ? "wait for each other" : "waits for ever",
                                   place_text(run_, place_of(root)));
    finding.evidence = fmt::format("{}{}.", next ? "The cycle: " : at_the_end(), waits_text(trail));
    if (stuck.size() > trail.size())
      finding.evidence +=
          fmt::format(" In all, {} cannot go on.", count_text(stuck.size(), "rank"));
    const Edge::Kind kind = root.needs.front().kind;
    finding.advice =
        kind == Edge::Kind::collective
            ? "Make every rank of the communicator call the same collectives in the same order."
        : kind == Edge::Kind::send
            ? "A large or synchronous send returns only once it is being received. Use "
              "MPI_Sendrecv, or call MPI_Irecv before sending."
            : "Check that a matching send (rank, tag, communicator) is made before the sender "
              "itself waits. MPI_Sendrecv or MPI_Irecv lets two ranks exchange safely.";
    return finding;
  }

  const Run& run_;
  std::vector<Blocked> calls_;
  std::map<Rank, const Blocked*> call_of_;  ///< of the ranks that lack something
};

}  // namespace

Hang explain_hang(const Run& run, std::span<const match::Blocked> blocked) {
  return HangReader(run, blocked).explain();
}

}  // namespace parallax::diagnosis
