// Writes a Paraver trace as Extrae does, of a halo exchange with a reduction every tenth step.
// Usage: paraver_trace STEM RANKS MEGABYTES plain|counters
// "counters" adds eight hardware counters to every event, and three callers to every call.
#include <algorithm>
#include <charconv>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <random>
#include <string>
#include <vector>

namespace {

using Number = std::uint64_t;

class Tracer {
 public:
  Tracer(Number ranks, bool counters) : counters_(counters), now_(ranks), last_(ranks) {}

  Number end() const { return *std::ranges::max_element(now_); }

  void everyone_calls(Number type, Number function, Number state) {
    for (Number& now : now_) now += jitter(20'000);
    const Number ready = end();
    for (Number rank = 0; rank < now_.size(); ++rank) call(rank, type, function, state, ready);
  }

  void exchange(Number direction) {
    const Number ranks = now_.size();
    const Number shift = direction % 2 == 0 ? 1 : ranks - 1;
    std::vector<Number> posted(ranks);
    std::vector<Number> sending(ranks);
    std::vector<Number> sent(ranks);
    for (Number rank = 0; rank < ranks; ++rank) {
      now_[rank] += jitter(direction == 0 ? 40'000 : 1'500);
      call(rank, 50000001, 4, 11, 0);
      posted[rank] = now_[rank];
      sending[rank] = now_[rank] += jitter(900);
      call(rank, 50000001, 1, 4, now_[rank] + jitter(3'000));
      sent[rank] = now_[rank];
    }
    for (Number rank = 0; rank < ranks; ++rank) {
      const Number to = (rank + shift) % ranks;
      now_[to] += jitter(120);
      call(to, 50000001, 5, 8, sent[rank]);
      start_line('3', rank, sending[rank], sent[rank]);
      put({sent[rank], to + 1, 1, to + 1, 1, posted[to], now_[to], 24 * (200 + random_() % 8), 0});
    }
  }

  /// Writes the lines so far, in order of time.
  Number flush(std::ostream& out) {
    for (std::size_t line = 0; line < lines_.size(); ++line) {
      lines_[line].end = line + 1 < lines_.size() ? lines_[line + 1].begin : text_.size();
    }
    std::ranges::stable_sort(lines_, {}, &Line::time);
    std::string sorted;
    for (const Line& line : lines_) sorted.append(text_, line.begin, line.end - line.begin) += '\n';
    out << sorted;
    lines_.clear();
    text_.clear();
    return sorted.size();
  }

 private:
  struct Line {
    Number time = 0;
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  Number jitter(Number typical) { return typical / 2 + random_() % typical; }

  void put(std::initializer_list<Number> fields) {
    for (const Number field : fields) {
      char digits[24] = ":";
      text_.append(digits, std::to_chars(digits + 1, std::end(digits), field).ptr);
    }
  }

  void start_line(char kind, Number rank, Number time, Number order) {
    lines_.push_back({order, text_.size()});
    text_ += kind;
    put({rank + 1, 1, rank + 1, 1, time});
  }

  void put_counters(Number time) {
    if (!counters_) return;
    Number amount = 4 * time;
    for (const Number type :
         {42000050, 42000059, 42000055, 42001047, 42000000, 42000002, 42000008, 42000046}) {
      put({type, jitter(amount + 40)});
      amount /= 3;
    }
  }

  /// The computation since the rank's last call, and then this one.
  void call(Number rank, Number type, Number function, Number state, Number ready) {
    const Number begin = now_[rank];
    const Number end = std::max(begin, ready) + jitter(200);
    start_line('1', rank, last_[rank], last_[rank]);
    put({begin, 1});
    start_line('1', rank, begin, begin);
    put({end, state});
    start_line('2', rank, begin, begin);
    put({type, function});
    if (type == 50000002) put({50100001, 8, 50100002, 8, 50100004, 1});
    put_counters(begin - last_[rank]);
    if (counters_)
      put({70000001, 3, 80000001, function, 70000002, 2, 80000002, 2, 70000003, 1, 80000003, 1});
    start_line('2', rank, end, end);
    put({type, 0});
    put_counters(end - begin);
    now_[rank] = last_[rank] = end;
  }

  bool counters_;
  std::vector<Number> now_;
  std::vector<Number> last_;
  std::mt19937_64 random_;
  std::string text_;
  std::vector<Line> lines_;
};

/// Always of the same length, so that it can be written again once the end is known.
std::string header(Number ranks, Number end) {
  std::string tasks;
  std::string members;
  for (Number rank = 1; rank <= ranks; ++rank) {
    tasks += rank == 1 ? "(1:1" : ",1:1";
    members += ":" + std::to_string(rank);
  }
  const std::string count = std::to_string(ranks);
  const std::string time = std::to_string(end);
  return "#Paraver (01/02/2020 at 10:00):" + std::string(15 - time.size(), '0') + time + "_ns:1(" +
         count + "):1:" + count + tasks + "),1\nc:1:1:" + count + members + "\n";
}

void write_pcf(const std::string& path) {
  std::ofstream pcf(path);
  pcf << "EVENT_TYPE\n9 50000001 MPI Point-to-point\nVALUES\n1 MPI_Send\n4 MPI_Irecv\n5 "
         "MPI_Wait\n\n"
         "EVENT_TYPE\n9 50000002 MPI Collective Comm\nVALUES\n10 MPI_Allreduce\n\n"
         "EVENT_TYPE\n9 50000003 MPI Other\nVALUES\n31 MPI_Init\n32 MPI_Finalize\n\n"
         "EVENT_TYPE\n1 50100001 Sent\n1 50100002 Received\n1 50100004 Communicator\n\n"
         "EVENT_TYPE\n7 42000050 PAPI_TOT_INS\n7 42000059 PAPI_TOT_CYC\n7 42000055 PAPI_BR_INS\n"
         "7 42001047 RESOURCE_STALLS\n7 42000000 PAPI_L1_DCM\n7 42000002 PAPI_L2_DCM\n"
         "7 42000008 PAPI_L3_TCM\n7 42000046 PAPI_BR_MSP\n\n"
         "EVENT_TYPE\n0 70000001 Caller\n0 70000002 Caller\n0 70000003 Caller\n"
         "VALUES\n1 main\n2 step\n3 exchange\n\n"
         "EVENT_TYPE\n0 80000001 Line\n0 80000002 Line\n0 80000003 Line\nVALUES\n";
  for (int line = 1; line <= 32; ++line) pcf << line << ' ' << 10 * line << " (halo.c, halo)\n";
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv, argv + argc);
  if (argc != 5) {
    std::cerr << "usage: paraver_trace STEM RANKS MEGABYTES plain|counters\n";
    return 2;
  }
  const Number ranks = std::strtoull(argv[2], nullptr, 10);
  const Number wanted = std::strtoull(argv[3], nullptr, 10) * 1'000'000;
  write_pcf(arguments[1] + ".pcf");
  std::ofstream trace(arguments[1] + ".prv");
  trace << header(ranks, 0);
  Tracer tracer(ranks, arguments[4] == "counters");
  tracer.everyone_calls(50000003, 31, 15);
  for (Number step = 0, written = 0; written < wanted; ++step) {
    tracer.exchange(step % 6);
    if (step % 60 == 59) tracer.everyone_calls(50000002, 10, 13);
    written += tracer.flush(trace);
  }
  tracer.everyone_calls(50000003, 32, 15);
  tracer.flush(trace);
  trace.seekp(0) << header(ranks, tracer.end()) << std::flush;
  return trace ? 0 : 1;
}
