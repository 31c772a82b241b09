#include "analysis/diagnosis/findings.h"

#include <fmt/core.h>

#include "analysis/diagnosis/regions.h"
#include "store/words.h"

namespace parallax::diagnosis {
namespace {

/// "rank 3 waits", "ranks 1-2 wait".
std::string ranks_do(const std::vector<Rank>& ranks, const char* one, const char* many) {
  return ranks_text(ranks) + " " + (ranks.size() == 1 ? one : many);
}

/// Where others wait for it most.
PlaceId waiting_place(const Survey& survey, const Suspect& suspect) {
  std::map<PlaceId, Nanos> places;
  for (const SectionId section : suspect.sections) {
    for (const auto& [place, time] : survey.blame.by_section[section].waits_at)
      places[place] += time;
  }
  return std::ranges::max_element(places, {}, [](const auto& each) { return each.second; })->first;
}

std::string waiting_text(const Survey& survey, const Suspect& suspect) {
  const Place& place = survey.place(waiting_place(survey, suspect));
  return fmt::format("Other ranks wait {} in all for it, mostly {} {}.",
                     duration_text(total(suspect.blame)), place.call ? "in" : "at",
                     place_text(survey.run, place));
}

std::vector<WaitSite> cost_sites(const Survey& survey, Cost cost) {
  return survey.by_place(
      [cost](const CellFacts& cell) { return cell.costs[static_cast<std::size_t>(cost)]; });
}

/// " Also in X and Y.", for those that come near the first.
std::string other_sites_text(const Run& run, const std::vector<WaitSite>& sites) {
  std::string text;
  for (std::size_t index = 1; index < std::min<std::size_t>(3, sites.size()); ++index) {
    if (sites[index].time < sites.front().time / 4) break;
    text += (index == 1 ? " Also in " : " and ") + place_text(run, sites[index].place);
  }
  return text.empty() ? text : text + ".";
}

Finding at_site(const Run& run, Cause cause, const WaitSite& site) {
  return {.cause = cause,
          .location = location_of(run, site.place),
          .ranks = leading_ranks(site.ranks, 0.25),
          .place = site.place,
          .in_call = true};
}

}  // namespace

Finding imbalance_finding(const Survey& survey, const Suspect& suspect, bool moves) {
  const Run& run = survey.run;
  const CodeRegion region = describe_region(survey, suspect.sections.front());
  const std::string where = region_text(run, region);
  const RankTime most = suspect.work.front();
  Finding finding{.location = location_of(run, region), .place = region.to, .region_words = where};
  if (suspect.serial) {
    finding.cause = Cause::serial_section;
    finding.ranks = leading_ranks(suspect.work, 0.05);
    finding.headline =
        fmt::format("Only {} in {}", ranks_do(finding.ranks, "works", "work"), where);
    finding.evidence = fmt::format("It takes {} there. {}", duration_text(most.time),
                                   waiting_text(survey, suspect));
    finding.advice =
        "Share this work among all ranks, or do it less often. If it reads or writes files, let "
        "each rank handle its own part (MPI-IO, parallel HDF5).";
    return finding;
  }
  if (moves) {
    finding.ranks = leading_ranks(suspect.blame, 0.25);
    finding.headline =
        "Work is shared unevenly, with a different rank slowest each time, in " + where;
    finding.evidence = fmt::format("One pass takes {} on average and up to {}. {}",
                                   duration_text(region.time / static_cast<Nanos>(region.count)),
                                   duration_text(region.longest), waiting_text(survey, suspect));
    finding.advice =
        "Even out the work within each step, by rebalancing as it moves or by dealing it out in "
        "smaller pieces; or synchronise less often.";
    return finding;
  }
  RankTimes excess = suspect.work;
  for (RankTime& each : excess) each.time -= suspect.fair_share;
  excess = by_time(std::move(excess));
  finding.ranks = excess.empty() ? std::vector{most.rank} : leading_ranks(excess, 0.5);
  finding.headline = fmt::format("{} longer than the others in {}",
                                 capitalised(ranks_do(finding.ranks, "takes", "take")), where);
  finding.evidence = fmt::format(
      "Rank {} computes there for {}, the average rank for {}, rank {} for {}. {}", most.rank,
      duration_text(most.time), duration_text(suspect.fair_share), suspect.work.back().rank,
      duration_text(suspect.work.back().time), waiting_text(survey, suspect));
  finding.advice =
      "Give the slow ranks less of this work. If their shares are equal already, look for costlier "
      "data or a slower core or host.";
  return finding;
}

Finding noise_finding(const Survey& survey, const Suspect& suspect) {
  const CodeRegion region = describe_region(survey, suspect.sections.front());
  return {
      .cause = Cause::noise,
      .location = location_of(survey.run, region),
      .ranks = leading_ranks(suspect.blame, 0.25),
      .headline = "Ranks are delayed at random, most of all in " + region_text(survey.run, region),
      .evidence = fmt::format("One pass takes {} on average and up to {}, and no rank is always "
                              "the slow one. That points to the machine more than to the program.",
                              duration_text(region.time / static_cast<Nanos>(region.count)),
                              duration_text(region.longest)),
      .advice =
          "Bind each rank to a core (mpirun --bind-to core), keep other jobs off the hosts, and "
          "record again to see whether it stays.",
      .place = region.to};
}

Finding chain_finding(const Survey& survey, std::span<const Suspect> suspects, PlaceId link) {
  RankTimes work;
  Nanos waiting = 0;
  for (const Suspect& suspect : suspects) {
    if (!suspect.chained) continue;
    work.insert(work.end(), suspect.work.begin(), suspect.work.end());
    waiting += total(suspect.blame);
  }
  const Suspect& first = *std::ranges::find(suspects, true, &Suspect::chained);
  return {
      .cause = Cause::serialisation,
      .location = location_of(survey.run, survey.place(link)),
      .ranks = leading_ranks(by_time(work), 0.05),
      .headline = "Ranks work one after the other: each waits for the one before in " +
                  place_text(survey.run, survey.place(link)),
      .evidence =
          fmt::format("They wait {} in all while others run {}. A faster network would not help.",
                      duration_text(waiting),
                      region_text(survey.run, describe_region(survey, first.sections.front()))),
      .advice =
          "Do the work that does not need the message before receiving it, or pass results on in "
          "smaller pieces so that the next rank starts sooner. For running sums use MPI_Scan.",
      .place = survey.place(link),
      .in_call = true};
}

Finding turns_finding(const Survey& survey, std::span<const Suspect> turns) {
  Finding finding = chain_finding(survey, turns, waiting_place(survey, turns.front()));
  finding.evidence += " The gain assumes that those who wait can take their share of that work.";
  finding.advice =
      "Let the ranks work at the same time: share each turn among them, or remove every call that "
      "makes one wait for another's turn. Collectives and large sends do so too.";
  return finding;
}

Finding transfer_finding(const Survey& survey, Cost cost) {
  const Run& run = survey.run;
  const std::vector<WaitSite> sites = cost_sites(survey, cost);
  const Transfers& transfers = survey.transfers[static_cast<std::size_t>(cost)];
  const bool small = cost == Cost::small_messages;
  Finding finding = at_site(run, small ? Cause::latency : Cause::bandwidth, sites.front());
  const std::string where = place_text(run, sites.front().place);
  const std::optional<RegionId> call = sites.front().place.call;
  const bool collective = call && collective_pattern(run.regions[*call].role);
  const std::uint64_t count = std::max<std::uint64_t>(1, transfers.count);
  Nanos time = 0;
  for (const WaitSite& site : sites) time += site.time;
  const std::string traffic =
      fmt::format("{} of {} on average {} {} in all, not counting waits for late ranks",
                  count_text(count, "transfer"), bytes_text(transfers.bytes / count),
                  count == 1 ? "takes" : "take", duration_text(time));
  if (small) {
    finding.headline = "Many small messages cost time, most of all in " + where;
    finding.evidence =
        fmt::format("{}: {} each.{}", traffic, duration_text(time / static_cast<Nanos>(count)),
                    other_sites_text(run, sites));
    finding.advice = collective ? "Call it less often, or combine several calls into one."
                                : "Pack messages to the same rank into one, exchange less often, "
                                  "or give each rank more work (fewer ranks, or a larger problem).";
  } else {
    const auto rate = static_cast<std::uint64_t>(
        ratio(transfers.bytes, seconds(std::max(transfers.calls.time, time / 2))));
    finding.headline = "Moving large messages costs time, most of all in " + where;
    finding.evidence =
        fmt::format("{}: about {}/s.{}", traffic, bytes_text(rate), other_sites_text(run, sites));
    finding.advice = fmt::format(
        "Send only the data that the receiver needs, or compute while it travels ({}). If the rate "
        "is far below your network's, check that MPI uses that network and that ranks have cores "
        "of their own.",
        collective ? "non-blocking collectives" : "MPI_Isend, MPI_Irecv");
  }
  return finding;
}

Finding late_receiver_finding(const Survey& survey) {
  const std::vector<WaitSite> sites =
      survey.by_place([](const CellFacts& cell) { return cell.blocked_sending; });
  Finding finding = at_site(survey.run, Cause::late_receiver, sites.front());
  finding.headline =
      "Senders wait for their receivers in " + place_text(survey.run, sites.front().place);
  finding.evidence = fmt::format(
      "{} {} there in all: a large or synchronous send cannot finish before its receive has been "
      "called.{}",
      capitalised(ranks_do(finding.ranks, "waits", "wait")), duration_text(sites.front().time),
      other_sites_text(survey.run, sites));
  finding.advice =
      "Call MPI_Irecv before the computation, or send with MPI_Isend and wait for it later.";
  return finding;
}

Finding file_finding(const Survey& survey, const RankTimes& ranks, bool serial) {
  const std::vector<WaitSite> sites = cost_sites(survey, Cost::file);
  const Transfers& transfers = survey.transfers[static_cast<std::size_t>(Cost::file)];
  Finding finding = at_site(survey.run, Cause::io, sites.front());
  finding.ranks = leading_ranks(ranks, 0.25);
  const std::string where = place_text(survey.run, sites.front().place);
  finding.headline = serial ? fmt::format("Only {} the file I/O, in {}",
                                          ranks_do(finding.ranks, "does", "do"), where)
                            : "Reading and writing files costs time, most of all in " + where;
  finding.evidence =
      fmt::format("Rank {} spends {} on it; {} move {} in all.{}", ranks.front().rank,
                  duration_text(ranks.front().time), count_text(transfers.calls.count, "call"),
                  bytes_text(transfers.bytes), other_sites_text(survey.run, sites));
  finding.advice =
      serial ? "Let every rank read or write its own part, in large pieces."
             : "Read or write less often and in larger pieces, with collective calls "
               "(MPI_File_write_all). The gain is what would be saved if files cost nothing.";
  return finding;
}

}  // namespace parallax::diagnosis
