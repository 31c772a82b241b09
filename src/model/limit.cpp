#include "model/limit.h"

#include <fmt/core.h>

#include <cmath>

#include "model/counted_terms.h"
#include "model/halving.h"
#include "store/words.h"

namespace parallax::model {
namespace {

/// The power of P by which the time falls towards the largest point: 1 is perfect.
std::optional<double> speed_up_order(const Model& model) {
  const Study& study = model.study;
  if (!study.processes) return std::nullopt;
  const std::size_t last = study.largest();
  const auto processes = [&](std::size_t point) { return study.points[point][*study.processes]; };
  std::vector<std::size_t> below = points_below(study, last, *study.processes);
  std::erase_if(below, [&](std::size_t point) { return 1.5 * processes(point) > processes(last); });
  if (below.empty()) return std::nullopt;
  return std::log(model.sample.values[below.back()] / model.sample.values[last]) /
         std::log(processes(last) / processes(below.back()));
}

/// One process sends no messages, so what is left of its speed is computing.
std::optional<Verdict> judge_against_one_process(const Model& model) {
  const Study& study = model.study;
  if (!study.processes) return std::nullopt;
  const std::size_t last = study.largest();
  const std::vector<std::size_t> below = points_below(study, last, *study.processes);
  if (below.empty() || study.points[below.front()][*study.processes] != 1) return std::nullopt;
  const double efficiency = model.sample.values[below.front()] / model.sample.values[last] /
                            study.points[last][*study.processes];
  // A speed-up far above P means that one process was short of memory.
  if (efficiency < 0.6 || efficiency > 1.3) return std::nullopt;
  return Verdict{Limit::computation,
                 fmt::format("The efficiency is {} against one process, which sends no messages.",
                             percent_text(efficiency))};
}

Verdict judge_one_size(const Model& model, const TimedTerms& timed) {
  const Study& study = model.study;
  if (study.points.size() == 1) return {{}, "One point cannot show how the time grows."};
  if (study.points.size() >= 3 && timed.holds() && speed_up_order(model) > 0.75) {
    const Verdict verdict = timed.verdict(study.points[study.largest()]);
    if (verdict.limit == Limit::computation) return verdict;
  }
  return {{}, "With one size, messages cannot be told from work that is not divided."};
}

Verdict judge_growth(const Model& model, const TimedTerms& timed) {
  const Study& study = model.study;
  const std::size_t last = study.largest();
  const Halving* halving = model.halving ? &*model.halving : nullptr;
  const bool at_largest = halving != nullptr && halving->larger == last;
  if (at_largest && halving->order > model.orders.work + 0.3) return halving->verdict;
  if (at_largest && study.points.size() == 2) return halving->verdict;
  if (timed.holds() && study.points.size() > 2) {
    Verdict verdict = timed.verdict(study.points[last]);
    // Mixtures of the others can grow like the middle term, but not like the outer ones.
    const bool rule_is_sure =
        at_largest && halving->verdict.limit && halving->verdict.limit != Limit::bandwidth;
    if (!rule_is_sure || verdict.limit == halving->verdict.limit) return verdict;
    if (!verdict.limit) return halving->verdict;
    return {{},
            fmt::format("The fit to all timings names {}, but the two largest name {}.",
                        name_of(*verdict.limit), name_of(*halving->verdict.limit))};
  }
  if (at_largest && halving->verdict.limit != Limit::computation && study.varies(study.processes) &&
      !timed.holds()) {
    return {{},
            "The timings do not depend on N and P as the three terms do. Give the right --order, "
            "or record runs, which show their messages."};
  }
  if (at_largest) return halving->verdict;
  return {{}, "The largest size has no smaller one on as many processes."};
}

/// Whether waiting for memory explains a time that grew too fast. The kernel's work on each fault
/// looks like computing, so a third of the excess is enough.
bool paging_explains(const Model& model, const Halving& halving) {
  const RunFacts& facts = model.study.facts[halving.larger];
  const auto size = [&](std::size_t point) { return model.study.points[point][*model.study.size]; };
  const double excess =
      1 - std::pow(size(halving.larger) / size(halving.smaller), model.orders.work - halving.order);
  const double share = facts.memory / facts.elapsed;
  return share > 0.25 || (excess > 0.2 && share > excess / 3);
}

void check_against_paging(const Model& model, Halving& halving) {
  const RunFacts& facts = model.study.facts[halving.larger];
  if (!facts.disk_faults) {
    halving.check = "The runs do not show whether they paged.";
    return;
  }
  const std::string share = percent_text(facts.memory / facts.elapsed);
  halving.confirmed = paging_explains(model, halving);
  halving.check =
      *halving.confirmed
          ? fmt::format(
                "The run agrees: {} of it went into waiting for memory, with {} to disk on a rank.",
                share, count_text(static_cast<std::uint64_t>(*facts.disk_faults), "page fault"))
          : fmt::format(
                "But paging takes only {} of the run. Its data may have outgrown a cache, or its "
                "work has a higher order than --order says.",
                share);
}

void check_against_terms(const Model& model, Halving& halving) {
  const Limit named = *halving.verdict.limit;
  const RunFacts& facts = model.study.facts[halving.larger];
  if (!model.terms || !facts.tells_transfer) return;
  const TermTimes& times = model.terms->measured[halving.larger];
  const std::string share = percent_text(*times[static_cast<std::size_t>(named)] / facts.elapsed);
  halving.confirmed = named == leader_of(times) ||
                      (halving.larger == model.study.largest() && named == model.verdict.limit);
  const bool mixture = named == Limit::bandwidth && messages_follow(model.study, model.orders);
  halving.check =
      *halving.confirmed
          ? fmt::format("The run agrees: {} takes {} of it.", name_of(named), share)
          : fmt::format("But {} takes only {} of the run, so {}.", name_of(named), share,
                        mixture ? "this is such a mixture"
                                : "the orders do not suit this program at these sizes");
}

/// Without a timeline, the time in MPI may be that of bytes, of messages, or of waiting.
Verdict judge_profile(const Model& model) {
  const std::size_t last = model.study.largest();
  const RunFacts& facts = model.study.facts[last];
  const std::string shares = fmt::format("Computing takes {} of the run, and MPI {}. ",
                                         percent_text(facts.computing / facts.elapsed),
                                         percent_text(facts.transfer / facts.elapsed));
  if (facts.computing >= facts.transfer)
    return {Limit::computation, shares + "The waiting for uneven work counts as computing."};
  if (model.halving && model.halving->larger == last) {
    const auto& [limit, reason] = model.halving->verdict;
    if (limit == Limit::bandwidth || limit == Limit::latency) return {limit, shares + reason};
  }
  return {{}, shares + "To tell bandwidth from latency and from waiting, record a whole timeline."};
}

Verdict judge_facts(const Model& model) {
  const std::size_t last = model.study.largest();
  const RunFacts& facts = model.study.facts[last];
  const TermTimes times =
      model.terms ? model.terms->measured[last] : TermTimes{facts.computing, facts.transfer};
  const auto share = [&](double time) { return percent_text(time / facts.elapsed); };
  const std::optional<Limit> leader = leader_of(times);
  if (facts.shared_cores > facts.elapsed / 4) {
    return {{},
            fmt::format("{} of the run went into waiting for shared cores. Record it with a free "
                        "core for each rank and thread.",
                        share(facts.shared_cores))};
  }
  if (!leader) return {{}, "The run does not show how its time divides."};
  if (facts.files > *std::ranges::max(times))
    return {{}, fmt::format("Files take {} of the run. See parallax report.", share(facts.files))};
  const auto rule_names = [&](Limit limit) {
    return model.halving && model.halving->larger == last && model.halving->verdict.limit == limit;
  };
  if (facts.memory > facts.elapsed / 2)
    return {Limit::memory, fmt::format("Waiting for it takes {} of the run.", share(facts.memory))};
  if (rule_names(Limit::memory) && paging_explains(model, *model.halving)) {
    return {Limit::memory,
            fmt::format("The time grows faster than the work, and waiting for memory takes {} of "
                        "the run.",
                        share(facts.memory))};
  }
  if (rule_names(Limit::memory) && leader == Limit::computation) {
    if (!facts.disk_faults) return model.halving->verdict;
    return {{}, "The time grows faster than the work should, and paging does not explain it."};
  }
  if (!model.terms) return judge_profile(model);
  Verdict verdict{leader, fmt::format("Computing on the critical path takes {} of the run, the "
                                      "messages' bytes {} and their number {}.",
                                      share(*times[0]), share(*times[1]), share(*times[2]))};
  // A library such as the BLACS spends time on each message outside MPI too.
  if (leader == Limit::computation && rule_names(Limit::latency) &&
      *times[0] < 1.5 * facts.transfer && times[2] > times[1]) {
    verdict.limit = Limit::latency;
    verdict.reason +=
        " The time grows only as their number does, so much of that computing is the "
        "overhead of each step.";
  }
  if (verdict.limit == Limit::computation && facts.useful < 0.7 * facts.computing)
    verdict.reason += " Much of the computing is not shared evenly: parallax report says where.";
  return verdict;
}

}  // namespace

Verdict limit_from_timings(const Model& model, const TimedTerms& timed) {
  const Study& study = model.study;
  Verdict verdict =
      study.varies(study.size) ? judge_growth(model, timed) : judge_one_size(model, timed);
  const bool communicates = verdict.limit == Limit::bandwidth || verdict.limit == Limit::latency;
  if (communicates && speed_up_order(model) > (verdict.limit == Limit::bandwidth ? 0.85 : 0.7)) {
    verdict = {{},
               fmt::format("The time grows with the size as {} does, but falls with P as computing "
                           "does. If the work has a lower order, give it with --order.",
                           name_of(*verdict.limit))};
  }
  if (verdict.limit) return verdict;
  const bool too_steep = model.halving && model.halving->order > model.orders.work + 0.3;
  return too_steep ? verdict : judge_against_one_process(model).value_or(verdict);
}

void judge_runs(Model& model) {
  model.verdict = judge_facts(model);
  if (model.halving && model.halving->verdict.limit == Limit::memory) {
    check_against_paging(model, *model.halving);
  } else if (model.halving && model.halving->verdict.limit) {
    check_against_terms(model, *model.halving);
  }
}

}  // namespace parallax::model
