// The C library's two hooks for -finstrument-functions. parallax.h borrows the first.
#include <parallax.h>

#include "recorder/annotations/annotations.h"
#include "recorder/core/session.h"
#include "recorder/core/shield.h"
#include "recorder/sampling/thread_probe.h"

namespace parallax::recorder {
namespace {

struct Annotations {
  NamedRegions names;
  InstrumentedFunctions functions;
};

/// Keeps out an instrumented signal handler, and an instrumented malloc that the recorder calls.
__thread bool is_annotating [[gnu::tls_model("initial-exec")]];

template <class Work>
[[gnu::always_inline]] inline void annotate(Work work) {
  if (is_annotating || is_shielded) return;
  is_annotating = true;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (ThreadLog* log = started_log()) {
    if (!log->annotation_state) [[unlikely]] {
      shielded([log] {
        log->annotation_state = {new Annotations,
                                 [](void* state) { delete static_cast<Annotations*>(state); }};
        note_wanted();
      });
    }
    if (void* state = log->annotation_state.get()) work(*log, *static_cast<Annotations*>(state));
  }
  std::atomic_signal_fence(std::memory_order_seq_cst);
  is_annotating = false;
}

void set_paused(ThreadLog& log, bool paused) {
  RecordedProcess& process = log.process();
  const Nanos now = clock_now();
  if (process.kept.totals_only() || !(paused ? process.kept.pause(now) : process.kept.resume())) {
    return;
  }
  shielded([&] { process.file.define(format::encode(format::PauseRecord{now, paused})); });
  log.store().probe().read_at(ThreadProbe::Milestone::pause);
}

void add_value(ThreadLog& log, std::string_view name, double value) {
  ThreadProbe& probe = log.store().probe();
  probe.add_value(name, value);
  if (!probe.should_write()) return;
  const Ticks begin = ticks();
  log.flush();
  log.note_writing(begin);
}

void serve(std::uintptr_t verb, const parallax_request& request) {
  annotate([&](ThreadLog& log, Annotations& own) {
    const std::string_view name(request.name, request.length);
    if (verb == PARALLAX_BEGIN) own.names.begin(log, name);
    if (verb == PARALLAX_END) own.names.end(log, name);
    if (verb == PARALLAX_VALUE) add_value(log, name, request.value);
    if (verb == PARALLAX_PAUSE || verb == PARALLAX_RESUME) set_paused(log, verb == PARALLAX_PAUSE);
  });
}

}  // namespace

extern "C" void __cyg_profile_func_enter(void* request, void* verb) {
  // For a function, these are its address and its return address, which is never so small.
  const auto number = reinterpret_cast<std::uintptr_t>(verb);
  if (number != 0 && number < 256) return serve(number, *static_cast<parallax_request*>(request));
  annotate([request](ThreadLog& log, Annotations& own) {
    own.functions.enter(log, reinterpret_cast<std::uintptr_t>(request));
  });
}

extern "C" void __cyg_profile_func_exit(void* function, void* /*caller*/) {
  annotate([function](ThreadLog& log, Annotations& own) {
    own.functions.leave(log, reinterpret_cast<std::uintptr_t>(function));
  });
}

}  // namespace parallax::recorder
