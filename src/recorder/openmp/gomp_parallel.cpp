// GCC's runtime has no interface for tools. The functions that start a team are exported in its
// place, because it may be loaded at any time; its others are redirected at the first of those.
#include <dlfcn.h>

#include "recorder/core/lookup.h"
#include "recorder/core/shield.h"
#include "recorder/core/thread_hooks.h"
#include "recorder/openmp/gomp_constructs.h"
#include "recorder/openmp/team.h"

namespace parallax::recorder {
namespace {

/// Where one parallel region's call would have gone without us. Python's packages each bring their
/// own copy of the runtime, and a region must stay with the copy that its other calls use.
struct Target {
  Word body = 0;
  std::uint64_t unloads = 0;
  WideFunction start = nullptr;
  int (*team_size)() = nullptr;  ///< null for LLVM's runtime, which reports through OMPT
};

/// What the team's threads get in place of the region's data.
struct Launch {
  Word reductions = 0;  ///< the runtime looks for these in the data's first word
  Word body = 0;
  Word data = 0;
  int (*team_size)() = nullptr;
  SiteId site = kUnknownSite;
  std::uint32_t team = 0;
  bool operator==(const Launch&) const = default;
};

__thread std::array<Target, 16> recent_targets [[gnu::tls_model("initial-exec")]];
/// Outside the stack and written only when it changes, it stays in the workers' caches.
alignas(64) __thread Launch outer_launch [[gnu::tls_model("initial-exec")]];

void* handle_of(const void* address) {
  return ::dlopen(library_of(address).c_str(), RTLD_LAZY | RTLD_NOLOAD);
}

Target resolve(const char* name, Word body) {
  void* start = ::dlsym(RTLD_NEXT, name);
  if (void* caller = start == nullptr ? handle_of(reinterpret_cast<void*>(body)) : nullptr) {
    start = ::dlsym(caller, name);
    ::dlclose(caller);
  }
  if (start == nullptr || library_of(start) == own_library()) start = next_definition(name);
  Target target{body, 0, reinterpret_cast<WideFunction>(start)};
  // The handle is kept: a runtime with threads cannot be unloaded anyway.
  void* runtime = start == nullptr ? nullptr : handle_of(start);
  if (runtime != nullptr && ::dlsym(runtime, "__kmpc_fork_call") == nullptr && prepare_process()) {
    target.team_size = reinterpret_cast<int (*)()>(::dlsym(runtime, "omp_get_num_threads"));
    static std::atomic<bool> is_hooked;
    if (!is_hooked.exchange(true)) hook_gomp_constructs(runtime);
    note_openmp_is_recorded();
  }
  ::dlerror();
  target.unloads = unload_count;
  return target;
}

[[gnu::noinline]] Target find_target(const char* name, Word body) {
  static std::mutex mutex;
  static auto& known = *new tsl::robin_map<Word, Target>;
  {
    const std::lock_guard lock(mutex);
    const auto found = known.find(body);
    if (found != known.end() && found->second.unloads == unload_count) return found->second;
  }
  Target target;
  shielded([&] {
    target = resolve(name, body);
    const std::lock_guard lock(mutex);
    known[body] = target;
  });
  return target;
}

void run_body(const Launch* launch) {
  const Depth depth = enter_body(launch->site, launch->team, launch->team_size());
  reinterpret_cast<void (*)(Word)>(launch->body)(launch->data);
  leave_to(depth);
}

[[gnu::noinline]] Word start_team(PARALLAX_WORDS, const char* name, bool has_reductions) {
  Target& recent = recent_targets[w0 / 16 % recent_targets.size()];
  if (recent.body != w0 || recent.unloads != unload_count.load(std::memory_order_relaxed)) {
    recent = find_target(name, w0);
  }
  const Target target = recent;
  ThreadLog* log = target.team_size == nullptr ? nullptr : started_log();
  if (log == nullptr) return target.start(w0, w1, PARALLAX_FROM_THIRD_WORD);

  // The body's first address has the line of the directive, which the call often lacks.
  const Launch wanted{has_reductions ? *reinterpret_cast<const Word*>(w1) : 0,
                      w0,
                      w1,
                      target.team_size,
                      log->site_at(kParallel, w0 + 1),
                      team_key(*log)};
  const bool is_outer = teams_led(*log) == 0;
  const Depth depth = log->enter_team(kParallel, wanted.site, wanted.team, 0);
  const Launch* launch = is_outer && depth != kNotEntered ? &outer_launch : &wanted;
  if (*launch != wanted) outer_launch = wanted;
  const Word result = target.start(reinterpret_cast<Word>(run_body), reinterpret_cast<Word>(launch),
                                   PARALLAX_FROM_THIRD_WORD);
  leave_to(depth);
  return result;
}

}  // namespace

#define PARALLAX_TEAM_START(name, has_reductions)                               \
  extern "C" Word name(PARALLAX_WORDS) {                                        \
    return start_team(w0, w1, PARALLAX_FROM_THIRD_WORD, #name, has_reductions); \
  }

PARALLAX_TEAM_START(GOMP_parallel, false)
PARALLAX_TEAM_START(GOMP_parallel_reductions, true)
PARALLAX_TEAM_START(GOMP_parallel_sections, false)
PARALLAX_TEAM_START(GOMP_parallel_loop_static, false)
PARALLAX_TEAM_START(GOMP_parallel_loop_dynamic, false)
PARALLAX_TEAM_START(GOMP_parallel_loop_guided, false)
PARALLAX_TEAM_START(GOMP_parallel_loop_runtime, false)
PARALLAX_TEAM_START(GOMP_parallel_loop_nonmonotonic_dynamic, false)
PARALLAX_TEAM_START(GOMP_parallel_loop_nonmonotonic_guided, false)
PARALLAX_TEAM_START(GOMP_parallel_loop_nonmonotonic_runtime, false)
PARALLAX_TEAM_START(GOMP_parallel_loop_maybe_nonmonotonic_runtime, false)

}  // namespace parallax::recorder
