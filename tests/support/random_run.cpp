#include "tests/support/random_run.h"

#include <numeric>
#include <random>

#include "format/archive.h"

namespace parallax::test {
namespace {

constexpr std::uint64_t kInstructions = 42000050;
constexpr std::uint64_t kCycles = 42000059;

std::vector<format::ProcessRecord> processes(std::uint64_t seed) {
  const auto ranks = static_cast<Rank>(2 + mix(seed, 1) % 5);
  std::vector<format::ProcessRecord> records;
  records.reserve(ranks);
  for (Rank rank = 0; rank < ranks; ++rank) {
    records.push_back({.rank = rank, .world_size = ranks, .host = rank < 3 ? "left" : "right"});
  }
  return records;
}

/// Plays a program round by round. Each rank has its own time, which waiting moves on.
class Program {
 public:
  Program(std::uint64_t seed, const Ingredients& with, RunBuilder& builder, Rank ranks)
      : random_(seed), with_(with), builder_(builder), all_(ranks), now_(ranks), workers_(ranks) {
    std::iota(all_.begin(), all_.end(), 0);
    if (with_.counters) {
      writer().add(format::encode(
          format::EventTypesRecord{{{kInstructions, "PAPI_TOT_INS", format::Meaning::instructions},
                                    {kCycles, "PAPI_TOT_CYC", format::Meaning::cycles}}}));
    }
    const bool has_workers = with_.threads && below(2) == 0;
    for (const Rank rank : all_) {
      if (!has_workers) break;
      workers_[rank] = &writer().add_thread({.process = static_cast<std::uint32_t>(rank)}, 16);
      workers_[rank]->enter(writer().region({"idle", Activity::idle}), kUnknownSite, 0);
    }
  }

  /// Returns when the last rank ends.
  Nanos play() {
    everyone_calls("MPI_Init");
    for (Nanos rounds = 5 + below(30); rounds > 0; --rounds) play_round(0);
    everyone_calls("MPI_Finalize");
    const Nanos end = latest(all_) + 1 + below(1000);
    for (ThreadWriter* worker : workers_) {
      if (worker != nullptr) worker->end(end);
    }
    return end;
  }

 private:
  RunWriter& writer() { return builder_.writer(); }
  Nanos below(Nanos limit) { return static_cast<Nanos>(random_() % limit); }
  std::uint64_t size() { return random_() % (std::uint64_t{2} << below(20)); }
  Rank next(Rank rank, Rank steps = 1) const {
    return (rank + steps) % static_cast<Rank>(all_.size());
  }
  Rank previous(Rank rank) const { return next(rank, static_cast<Rank>(all_.size()) - 1); }
  Nanos latest(const std::vector<Rank>& ranks) const {
    return now_[*std::ranges::max_element(ranks, {}, [this](Rank rank) { return now_[rank]; })];
  }

  void compute(Rank rank) { now_[rank] += 1 + below(below(4) == 0 ? 50'000 : 2'000); }
  void everyone_computes() {
    for (const Rank rank : all_) compute(rank);
  }

