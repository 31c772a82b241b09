#include "recorder/core/session.h"

#include <cxxabi.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "format/host.h"
#include "format/layout.h"
#include "format/settings.h"
#include "recorder/core/process_facts.h"
#include "recorder/core/shield.h"

namespace parallax::recorder {
namespace {

class Session;

// Never destroyed: a program may call MPI from its own destructors.
std::atomic<Session*> session;
const format::Settings* settings;
Nanos process_start;
__thread bool thread_has_ended [[gnu::tls_model("initial-exec")]];

std::string file_name(const std::string& middle) {
  return settings->folder + "/" + settings->id + "." + middle + std::string(format::kFramesSuffix);
}

/// This rank's share of --max-size, less room for its totals.
std::uint64_t chunk_budget(Rank world_size) {
  const std::uint64_t share = settings->max_size / static_cast<std::uint64_t>(world_size);
  return share - std::min<std::uint64_t>(share / 4, 64 << 10);
}

Span kept_span() {
  const Nanos start = clock_now() + settings->start;
  return {settings->start == 0 ? 0 : start,
          settings->duration == 0 ? kMaxTime - 1 : start + settings->duration};
}

class Session {
 public:
  explicit Session(const format::ProcessRecord& process)
      : file_(file_name(std::to_string(process.rank) + "." + process.host + "." +
                        std::to_string(::getpid())),
              chunk_budget(process.world_size)),
        definitions_(file_),
        kept_(kept_span()),
        may_map_(format::mapped_writes_are_safe(settings->folder)) {
    ::pthread_key_create(&thread_end_, [](void* log) {
      thread_log = nullptr;
      thread_has_ended = true;
      if (Session* own = session) shielded([&] { own->end_thread(static_cast<ThreadLog*>(log)); });
    });
  }

  /// Returns 0 or an errno.
  int begin(format::ProcessRecord& process) {
    ThreadLog& log = make_log(process_start);
    process.call_cost_ps = log.measure_call_cost(kWritingRegion);
    if (settings->start != 0 || settings->duration != 0) process.kept = kept_;
    if (const int error = file_.append(format::encode(process))) {
      end_thread(&log);
      return error;
    }
    announce(log, process_start);
    return 0;
  }

  void attach() {
    const Nanos now = clock_now();
    announce(make_log(now), now);
  }

  void for_each_store(void (ThreadStore::*action)()) {
    const std::lock_guard lock(mutex_);
    for (const std::unique_ptr<ThreadLog>& log : logs_) {
      shielded([&] { (log->store().*action)(); });
    }
    file_.publish();
  }

  std::optional<Nanos> waited_before;
  std::atomic<bool> finalized = false;

 private:
  ThreadLog& make_log(Nanos begin) {
    const std::lock_guard lock(mutex_);
    return *logs_.emplace_back(
        std::make_unique<ThreadLog>(file_, definitions_, thread_count_++, begin, kept_, may_map_));
  }

  void announce(ThreadLog& log, Nanos begin) {
    file_.define(format::encode(format::ThreadRecord{.thread = log.number(), .begin = begin}));
    ::pthread_setspecific(thread_end_, &log);
    thread_log = &log;
    if (!log.store().survives_a_kill() && !has_saver_.exchange(true)) start_saver();
  }

  void end_thread(ThreadLog* log) {
    log->store().close();
    const std::lock_guard lock(mutex_);
    std::erase_if(logs_, [log](const auto& known) { return known.get() == log; });
  }

  /// A thread that sleeps, and so takes no core. It inherits the shield's blocked signals.
  static void start_saver() {
    pthread_t saver{};
    const auto run = [](void*) -> void* {
      // Once MPI has ended the thread must end too, or it could keep the process alive.
      for (; !session.load()->finalized; ::sleep(1)) save_threads();
      return nullptr;
    };
    if (::pthread_create(&saver, nullptr, run, nullptr) == 0) ::pthread_detach(saver);
  }

