// Reads a counter in user space, through the page that the kernel keeps for it.
#pragma once

#include <linux/perf_event.h>

#include <atomic>
#include <cstdint>
#include <optional>

namespace parallax::recorder {

/// Nothing unless the counter has run whenever its thread has. `read_register` is rdpmc.
template <class ReadRegister>
std::optional<std::uint64_t> read_page(const volatile perf_event_mmap_page& page,
                                       ReadRegister read_register) {
  for (;;) {
    const std::uint32_t version = page.lock;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const std::uint32_t index = page.index;
    const int unused_bits = 64 - page.pmc_width;
    std::optional<std::uint64_t> count;
    if (page.cap_user_rdpmc != 0 && index != 0 && page.time_enabled == page.time_running) {
      const auto signed_part = static_cast<std::int64_t>(read_register(index - 1) << unused_bits);
      count = static_cast<std::uint64_t>(page.offset) +
              static_cast<std::uint64_t>(signed_part >> unused_bits);
    }
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (page.lock == version) return count;
  }
}

}  // namespace parallax::recorder