  void read_counters(Rank rank) {
    if (!with_.counters) return;
    for (const std::uint64_t type : {kInstructions, kCycles}) {
      builder_.thread(rank).add(ValueRow{now_[rank], type, random_() % 100'000});
    }
  }

  /// The call starts now, and ends a little after `ready`.
  void call(Rank rank, const std::string& function, const std::vector<Part>& parts,
            Nanos ready = 0) {
    const Span span{now_[rank], std::max(ready, now_[rank]) + 1 + below(500)};
    read_counters(rank);
    const auto line =
        static_cast<std::uint32_t>(with_.call_sites ? 10 * function.size() + below(2) : 0);
    builder_.mpi(rank, function, span, parts, line);
    now_[rank] = span.end;
    read_counters(rank);
    now_[rank] += 1 + below(50);
  }

  void everyone_calls(const std::string& function) {
    everyone_computes();
    const Nanos ready = latest(all_);
    for (const Rank rank : all_) call(rank, function, {}, ready);
  }

  void play_round(int depth) {
    everyone_computes();
    switch (below(9)) {
      case 0:
        return send_one();
      case 1:
        return exchange();
      case 2:
      case 3:
        return exchange_in_halves();
      case 4:
      case 5:
        return meet();
      case 6:
        return with_.nested_regions && depth < 3 ? play_region(depth) : send_one();
      case 7:
        return workers_.front() != nullptr ? fork() : meet();
      default:
        return with_.rarities ? do_rare_things() : exchange();
    }
  }

  void play_region(int depth) {
    const std::array<const char*, 3> names = {"solve", "halo exchange", "Grid<int, 2>::smooth"};
    const RegionId region = writer().region({names[below(names.size())]});
    for (const Rank rank : all_) builder_.thread(rank).enter(region, kUnknownSite, now_[rank]);
    for (Nanos rounds = 1 + below(3); rounds > 0; --rounds) play_round(depth + 1);
    for (const Rank rank : all_) builder_.thread(rank).leave(now_[rank]++);
  }

  void send_one() {
    const auto sender = static_cast<Rank>(below(static_cast<Nanos>(all_.size())));
    const Rank receiver = next(sender);
    const bool is_synchronous = below(2) == 0;
    Part message = send_to(receiver, size(), static_cast<std::int32_t>(below(3)));
    if (is_synchronous) message.detail = static_cast<std::uint8_t>(SendMode::synchronous);
    const Nanos sent = now_[sender];
    call(sender, is_synchronous ? "MPI_Ssend" : "MPI_Send", {message},
         is_synchronous ? now_[receiver] : 0);
    if (with_.rarities && below(3) == 0) {
      call(receiver, "MPI_Probe",
           {{PartKind::probe, 0, 0, kNoRequest, sender, message.tag, kWorldComm, message.bytes}},
           sent);
    }
    call(receiver, "MPI_Recv", {receive_from(sender, message.bytes, message.tag)}, sent);
  }

  void exchange() {
    const std::uint64_t bytes = size();
    const std::vector<Nanos> entries = now_;
    for (const Rank rank : all_) {
      call(rank, "MPI_Sendrecv",
           {send_to(next(rank), bytes, 7), receive_from(previous(rank), bytes, 7)},
           entries[previous(rank)]);
    }
  }

  void exchange_in_halves() {
    const std::uint64_t bytes = size();
    std::vector<Nanos> sent;
    for (const Rank rank : all_) {
      call(rank, "MPI_Irecv", {{PartKind::receive_post, 0, 0, 1, previous(rank), 1, kWorldComm}});
      sent.push_back(now_[rank]);
      call(rank, "MPI_Isend", {send_to(next(rank), bytes, 1, 2)});
      compute(rank);
    }
    const Part done{.kind = PartKind::send_done, .request = 2};
    for (const Rank rank : all_) {
      const Part received = receive_from(previous(rank), bytes, 1, 1);
      const Nanos arrival = sent[previous(rank)];
      if (below(2) == 0) {
        call(rank, "MPI_Waitall", {received, done}, arrival);
        continue;
      }
      const bool polls = with_.polls && below(2) == 0;
      if (polls) poll(rank, arrival);
      call(rank, polls ? "MPI_Test" : "MPI_Wait", {received}, arrival);
      call(rank, "MPI_Wait", {done});
    }
  }

  void poll(Rank rank, Nanos until) {
    const Span span{now_[rank], std::max(until, now_[rank]) + 100};
    const Part awaited{.kind = PartKind::awaited, .request = 1};
    builder_.thread(rank).polls(writer().region({"MPI_Test", Activity::mpi}), kUnknownSite, span,
                                2 + below(40), 1 + below(span.length()), {&awaited, 1});
    now_[rank] = span.end + 1;
  }

  void meet() {
    constexpr std::array kNames = {"MPI_Barrier", "MPI_Allreduce", "MPI_Bcast", "MPI_Reduce",
                                   "MPI_Scan"};
    constexpr std::array kImmediate = {"MPI_Ibarrier", "MPI_Iallreduce", "MPI_Ibcast",
                                       "MPI_Ireduce", "MPI_Iscan"};
    const auto pattern = static_cast<std::uint8_t>(below(kNames.size()));
    const bool is_split = with_.sub_communicators && below(2) == 0;
    const bool is_blocking = !with_.nonblocking_collectives || below(4) != 0;
    const std::uint64_t bytes = pattern == 0 ? 0 : 1 + size();
    for (Rank colour = 0; colour < (is_split ? 2 : 1); ++colour) {
      std::vector<Rank> members = all_;
      std::erase_if(members, [&](Rank rank) { return is_split && rank % 2 != colour; });
      const bool has_root = pattern == 2 || pattern == 3;
      std::vector<Part> parts{{PartKind::collective, pattern, 0, is_blocking ? kNoRequest : 3,
                               has_root ? members[random_() % members.size()] : kNoRank,
                               static_cast<std::int32_t>(members.size()),
                               is_split ? mix(kWorldComm, colour) : kWorldComm, bytes}};
      if (bytes != 0) parts.push_back({.kind = PartKind::collective_gets, .bytes = bytes});
      const Nanos ready = latest(members);
      for (const Rank rank : members) {
        call(rank, (is_blocking ? kNames : kImmediate)[pattern], parts, is_blocking ? ready : 0);
        if (is_blocking) continue;
        compute(rank);
        call(rank, "MPI_Wait", {{.kind = PartKind::done, .request = 3}}, ready);
      }
    }
  }

  void fork() {
    const RegionId barrier = writer().region({"OpenMP barrier", Activity::openmp});
    for (const Rank rank : all_) {
      const Nanos start = now_[rank];
      const Nanos master_done = start + 1 + below(20'000);
      const Nanos worker_done = start + 1 + below(20'000);
      const Nanos end = std::max(master_done, worker_done) + 1 + below(100);
      workers_[rank]->leave(start);
      for (const auto& [thread, done] : {std::pair(&builder_.thread(rank), master_done),
                                         std::pair(workers_[rank], worker_done)}) {
        thread->enter(barrier, kUnknownSite, done);
        thread->leave(end);
      }
      workers_[rank]->enter(writer().region({"idle", Activity::idle}), kUnknownSite, end);
      now_[rank] = end + 1;
    }
  }

  void do_rare_things() {
    for (const Rank rank : all_) {
      call(rank, "MPI_Irecv", {{PartKind::receive_post, 0, 0, 4, kAny, kAny, kWorldComm}});
      call(rank, "MPI_Put", {{PartKind::put, 0, 0, kNoRequest, next(rank), 0, 77, size()}});
      call(rank, "MPI_File_write", {{.kind = PartKind::file_write, .comm = 78, .bytes = size()}});
      call(rank, "MPI_Cancel", {});
      call(rank, "MPI_Wait", {{.kind = PartKind::cancelled, .request = 4}});
    }
  }

  std::mt19937_64 random_;
  Ingredients with_;
  RunBuilder& builder_;
  std::vector<Rank> all_;
  std::vector<Nanos> now_;
  std::vector<ThreadWriter*> workers_;
};

}  // namespace

RandomRun::RandomRun(std::uint64_t seed, const Ingredients& ingredients)
    : builder_(processes(seed), 8 << seed % 4) {
  const auto ranks = static_cast<Rank>(processes(seed).size());
  run_ = builder_.finish(Program(seed, ingredients, builder_, ranks).play());
}

}  // namespace parallax::test
