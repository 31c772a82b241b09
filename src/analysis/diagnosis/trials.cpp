#include "analysis/diagnosis/trials.h"

#include "analysis/diagnosis/findings.h"
#include "analysis/diagnosis/insides.h"
#include "analysis/diagnosis/machine_findings.h"
#include "store/words.h"

namespace parallax::diagnosis {
namespace {

/// Whether what varies from visit to visit looks like the machine's doing: slight, or rare and on
/// no rank in particular.
bool is_noise(const Survey& survey, const Suspect& suspect, Nanos gain) {
  if (ratio(gain, suspect.fair_share) < 0.15) return true;
  const auto sum = [&](auto measure) {
    return survey.by_rank(suspect.sections, [&](CellId cell) {
      return static_cast<Nanos>(measure(survey.cells[cell]));
    });
  };
  const RankTimes spikes = sum([](const CellFacts& cell) { return cell.spikes.time; });
  const Nanos spike_count = total(sum([](const CellFacts& cell) { return cell.spikes.count; }));
  const Nanos visits = sum([](const CellFacts& cell) { return cell.work.count; }).front().time;
  if (total(spikes) < gain / 2 || ratio(spike_count, visits) > 0.2) return false;
  return spike_count < 3 || ratio(spikes.front().time, total(spikes)) < 0.9;
}

/// A function that is called from several regions is one cause of imbalance, with one cure.
bool blame_one_function(const Finding& one, const Finding& other) {
  for (const Finding* finding : {&one, &other}) {
    if (!finding->place || !finding->hot_spot || !finding->hot_spot->is_conclusive()) return false;
  }
  return one.cause == other.cause && one.ranks == other.ranks && one.location.line != 0 &&
         one.location.file == other.location.file &&
         one.location.function == other.location.function &&
         // Two loops of one long routine are two causes.
         (one.location.line == other.location.line ||
          one.region_location.value_or(one.location).function != one.location.function);
}

class Court {
 public:
  Court(const Survey& survey, std::span<const RankCure> rank_cures)
      : survey_(survey),
        rank_cures_(rank_cures),
        suspects_(find_suspects(survey)),
        turns_(find_turns(survey, suspects_)),
        scenarios_{{}, Scenario::ideal_network()} {}

  Trials judge() {
    try_transfers();
    try_files();
    try_dependencies();
    try_balancing();
    try_turns();
    try_rank_cures();
    times_ = replay(survey_, scenarios_);
    for (const std::function<void()>& verdict : verdicts_) verdict();
    judge_balancing();
    for (const RankTrial& trial : rank_trials_) {
      if (!trial.is_covered) keep(gain_of(trial), [&] { return trial.cure->finding; });
    }
    add_machine_findings(survey_, findings_);
    judge_turns();
    return {times_[1], std::move(findings_)};
  }

 private:
  using Wording = std::function<Finding()>;
  /// The scenarios that even out a suspect's totals, and each of its visits.
  struct Balancing {
    const Suspect* suspect;
    std::size_t overall;
    std::size_t each_visit;
    std::size_t relief = 0;
  };

  struct RankTrial {
    const RankCure* cure;
    std::optional<std::size_t> scenario;
    bool is_covered = false;  ///< by a finding on the ranks
  };

  std::size_t add(Scenario scenario) {
    scenarios_.push_back(std::move(scenario));
    return scenarios_.size() - 1;
  }
  Nanos gain_of(std::size_t scenario) const {
    return std::max<Nanos>(0, times_[0] - times_[scenario]);
  }
  Nanos gain_of(const RankTrial& trial) const {
    return trial.scenario ? gain_of(*trial.scenario) : trial.cure->finding.gain;
  }
  Nanos overall_gain(const Balancing& trial) const {
    const Nanos gain = gain_of(trial.overall);
    const Nanos relief = gain_of(trial.relief);
    const Nanos each_visit = gain_of(trial.each_visit);
    const Suspect& suspect = *trial.suspect;
    if (relief <= gain + gain / 2) return gain;
    return std::max(relief, std::min(each_visit, suspect.work.front().time - suspect.fair_share));
  }
  bool worthwhile(Nanos gain) const { return ratio(gain, survey_.window.length()) >= kLeastGain; }

  void keep(Nanos gain, const Wording& wording) {
    if (!worthwhile(gain)) return;
    Finding finding = wording();
    finding.gain = gain;
    const auto twin = std::ranges::find_if(
        findings_, [&](const Finding& other) { return blame_one_function(other, finding); });
    if (twin == findings_.end()) return findings_.push_back(std::move(finding));
    twin->gain += gain;
    twin->evidence +=
        " The gain includes " + duration_text(gain) + " for the same function in another region.";
  }

