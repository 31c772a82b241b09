// GCC's runtime has no interface for tools. The functions that start a team are exported in its
// place, because it may be loaded at any time; its others are redirected at the first of those.
#include <dlfcn.h>

#include "recorder/core/lookup.h"
#include "recorder/core/process_facts.h"
#include "recorder/core/shield.h"
#include "recorder/core/thread_hooks.h"
#include "recorder/openmp/gomp_constructs.h"
#include "recorder/openmp/llvm_fork.h"
#include "recorder/openmp/team.h"

namespace parallax::recorder {
namespace {

constexpr std::array kStarts = {"GOMP_parallel",
                                "GOMP_parallel_reductions",
                                "GOMP_parallel_sections",
                                "GOMP_parallel_loop_static",
                                "GOMP_parallel_loop_dynamic",
                                "GOMP_parallel_loop_guided",
                                "GOMP_parallel_loop_runtime",
                                "GOMP_parallel_loop_nonmonotonic_dynamic",
                                "GOMP_parallel_loop_nonmonotonic_guided",
                                "GOMP_parallel_loop_nonmonotonic_runtime",
                                "GOMP_parallel_loop_maybe_nonmonotonic_runtime"};

constexpr std::size_t start_number(std::string_view name) {
  return std::ranges::find(kStarts, name) - kStarts.begin();
}

/// Where a library's calls would have gone without us. Python's packages each bring their own copy
/// of the runtime, and a region must stay with the copy that its other calls use.
struct Runtime {
  std::array<WideFunction, kStarts.size()> starts{};
  int (*team_size)() = nullptr;  ///< null for LLVM's runtime, which reports through OMPT
  bool is_global = false;        ///< every library that is loaded later finds it
  std::uint64_t unloads = 0;
};

struct Target {
  Word body = 0;
  std::uint64_t unloads = 0;
  WideFunction start = nullptr;
  int (*team_size)() = nullptr;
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

Runtime resolve(Word body) {
  void* start = ::dlsym(RTLD_NEXT, kStarts[0]);
  Runtime runtime{.is_global = start != nullptr};
  if (void* caller = start == nullptr ? handle_of(reinterpret_cast<void*>(body)) : nullptr) {
    start = ::dlsym(caller, kStarts[0]);
    ::dlclose(caller);
  }
  if (start == nullptr || library_of(start) == own_library()) start = next_definition(kStarts[0]);
  // The handle is kept: a runtime with threads cannot be unloaded anyway.
  if (void* handle = start == nullptr ? nullptr : handle_of(start)) {
    for (std::size_t index = 0; index < kStarts.size(); ++index) {
      runtime.starts[index] = reinterpret_cast<WideFunction>(::dlsym(handle, kStarts[index]));
    }
    if (::dlsym(handle, "__kmpc_fork_call") == nullptr && prepare_process()) {
      runtime.team_size = reinterpret_cast<int (*)()>(::dlsym(handle, "omp_get_num_threads"));
      static std::atomic<bool> is_hooked;
      if (!is_hooked.exchange(true)) hook_gomp_constructs(handle);
      note_openmp_is_recorded();
    }
  }
  ::dlerror();
  runtime.unloads = unload_count;
  return runtime;
}

/// Asks the loader as seldom as it can: a worker would wait for ever for the loader's lock if its
/// team was started by a library's constructor.
Runtime runtime_of(Word body) {
  static std::mutex mutex;
  static auto& by_library = *new std::map<std::string, Runtime>;
  static std::optional<Runtime> global;
  const std::string library = library_at(body);
  {
    const std::lock_guard lock(mutex);
    const auto known = by_library.find(library);
    if (known == by_library.end() && global) return *global;
    if (known != by_library.end() && known->second.unloads == unload_count) return known->second;
  }
  const Runtime runtime = resolve(body);
  const std::lock_guard lock(mutex);
  if (runtime.is_global) {
    global = runtime;
    by_library.erase(library);
  } else {
    by_library[library] = runtime;
  }
  return runtime;
}

[[gnu::noinline]] Target find_target(std::size_t number, Word body) {
  static std::mutex mutex;
  static auto& known = *new tsl::robin_map<Word, Target>;
  {
    const std::lock_guard lock(mutex);
    const auto found = known.find(body);
    if (found != known.end() && found->second.unloads == unload_count) return found->second;
  }
  Target target;
  shielded([&] {
    const Runtime runtime = runtime_of(body);
    target = {body, unload_count, runtime.starts[number], runtime.team_size};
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

[[gnu::noinline]] Word start_team(PARALLAX_WORDS, std::size_t number) {
  Target& recent = recent_targets[w0 / 16 % recent_targets.size()];
  if (recent.body != w0 || recent.unloads != unload_count.load(std::memory_order_relaxed)) {
    recent = find_target(number, w0);
  }
  const Target target = recent;
  ThreadLog* log = target.team_size == nullptr ? nullptr : started_log();
  if (target.team_size == nullptr) forked_body = w0;
  if (log == nullptr) return target.start(w0, w1, PARALLAX_FROM_THIRD_WORD);

  // The body's first address has the line of the directive, which the call often lacks.
  const bool has_reductions = number == start_number("GOMP_parallel_reductions");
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

#define PARALLAX_TEAM_START(name)                                 \
  extern "C" Word name(PARALLAX_WORDS) {                          \
    constexpr std::size_t kNumber = start_number(#name);          \
    static_assert(kNumber < kStarts.size());                      \
    return start_team(w0, w1, PARALLAX_FROM_THIRD_WORD, kNumber); \
  }

PARALLAX_TEAM_START(GOMP_parallel)
PARALLAX_TEAM_START(GOMP_parallel_reductions)
PARALLAX_TEAM_START(GOMP_parallel_sections)
PARALLAX_TEAM_START(GOMP_parallel_loop_static)
PARALLAX_TEAM_START(GOMP_parallel_loop_dynamic)
PARALLAX_TEAM_START(GOMP_parallel_loop_guided)
PARALLAX_TEAM_START(GOMP_parallel_loop_runtime)
PARALLAX_TEAM_START(GOMP_parallel_loop_nonmonotonic_dynamic)
PARALLAX_TEAM_START(GOMP_parallel_loop_nonmonotonic_guided)
PARALLAX_TEAM_START(GOMP_parallel_loop_nonmonotonic_runtime)
PARALLAX_TEAM_START(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

}  // namespace parallax::recorder