  ProcessFile file_;
  Definitions definitions_;
  Span kept_;
  bool may_map_;
  pthread_key_t thread_end_{};
  std::atomic<bool> has_saver_ = false;
  std::mutex mutex_;
  std::vector<std::unique_ptr<ThreadLog>> logs_;
  std::uint32_t thread_count_ = 0;
};

void end_process(void* /*unused*/) {
  Session* own = session;
  if (own == nullptr) return;
  shielded([own] {
    // An exit before MPI_Finalize often comes from a signal handler, where malloc could hang.
    if (!own->finalized) return own->for_each_store(&ThreadStore::abandon);
    if (thread_log != nullptr) thread_log->milestones().peak_memory = peak_memory();
    own->for_each_store(&ThreadStore::close);
  });
}

}  // namespace

__thread ThreadLog* thread_log;

ThreadLog* attach_thread() noexcept {
  Session* own = session;
  if (own == nullptr || thread_has_ended) return nullptr;
  thread_has_ended = !shielded([own] { own->attach(); });
  return thread_log;
}

ThreadLog* start_session(Rank rank, Rank world_size, const std::string& library) noexcept {
  if (settings == nullptr || session != nullptr) return nullptr;
  shielded([&] {
    // On a host without the shared file system, the rank's files can still be collected by hand.
    ::mkdir(settings->folder.c_str(), 0777);
    format::ProcessRecord process{.world = format::launch_key().value_or(0),
                                  .rank = rank,
                                  .world_size = world_size,
                                  .library = library};
    describe_process(process);
    session = new Session(process);
    if (const int error = session.load()->begin(process)) {
      session = nullptr;
      note_not_recorded("Rank " + std::to_string(rank) +
                        " could not write its file: " + std::strerror(error) + ".");
    }
  });
  return thread_log;
}

void note_init(ThreadLog& log) noexcept {
  const Ticks begin = ticks();
  // Ticks become times only in a chunk, and the milestones must equal the row's times exactly.
  log.flush();
  log.milestones().init_begin = log.store().last_row().begin;
  log.milestones().init_end = log.store().last_row().end;
  shielded([] { session.load()->waited_before = time_waited_for_cpu(); });
  log.note_writing(begin);
}

void note_finalize_begin(ThreadLog& log, Nanos begin) noexcept {
  shielded([&] {
    Session& own = *session;
    format::Milestones& milestones = log.milestones();
    milestones.finalize_begin = begin;
    milestones.peak_memory = peak_memory();
    const std::optional<Nanos> waited = time_waited_for_cpu();
    if (waited && own.waited_before && milestones.init_end != 0) {
      milestones.waited_for_cpu = std::max<Nanos>(1, *waited - *own.waited_before);
    }
    // MPI_Finalize waits for all ranks, so each rank's totals are on disk before any rank exits.
    own.for_each_store(&ThreadStore::append_state);
  });
}

void note_finalize_end(ThreadLog& log) noexcept {
  log.flush();
  log.milestones().finalize_begin = log.store().last_row().begin;
  log.milestones().finalize_end = log.store().last_row().end;
  session.load()->finalized = true;
  shielded([] { session.load()->for_each_store(&ThreadStore::append_state); });
}

void save_threads() noexcept {
  if (Session* own = session) shielded([own] { own->for_each_store(&ThreadStore::save); });
}

void note_not_recorded(const std::string& reason) noexcept {
  if (settings == nullptr) return;
  shielded([&] {
    ProcessFile(file_name("note"), 0).append(format::encode(format::NoteRecord{reason, true, {}}));
  });
}

bool prepare_process() noexcept {
  if (process_start != 0) return settings != nullptr;
  shielded([] {
    process_start = clock_now();
    const std::optional<format::Settings> given = format::Settings::from_environment();
    if (!given) return;
    settings = new format::Settings(*given);
    ::pthread_atfork(nullptr, nullptr, [] {
      // A child shares the mapped buffers and must not write to them. One that was forked before
      // MPI_Init may itself become a rank.
      if (session.exchange(nullptr) != nullptr) settings = nullptr;
      thread_log = nullptr;
    });
    // Registered before the program starts and for no library, it runs after all their destructors.
    abi::__cxa_atexit(end_process, nullptr, nullptr);
  });
  return settings != nullptr;
}

}  // namespace parallax::recorder