  /// `at_most` bounds the gain, and spares the replay of a hopeless cure.
  void try_cure(Nanos at_most, Scenario scenario, const Wording& wording) {
    if (!worthwhile(at_most)) return;
    verdicts_.emplace_back([this, at_most, index = add(std::move(scenario)), wording] {
      keep(std::min(at_most, gain_of(index)), wording);
    });
  }

  RankTimes by_rank(const std::function<Nanos(const CellFacts&)>& measure) const {
    RankTimes times;
    for (CellId cell = 0; cell < survey_.cells.size(); ++cell)
      times.push_back({survey_.rank_of(cell), measure(survey_.cells[cell])});
    return by_time(std::move(times));
  }
  RankTimes spent_on(Cost cost) const {
    return by_rank(
        [cost](const CellFacts& cell) { return cell.costs[static_cast<std::size_t>(cost)]; });
  }

  void try_transfers() {
    for (const Cost cost : {Cost::small_messages, Cost::large_messages}) {
      Scenario scenario;
      scenario.scale_of(cost) = 0;
      if (cost == Cost::small_messages)
        scenario.saved_per_small_call =
            survey_.run.processes.front().call_cost_ps.value_or(0) / 1e3;
      const Nanos spent = total(spent_on(cost));
      try_cure(scenario.saved_per_small_call == 0 ? spent : 2 * spent, scenario,
               [this, cost] { return transfer_finding(survey_, cost); });
    }
  }

  void try_files() {
    const RankTimes ranks = spent_on(Cost::file);
    const Rank all = survey_.run.ranks();
    const std::size_t working = leading_ranks(ranks, 0.1).size();
    const bool serial = all > 1 && working <= static_cast<std::size_t>(std::max(1, all / 8));
    Scenario scenario;
    scenario.scale_of(Cost::file) = serial ? ratio(working, all) : 0;
    try_cure(total(ranks), scenario,
             [this, ranks, serial] { return file_finding(survey_, ranks, serial); });
  }

  void try_dependencies() {
    try_cure(total(by_rank(&CellFacts::blocked_sending)), {.sends_never_wait = true},
             [this] { return late_receiver_finding(survey_); });
    const std::vector<PlaceId> links = chain_links(survey_, suspects_);
    if (links.empty()) return;
    Nanos waiting = 0;
    for (const Suspect& suspect : suspects_) waiting += suspect.chained ? total(suspect.blame) : 0;
    try_cure(waiting, {.unchained = links},
             [this, link = links.front()] { return chain_finding(survey_, suspects_, link); });
  }

  void try_balancing() {
    Scenario together;
    std::vector<Nanos> excess = excess_by_rank(survey_);
    for (const Suspect& suspect : suspects_) {
      if (suspect.serial && suspect.chained) continue;
      std::array<Scenario, 2> cures;
      balance(survey_, suspect, false, cures[0]);
      balance(survey_, suspect, true, cures[1]);
      if (!suspect.chained) balance(survey_, suspect, false, together);
      const std::size_t overall = add(cures[0]);
      balancings_.push_back({&suspect, overall, suspect.serial ? overall : add(cures[1])});
      // What is taken from one rank's turn would only lengthen another's.
      const bool is_turn = std::ranges::count(turns_, suspect.sections, &Suspect::sections) != 0;
      if (Scenario relief; !is_turn && relieve(survey_, suspect, excess, relief))
        balancings_.back().relief = add(std::move(relief));
    }
    if (balancings_.size() > 1) all_balanced_ = add(together);
  }

  void try_turns() {
    if (turns_.empty()) return;
    Scenario scenario;
    for (const Suspect& turn : turns_) share_with_waiters(survey_, turn, scenario);
    turns_shared_ = add(std::move(scenario));
  }

  /// Ranks may be held to their turns in two ways at once, so that no narrower cure helps.
  void judge_turns() {
    Nanos waiting = 0;
    for (const Suspect& turn : turns_) waiting += total(turn.blame);
    const Nanos gain = std::min(gain_of(turns_shared_), waiting / survey_.run.ranks());
    Nanos explained = 0;
    for (const Finding& finding : findings_) {
      if (finding.cause != Cause::latency && finding.cause != Cause::bandwidth)
        explained += finding.gain;
    }
    if (!worthwhile(gain / 10) || explained >= gain / 6) return;
    std::erase_if(findings_,
                  [](const Finding& finding) { return finding.cause == Cause::serialisation; });
    keep(gain, [this] { return turns_finding(survey_, turns_); });
  }

