#include "import/otf2/shares.h"

#include <utility>

#include "store/crew/crew.h"

namespace parallax::import::otf2 {
namespace {

/// As for the run that the archive becomes.
int worker_of(Rank rank, int workers) {
  return rank % workers;
}

struct KeptShare {
  KeptShare(const Path& anchor, const Path& part) : writer(part, {}), share(anchor, writer) {}
  RunWriter writer;
  Share share;
};

struct OpenShare {
  std::uint64_t number = 0;
  Path anchor;
  Path part;
  std::vector<Rank> ranks;
  bool has_local_definitions = false;

  Looks operator()(crew::Desk& desk) const {
    if (!is_directory(part.parent_path())) {
      throw Error("it cannot see " + part.parent_path().string() +
                  ". Name a folder that all workers share with --cache-dir");
    }
    const auto kept = std::make_shared<KeptShare>(anchor, part);
    desk.kept[number] = kept;
    return kept->share.look_at(ranks, has_local_definitions);
  }
};

struct ReadShare {
  std::uint64_t number = 0;
  std::vector<TaskGroup> groups;

  Findings operator()(crew::Desk& desk) const {
    // Dropping it closes its file. Only then may another host of a network file system read that.
    const auto kept = std::static_pointer_cast<KeptShare>(desk.kept.extract(number).mapped());
    Findings found = kept->share.read(groups, nullptr);
    kept->writer.finish();
    return found;
  }
};

}  // namespace

Shares::Shares(const Path& anchor, RunWriter& writer, Crew* crew)
    : anchor_(anchor),
      writer_(writer),
      crew_(crew),
      workers_(crew == nullptr ? 1 : crew->workers()),
      number_(crew == nullptr ? 0 : crew->new_number()),
      own_(anchor, writer) {}

Path Shares::part_of(int worker) const {
  return absolute(writer_.path()) += "." + std::to_string(worker);
}

Looks Shares::look() {
  Looks all(own_.definitions().processes.size());
  std::vector<std::vector<Rank>> ranks(workers_);
  for (Rank rank = 0; rank < std::ssize(all); ++rank)
    ranks[worker_of(rank, workers_)].push_back(rank);
  const bool local = has_local_definitions(own_.archive(), own_.definitions());
  std::vector<crew::Ticket<OpenShare>> tickets;
  for (int worker = 1; worker < workers_; ++worker) {
    tickets.push_back(
        crew_->ask(worker, OpenShare{number_, anchor_, part_of(worker), ranks[worker], local}));
  }
  const auto take = [&](int worker, Looks looks) {
    for (std::size_t index = 0; index < looks.size(); ++index) {
      all[ranks[worker][index]] = std::move(looks[index]);
    }
  };
  take(0, own_.look_at(ranks.front(), local));
  for (const auto& ticket : tickets) take(ticket.worker, crew_->answer(ticket));
  return all;
}

Findings Shares::read(std::vector<TaskGroup> groups, Progress& progress) {
  std::vector<ReadShare> errands(workers_, {number_});
  for (TaskGroup& group : groups) {
    errands[worker_of(group.front().rank, workers_)].groups.push_back(std::move(group));
  }
  std::vector<crew::Ticket<ReadShare>> tickets;
  for (int worker = 1; worker < workers_; ++worker) {
    tickets.push_back(crew_->ask(worker, std::exchange(errands[worker], {})));
  }
  Findings found = own_.read(errands.front().groups, &progress);
  for (const auto& ticket : tickets) {
    found.add(crew_->answer(ticket));
    writer_.take_tracks(part_of(ticket.worker));
    remove(part_of(ticket.worker));
  }
  return found;
}

}  // namespace parallax::import::otf2
