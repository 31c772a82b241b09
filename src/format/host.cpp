#include "format/host.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include "format/small_file.h"

namespace parallax::format {

bool cycle_counter_is_reliable() {
#if defined(__x86_64__)
  // The kernel takes the counter off this list once it has seen it misbehave.
  const std::string sources =
      read_small_file("/sys/devices/system/clocksource/clocksource0/available_clocksource");
  return (" " + sources).find(" tsc ") != std::string::npos;
#else
  // AArch64's counter is reliable, but often too coarse to gain anything over the clock.
  return false;
#endif
}

bool mapped_writes_are_safe(const std::string& folder) {
  constexpr long kXfsMagic = 0x58465342;
  constexpr long kOverlayMagic = 0x794C7630;
  struct statfs status {};
  if (::statfs(folder.c_str(), &status) != 0) return false;
  return status.f_type == EXT4_SUPER_MAGIC || status.f_type == kXfsMagic ||
         status.f_type == TMPFS_MAGIC || status.f_type == kOverlayMagic;
}

}  // namespace parallax::format