  void try_rank_cures() {
    // The replay lets the threads of a rank run apart, so it cannot speed up those that call MPI.
    const bool replays = std::ranges::all_of(survey_.map.cells, [&](const CodeMap::Cell& cell) {
      return cell.to == 0 || survey_.run.threads[cell.thread].number == 0;
    });
    for (const RankCure& cure : rank_cures_) {
      Scenario scenario;
      for (const auto& [cell, time] : cure.savings)
        scenario.edits.push_back(
            {cell, 1 - std::min(1.0, ratio(time, survey_.cells[cell].work.time))});
      rank_trials_.push_back({&cure});
      if (replays && !scenario.edits.empty()) rank_trials_.back().scenario = add(scenario);
    }
  }

  RankTimes savings_in(const Suspect& suspect, const RankCure& cure) const {
    return survey_.by_rank(suspect.sections, [&](CellId cell) {
      const auto found = cure.savings.find(cell);
      return found == cure.savings.end() ? 0 : found->second;
    });
  }

  /// Whether the slow ranks are slow because of faults within them, which have their own findings.
  bool is_explained(const Suspect& suspect, Nanos gain) {
    std::map<Rank, Nanos> left;
    for (const auto [rank, time] : suspect.work) left[rank] = time;
    std::vector<RankTrial*> inside;
    for (RankTrial& trial : rank_trials_) {
      const RankTimes savings = savings_in(suspect, *trial.cure);
      if (savings.empty() || !worthwhile(gain_of(trial))) continue;
      for (const auto [rank, time] : savings) left[rank] -= time;
      if (trial.cure->finding.cause == Cause::serial_section &&
          ratio(total(savings), survey_.run.ranks()) >
              0.8 * static_cast<double>(trial.cure->finding.gain))
        inside.push_back(&trial);
    }
    if (suspect.serial) {
      // One thread of one rank works. Of sharing among ranks and among threads, the better stays.
      const bool threads_win = std::ranges::any_of(
          inside, [&](const RankTrial* trial) { return gain_of(*trial) > gain; });
      for (RankTrial* trial : inside) trial->is_covered |= !threads_win;
      return threads_win;
    }
    Nanos most = 0;
    Nanos sum = 0;
    for (const auto& [rank, time] : left) {
      most = std::max(most, time);
      sum += time;
    }
    return most - sum / std::ssize(left) < (suspect.work.front().time - suspect.fair_share) / 3;
  }

  void judge_balancing() {
    // Where one slow region hides behind another, only curing both saves anything.
    Nanos hidden = gain_of(all_balanced_);
    Nanos blame = 0;
    for (const Balancing& trial : balancings_) {
      hidden -= overall_gain(trial);
      blame += trial.suspect->chained ? 0 : total(trial.suspect->blame);
    }
    if (!worthwhile(hidden / 3)) hidden = 0;

    Nanos noise = 0;  // in all regions: it is one cause
    const Suspect* noisiest = nullptr;
    for (const Balancing& trial : balancings_) {
      const Suspect& suspect = *trial.suspect;
      const Nanos alone = overall_gain(trial);
      const auto joint = static_cast<Nanos>(
          suspect.chained ? 0 : static_cast<double>(hidden) * ratio(total(suspect.blame), blame));
      Nanos varying = std::max<Nanos>(0, gain_of(trial.each_visit) - alone);
      if (is_noise(survey_, suspect, varying)) {
        if (varying > noise / 2) noisiest = &suspect;
        noise += std::exchange(varying, 0);
      }
      const bool explained = !rank_trials_.empty() && is_explained(suspect, alone + joint);
      const Nanos steady = explained ? 0 : alone + joint;
      keep(steady + varying, [&] {
        const bool moves = varying > 2 * steady;
        Finding finding = imbalance_finding(survey_, suspect, moves);
        explain_inside(survey_, suspect, moves || suspect.serial, finding);
        if (joint > alone / 5)
          finding.evidence += " The full gain needs the other uneven regions cured too.";
        return finding;
      });
    }
    if (noisiest != nullptr) keep(noise, [&] { return noise_finding(survey_, *noisiest); });
  }

  const Survey& survey_;
  std::span<const RankCure> rank_cures_;
  std::vector<RankTrial> rank_trials_;
  std::vector<Suspect> suspects_;
  std::vector<Suspect> turns_;
  std::vector<Scenario> scenarios_;  ///< the run as it was, the ideal network, then the cures
  std::vector<std::function<void()>> verdicts_;
  std::vector<Nanos> times_;
  std::vector<Finding> findings_;
  std::vector<Balancing> balancings_;
  std::size_t all_balanced_ = 0;
  std::size_t turns_shared_ = 0;
};

}  // namespace

Trials try_cures(const Survey& survey, std::span<const RankCure> rank_cures) {
  return Court(survey, rank_cures).judge();
}

}  // namespace parallax::diagnosis
