// Makes a wrapper for every row of format/mpi_functions.inc.
#include "recorder/core/session.h"
#include "recorder/dispatch/backend.h"
#include "recorder/mpi/completion.h"
#include "recorder/mpi/lifetime.h"
#include "recorder/mpi/objects.h"
#include "recorder/mpi/point_to_point.h"

namespace parallax::backend {
namespace {

using recorder::FrameRecord;

/// Where a wrapper was called from.
struct Caller {
  const FrameRecord* frame;
  std::uintptr_t stack;
};

/// Opens the call. Null if it is not to be recorded.
[[gnu::always_inline]] inline ThreadLog* enter_inline(MpiFunction function,
                                                      Caller caller) noexcept {
  if (!mpi.started.load(std::memory_order_acquire)) return nullptr;
  ThreadLog* log = recorder::thread_log;
  if (log == nullptr) log = recorder::attach_thread();
  if (log == nullptr || log->is_inside_call(caller.frame) || log->has_given_up()) return nullptr;
  const recorder::Ticks now = mpi.threaded ? recorder::ticks_after_loads() : recorder::ticks();
  log->open(static_cast<RegionId>(function), caller.frame, caller.stack, now);
  return log;
}

[[gnu::noinline]] ThreadLog* enter(MpiFunction function, Caller caller) noexcept {
  return enter_inline(function, caller);
}

/// The functions that can take so little time that two more calls of ours would show.
constexpr bool is_quick(MpiFunction function) {
  using enum MpiFunction;
  constexpr std::array kQuick = {Send, Recv, Sendrecv, Isend, Irecv, Wait, Waitall, Test, Iprobe};
  return std::ranges::count(kQuick, function) != 0;
}

/// The real call stays outside any try block, so that the program's exceptions pass through.
template <class Work>
[[gnu::always_inline]] inline bool attempt(ThreadLog& log, Work work) noexcept {
  try {
    work();
    return true;
  } catch (...) {
    log.give_up();
    return false;
  }
}

template <class Behaviour, class Args>
[[gnu::always_inline]] inline void finish(Behaviour& behaviour, Call& call, Args& args,
                                          int result) {
  if constexpr (Behaviour::kNeedsComm && has<Comm, Args>) {
    // Now that MPI has accepted the communicator, it is safe to ask about it.
    if (call.comm == nullptr && result == MPI_SUCCESS) [[unlikely]] {
      call.comm = communicators::find_or_adopt(get<Comm>(args), state_of(call.log).communicator);
      if (call.comm != nullptr) behaviour.before(call, args);
    }
  }
  if (Behaviour::kNeedsComm && call.comm == nullptr) return;
  if (result != MPI_SUCCESS) [[unlikely]] {
    return behaviour.failed(call, args, result);
  }
  behaviour.after(call, args);
  if constexpr (has<Request, Args>) requests::track(call.log, *get<Request>(args), call.comm);
  if constexpr (has<Persistent, Args>) {
    requests::define_persistent(call.log, *get<Persistent>(args), call.comm);
  }
}

template <class Behaviour, bool kQuick = false, class Args>
[[gnu::always_inline]] inline int record(ThreadLog& log, const Args& given, void* real) {
  Behaviour behaviour;
  Args args = given;  // the behaviour may point one of them to a member of its own
  Call call{log};
  const bool prepared = attempt(log, [&] {
    behaviour.prepare(call, args);
    if constexpr (Behaviour::kNeedsComm) {
      call.comm =
          communicators::find(handle_among<Comm, Window, File>(args), state_of(log).communicator);
      if (call.comm == nullptr) return;
    }
    behaviour.before(call, args);
  });
  if (!prepared) return args.pass_to(real);
  log.publish();
  if constexpr (std::is_same_v<Behaviour, Abort>) recorder::save_threads();

  const int result = args.pass_to(real);

  if (result == MPI_SUCCESS && behaviour.poll_failed(args)) {
    log.commit_failed_poll();
  } else if (attempt(log, [&] { finish(behaviour, call, args, result); })) {
    kQuick ? log.commit_inline() : log.commit();
  }
  return result;
}

/// Most processes are recorded only once MPI has told them their rank.
template <class Args>
int record_init(MpiFunction function, Caller caller, Args& args, void* real) {
  const recorder::Ticks begin = recorder::ticks();
  const auto open = [&](ThreadLog& log) {
    log.open(static_cast<RegionId>(function), caller.frame, caller.stack, begin);
    log.publish();
  };
  recorder::attach_thread();
  ThreadLog* early = recorder::free_log();
  if (early != nullptr) {
    early->flush();
    open(*early);
  }
  const int result = args.pass_to(real);
  ThreadLog* log = result == MPI_SUCCESS
                       ? note_started(get_or<NewSession, Args, MPI_Comm*>(args, nullptr))
                       : nullptr;
  if (early == nullptr && log != nullptr) open(*log);
  if (early != nullptr || log != nullptr) (early != nullptr ? early : log)->commit();
  if (log != nullptr) recorder::note_init(*log);
  return result;
}

template <class Args>
int record_finalize(MpiFunction function, Caller caller, Args& args, void* real) {
  const recorder::Ticks begin = recorder::ticks();
  ThreadLog* log = enter(function, caller);
  if (log == nullptr) return args.pass_to(real);
  if (!note_ending()) return record<Plain>(*log, args, real);
  const Nanos time = recorder::clock_now();
  // Emptying the buffer drops the open call too.
  log->flush();
  log->open(static_cast<RegionId>(function), caller.frame, caller.stack, begin);
  log->publish();
  recorder::note_finalize_begin(*log, time);
  const int result = record<Plain>(*log, args, real);
  recorder::note_finalize_end(*log);
  return result;
}

template <MpiFunction kFunction, class CountType, class Behaviour, class... Words>
struct Wrapper {
  using Signature = int(typename Words::template In<CountType>...);

