#include "recorder/core/session.h"

#include <cxxabi.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "format/host.h"
#include "format/layout.h"
#include "recorder/core/devices.h"
#include "recorder/core/process_facts.h"
#include "recorder/core/shield.h"
#include "recorder/core/thread_hooks.h"
#include "recorder/core/thread_rows.h"
#include "recorder/sampling/thread_probe.h"

namespace parallax::recorder {
namespace {

class Session;

// Never destroyed: a program may call MPI from its own destructors.
std::atomic<Session*> session;
const format::Settings* settings;
Nanos process_start;
std::mutex start_mutex;
std::atomic<bool> failed_to_start;
__thread ThreadRows::Row* own_row [[gnu::tls_model("initial-exec")]];
__thread bool stays_unrecorded [[gnu::tls_model("initial-exec")]];

std::string file_name(const std::string& middle) {
  return settings->folder + "/" + settings->id + "." + middle + std::string(format::kFramesSuffix);
}

std::string unused_file_name(const format::ProcessRecord& process, Rank rank) {
  std::string middle = std::to_string(rank) + "." + process.host + "." + std::to_string(::getpid());
  // A process keeps its number when it becomes another program.
  while (::access(file_name(middle).c_str(), F_OK) == 0) middle.push_back('x');
  return file_name(middle);
}

/// This process's share of --max-size, less room for its totals.
std::uint64_t chunk_budget(Rank sharers) {
  const std::uint64_t share = settings->max_size / static_cast<std::uint64_t>(sharers);
  return share - std::min<std::uint64_t>(share / 4, 64 << 10);
}

Span kept_span() {
  const Nanos start = clock_now() + settings->start;
  return {settings->start == 0 ? 0 : start,
          settings->duration == 0 ? kMaxTime - 1 : start + settings->duration};
}

class Session {
 public:
  explicit Session(const std::string& path)
      : process(*settings, path, format::mapped_writes_are_safe(settings->folder)) {
    ::pthread_key_create(&thread_end_, [](void* row) {
      thread_log = nullptr;
      stays_unrecorded = true;
      Session* own = session;
      // A forked child inherits its parent's row.
      if (own == nullptr || row != own_row) return;
      shielded([&] { own->rows.release(*own_row); });
    });
  }

  /// Returns 0 or an errno.
  int begin(format::ProcessRecord record) {
    ThreadRows::Row& row = rows.take(format::Origin::main, process_start);
    // This buffer stays on disk until every definition has reached the file.
    process.definitions.keep_unwritten_in(row.log.store().samples().regions);
    call_cost_ps_ = row.log.measure_call_cost(kWritingRegion);
    if (const int error = describe(record)) {
      discard();
      return error;
    }
    if (settings->totals_only) process.note("", {.timeline = true});
    adopt(row);
    return 0;
  }

  int describe(format::ProcessRecord& record) {
    is_rank = !record.without_mpi;
    process.file.set_budget(chunk_budget(is_rank ? record.world_size : format::launch_size()));
    process.kept.limit_to(kept_span());
    if (settings->start != 0 || settings->duration != 0) record.kept = kept_span();
    record.call_cost_ps = call_cost_ps_;
    return process.file.append(format::encode(record));
  }

  void adopt(ThreadRows::Row& row) {
    rows.announce(row);
    ::pthread_setspecific(thread_end_, own_row = &row);
    thread_log = &row.log;
    row.log.store().probe().start(row.log);
    row.log.read_within(0);
    if (!row.log.store().survives_a_kill() && !has_saver_.exchange(true)) start_saver();
  }

  void discard() {
    rows.for_each_store(&ThreadStore::discard);
    ::unlink(process.file.path().c_str());
  }

  RecordedProcess process;
  ThreadRows rows{process};
  std::atomic<bool> is_rank = false;
  std::atomic<bool> is_wanted = false;
  std::atomic<bool> finalized = false;

 private:
  /// A thread that sleeps, and so takes no core. It inherits the shield's blocked signals.
  static void start_saver() {
    start_unrecorded_thread([](void*) -> void* {
      // It must not keep a process alive whose own threads have all ended.
      for (; !session.load()->finalized && session.load()->rows.in_use() != 0; ::sleep(1)) {
        save_threads();
      }
      save_threads();
      return nullptr;
    });
  }

