#include "recorder/openmp/team.h"

#include "recorder/core/shield.h"

namespace parallax::recorder {
namespace {

__thread bool has_worked [[gnu::tls_model("initial-exec")]];

[[gnu::noinline]] void begin_working() {
  // A worker that was started before the recording has no row yet.
  if (attach_thread(format::Origin::openmp) == nullptr) return;
  has_worked = true;
  shielded([] { thread_log->process().definitions.define_region(kBody); });
  note_wanted();
  // The runtime has bound the thread by now.
  note_affinity();
}

}  // namespace

Depth enter_body(SiteId site, std::uint32_t team, std::int32_t size) noexcept {
  if (!has_worked) [[unlikely]] {
    begin_working();
  }
  ThreadLog* log = free_log();
  return log == nullptr ? kNotEntered : log->enter_team(kBody, site, team, size);
}

}  // namespace parallax::recorder