  static int call(typename Words::template In<CountType>... values) {
    void* real = mpi.real[static_cast<std::size_t>(kFunction)];
    const Caller caller{static_cast<const FrameRecord*>(__builtin_frame_address(0)),
                        reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa())};
    Arguments<CountType, Words...> args{{values}...};
    int result = 0;
    if constexpr (std::is_same_v<Behaviour, Init>) {
      result = record_init(kFunction, caller, args, real);
    } else if constexpr (std::is_same_v<Behaviour, Finalize>) {
      result = record_finalize(kFunction, caller, args, real);
    } else {
      constexpr bool kQuick = is_quick(kFunction);
      ThreadLog* log = kQuick ? enter_inline(kFunction, caller) : enter(kFunction, caller);
      result = log == nullptr ? args.pass_to(real) : record<Behaviour, kQuick>(*log, args, real);
    }
    // A tail call would give up the frame that `caller` points into.
    asm volatile("" : "+r"(result));
    return result;
  }
};

#define PARALLAX_WRAPPER(name, role, ...) Wrapper<MpiFunction::name, __VA_ARGS__>

#if MPI_VERSION >= 4
// This header declares every function of the table, so the table can be checked against it.
template <class... Ours, class... Theirs>
constexpr bool passed_alike(int (*)(Ours...), int (*)(Theirs...)) {
  return ((sizeof(Ours) == sizeof(Theirs) &&
           std::is_pointer_v<Ours> == std::is_pointer_v<Theirs>)&&...);
}
#define PARALLAX_MPI(name, ...)                                                           \
  static_assert(                                                                          \
      passed_alike(static_cast<PARALLAX_WRAPPER(name, __VA_ARGS__)::Signature*>(nullptr), \
                   decltype(&PMPI_##name){}));
#include "format/mpi_functions.inc"
#endif

}  // namespace

extern "C" void* const* parallax_backend(void* handle) {
  static const std::array<void*, kMpiFunctionCount> wrappers = {
#define PARALLAX_MPI(...) reinterpret_cast<void*>(&PARALLAX_WRAPPER(__VA_ARGS__)::call),
#include "format/mpi_functions.inc"
  };
  return load_library(handle) ? wrappers.data() : nullptr;
}
static_assert(std::is_same_v<decltype(&parallax_backend), recorder::BackendEntry>);

}  // namespace parallax::backend
