#include "recorder/core/python_sites.h"

#include <dlfcn.h>
#include <link.h>
#include <tsl/robin_map.h>

#include "recorder/core/redirect.h"
#include "recorder/core/session.h"

namespace parallax::recorder {
namespace {

using PyObject = void;

/// All of these exist from Python 3.9 on.
struct Interpreter {
  void* (*own_state)();
  void* (*running_state)();
  void* (*release_lock)();
  PyObject* (*frame)();
  PyObject* (*caller_of)(PyObject*);
  PyObject* (*code_of)(PyObject*);
  int (*line_of)(PyObject*);
  PyObject* (*attribute)(PyObject*, const char*);
  const char* (*text_of)(PyObject*);
  void (*keep)(PyObject*);
  void (*drop)(PyObject*);
  void (*take_error)(PyObject**, PyObject**, PyObject**);
  void (*restore_error)(PyObject*, PyObject*, PyObject*);

  bool find() {
    const auto load = []<class Function>(Function*& function, const char* name) {
      function = reinterpret_cast<Function*>(::dlsym(RTLD_DEFAULT, name));
      return function != nullptr;
    };
    return load(own_state, "PyGILState_GetThisThreadState") &&
           (load(running_state, "PyThreadState_GetUnchecked") ||
            load(running_state, "_PyThreadState_UncheckedGet")) &&
           load(release_lock, "PyEval_SaveThread") && load(frame, "PyEval_GetFrame") &&
           load(caller_of, "PyFrame_GetBack") && load(code_of, "PyFrame_GetCode") &&
           load(line_of, "PyFrame_GetLineNumber") && load(attribute, "PyObject_GetAttrString") &&
           load(text_of, "PyUnicode_AsUTF8") && load(keep, "Py_IncRef") &&
           load(drop, "Py_DecRef") && load(take_error, "PyErr_Fetch") &&
           load(restore_error, "PyErr_Restore");
  }
  bool is_locked_by_caller() const {
    void* own = own_state();
    return own != nullptr && own == running_state();
  }
} python;

std::atomic<const link_map*> mpi4py;
std::uintptr_t mpi4py_begin, mpi4py_end;
__thread SiteId site_at_release [[gnu::tls_model("initial-exec")]];

std::string text_attribute(PyObject* object, const char* name) {
  PyObject* value = python.attribute(object, name);
  const char* text = value == nullptr ? nullptr : python.text_of(value);
  std::string copy = text == nullptr ? "" : text;
  python.drop(value);
  return copy;
}

/// Nothing for mpi4py's own Python code and for the importer's, whose callers say more.
std::optional<SiteId> define_site(RecordedProcess& process, PyObject* code, int line) {
  std::array<PyObject*, 3> error{};
  python.take_error(error.data(), &error[1], &error[2]);
  const format::SourceLocation location{text_attribute(code, "co_name"),
                                        text_attribute(code, "co_filename"),
                                        static_cast<std::uint32_t>(std::max(0, line))};
  python.restore_error(error[0], error[1], error[2]);
  if (location.file.find("/mpi4py/") != std::string::npos || location.file.starts_with("<frozen")) {
    return std::nullopt;
  }
  return process.definitions.named_site(location);
}

std::optional<SiteId> site_of_line(RecordedProcess& process, PyObject* code, int line) try {
  constexpr std::size_t kMostLines = 1 << 16;
  // Python can do without its lock. Nobody waits here for that lock, so the two cannot deadlock.
  static std::mutex mutex;
  static auto* known = new tsl::robin_map<std::uint64_t, std::optional<SiteId>>;
  const std::uint64_t key = mix(reinterpret_cast<std::uintptr_t>(code), line);
  {
    const std::lock_guard lock(mutex);
    if (const auto found = known->find(key); found != known->end()) return found->second;
    if (known->size() == kMostLines) return kUnknownSite;
  }
  std::optional<SiteId> site = kUnknownSite;
  shielded([&] {
    site = define_site(process, code, line);
    python.keep(code);  // or other code could get its address
    const std::lock_guard lock(mutex);
    (*known)[key] = site;
  });
  return site;
} catch (...) {
  return kUnknownSite;
}

SiteId present_site() {
  RecordedProcess* process = recorded_process();
  PyObject* frame = process == nullptr ? nullptr : python.frame();
  python.keep(frame);
  std::optional<SiteId> site;
  while (frame != nullptr) {
    PyObject* code = python.code_of(frame);
    site = site_of_line(*process, code, python.line_of(frame));
    python.drop(code);
    python.drop(std::exchange(frame, site ? nullptr : python.caller_of(frame)));
  }
  return site.value_or(kUnknownSite);
}

/// mpi4py lets go of the lock around most calls, so this is the last chance to look.
void* release_python_lock() {
  const auto caller = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0));
  if (caller >= mpi4py_begin && caller < mpi4py_end && free_log() != nullptr) {
    site_at_release = present_site();
  }
  return python.release_lock();
}

}  // namespace

bool is_in_mpi4py(std::uintptr_t address) {
  static const bool has_python = [] {
    const bool found = python.find();
    ::dlerror();
    return found;
  }();
  Dl_info place{};
  link_map* module = nullptr;
  if (!has_python ||
      ::dladdr1(reinterpret_cast<void*>(address), &place, reinterpret_cast<void**>(&module),
                RTLD_DL_LINKMAP) == 0 ||
      std::string_view(place.dli_fname).find("/mpi4py/MPI.") == std::string_view::npos) {
    return false;
  }
  if (mpi4py.exchange(module) == nullptr) {
    // A library's code lies between its start and its dynamic section.
    mpi4py_begin = reinterpret_cast<std::uintptr_t>(place.dli_fbase);
    mpi4py_end = reinterpret_cast<std::uintptr_t>(module->l_ld);
    Redirections redirections;
    add_redirection(redirections, python.release_lock, release_python_lock);
    redirect(redirections);
  }
  return true;
}

SiteId python_site() noexcept {
  return python.is_locked_by_caller() ? present_site() : site_at_release;
}

}  // namespace parallax::recorder