  pthread_key_t thread_end_{};
  std::uint32_t call_cost_ps_ = 0;
  std::atomic<bool> has_saver_ = false;
};

void end_without_mpi(Session& own) {
  // A script can run thousands of small tools.
  constexpr Nanos kBrief = 100'000'000;
  if (!own.is_wanted && ::getppid() != settings->recorder_pid &&
      clock_now() - process_start < kBrief) {
    return own.discard();
  }
  look_for_devices(own.process);
  own.rows.note_usage();
  own.finalized = true;
}

void end_process(void* /*unused*/) {
  Session* own = session;
  if (own == nullptr) return;
  shielded([own] {
    if (!own->is_rank && !is_in_signal_handler()) end_without_mpi(*own);
    // An exit before MPI_Finalize often comes from a signal handler, where malloc could hang.
    if (!own->finalized) return own->rows.for_each_store(&ThreadStore::abandon);
    if (thread_log != nullptr) thread_log->milestones().peak_memory = peak_memory();
    own->rows.for_each_store(&ThreadStore::close);
  });
}

/// Starts the recording, or describes its process anew.
void start(format::ProcessRecord record) {
  const std::lock_guard lock(start_mutex);
  Session* own = session;
  if (failed_to_start || (own != nullptr && (own->is_rank || record.without_mpi))) return;
  start_clock();
  const Ticks begin = ticks();
  describe_process(record);
  record.replaces = own != nullptr;
  int error = 0;
  if (record.replaces) {
    error = own->describe(record);
  } else {
    // On a host without the shared file system, the files can still be collected by hand.
    ::mkdir(settings->folder.c_str(), 0777);
    own = new Session(unused_file_name(
        record, record.without_mpi ? format::launch_rank().value_or(0) : record.rank));
    session = own;
    error = own->begin(record);
    if (error == 0) hook_threads();
    // A rank's start is part of its MPI_Init.
    if (error == 0 && record.without_mpi) thread_log->note_writing(begin);
  }
  if (error == 0) return look_for_devices(own->process);
  if (record.replaces) own->discard();
  session = nullptr;
  thread_log = nullptr;
  failed_to_start = true;
  note_not_recorded((record.without_mpi ? record.program : "Rank " + std::to_string(record.rank)) +
                    " could not write its file: " + std::strerror(error) + ".");
}

void forget_parent() {
  // A child shares the mapped buffers and must not write to them. One that was forked before
  // MPI_Init may itself become a rank.
  const Session* parent = session.exchange(nullptr);
  if (parent != nullptr && parent->is_rank) settings = nullptr;
  // The workers that a recorded program forks are not programs of their own.
  stays_unrecorded = parent != nullptr;
  thread_log = nullptr;
  own_row = nullptr;
  new (&start_mutex) std::mutex;
  process_start = clock_now();
}

}  // namespace

__thread ThreadLog* thread_log;
__thread bool is_shielded;
__thread sigset_t* program_mask;

bool prepare_process() noexcept {
  if (process_start != 0) return settings != nullptr;
  shielded([] {
    process_start = clock_now();
    const std::optional<format::Settings> given = format::Settings::from_environment();
    if (!given) return;
    settings = new format::Settings(*given);
    ::pthread_atfork(nullptr, nullptr, forget_parent);
    // Registered before the program starts and for no library, it runs after all their destructors.
    abi::__cxa_atexit(end_process, nullptr, nullptr);
    if (is_worth_recording(settings->recorder_pid)) start({.without_mpi = true});
  });
  return settings != nullptr;
}

RecordedProcess* recorded_process() noexcept {
  Session* own = session;
  return own == nullptr ? nullptr : &own->process;
}

ThreadLog* attach_thread(format::Origin origin) noexcept {
  Session* own = session;
  if (own == nullptr || stays_unrecorded || thread_log != nullptr) return thread_log;
  stays_unrecorded = !shielded([&] {
    // The first thread must be on record before any other.
    start_mutex.lock();
    start_mutex.unlock();
    if (failed_to_start) return;
    const Ticks begin = ticks();
    own->adopt(own->rows.take(origin, clock_now()));
    thread_log->note_writing(begin);
  });
  return thread_log;
}

ThreadLog* start_without_mpi() noexcept {
  if (stays_unrecorded || failed_to_start || !prepare_process()) return nullptr;
  stays_unrecorded = !shielded([] { start({.without_mpi = true}); });
  return attach_thread();
}

ThreadLog* start_as_rank(Rank rank, Rank world_size, const std::string& library) noexcept {
  if (settings == nullptr) return nullptr;
  stays_unrecorded = !shielded([&] {
    start({.world = format::launch_key().value_or(0),
           .rank = rank,
           .world_size = world_size,
           .library = library});
  });
  return attach_thread();
}

void note_init(ThreadLog& log) noexcept {
  const Ticks begin = ticks();
  // Ticks become times only in a chunk, and the milestones must equal the row's times exactly.
  log.flush();
  log.milestones().init_begin = log.store().last_row().begin;
  log.milestones().init_end = log.store().last_row().end;
  shielded([&] {
    if (!log.has_given_up()) log.store().warm_up();
    session.load()->rows.restart_usage(*own_row);
  });
  log.store().probe().read_at(ThreadProbe::Milestone::init);
  log.note_writing(begin);
}

void note_finalize_begin(ThreadLog& log, Nanos begin) noexcept {
  shielded([&] {
    Session& own = *session;
    log.store().probe().read_at(ThreadProbe::Milestone::finalize);
    own.rows.note_usage();
    log.milestones().finalize_begin = begin;
    log.milestones().peak_memory = peak_memory();
    look_for_devices(own.process);
    // MPI_Finalize waits for all ranks, so each rank's totals are on disk before any rank exits.
    own.rows.for_each_store(&ThreadStore::append_state);
  });
}

void note_finalize_end(ThreadLog& log) noexcept {
  log.flush();
  log.milestones().finalize_begin = log.store().last_row().begin;
  log.milestones().finalize_end = log.store().last_row().end;
  session.load()->finalized = true;
  shielded([] { session.load()->rows.for_each_store(&ThreadStore::append_state); });
}

void note_wanted() noexcept {
  if (Session* own = session) own->is_wanted = true;
}

void note_affinity() noexcept {
  Session* own = session;
  if (own != nullptr && thread_log != nullptr) shielded([own] { own->rows.announce(*own_row); });
}

bool has_room_for_thread() noexcept {
  constexpr std::size_t kMostThreads = 1024;
  Session* own = session;
  return own != nullptr && own->rows.in_use() < kMostThreads;
}

void save_threads() noexcept {
  if (Session* own = session) shielded([own] { own->rows.for_each_store(&ThreadStore::save); });
}

void note_not_recorded(const std::string& reason) noexcept {
  if (settings == nullptr) return;
  shielded([&] {
    const format::NoteRecord note{reason, true, {.useful_time = "MPI was not recorded"}};
    ProcessFile(file_name("note")).append(format::encode(note));
  });
}

}  // namespace parallax::recorder
