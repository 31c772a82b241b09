// What a program says of itself, through parallax.h or by being built with -finstrument-functions.
#pragma once

#include <tsl/robin_map.h>

#include <deque>

#include "recorder/core/thread_log.h"

namespace parallax::recorder {

/// One for each thread.
class NamedRegions {
 public:
  void begin(ThreadLog& log, std::string_view name);
  void end(ThreadLog& log, std::string_view name);

 private:
  std::optional<RegionId> region_of(ThreadLog& log, std::string_view name);

  tsl::robin_map<std::uint64_t, RegionId> regions_;  ///< by the name's checksum
  bool told_of_mismatch_ = false;
};

/// One for each thread.
class InstrumentedFunctions {
 public:
  void enter(ThreadLog& log, std::uintptr_t address);
  void leave(ThreadLog& log, std::uintptr_t address);

 private:
  struct Function {
    RegionId region = 0;
    std::uint32_t timed_visits = 0;
    Ticks time = 0;
    bool is_throttled = false;
    ThreadLog::Tally tally;
  };
  struct Visit {
    std::uintptr_t address;
    Function* function;
    Depth depth;
    Ticks begin;
  };
  struct Hash {
    std::size_t operator()(std::uintptr_t address) const {
      return address * 0x9E3779B97F4A7C15U >> 40;
    }
  };

  Function* find(std::uintptr_t address);
  Function* learn(ThreadLog& log, std::uintptr_t address);
  static void judge(ThreadLog& log, Function& function, Ticks time);

  std::deque<Function> functions_;
  tsl::robin_map<std::uintptr_t, Function*, Hash> by_address_;
  std::uint64_t unloads_seen_ = 0;
  /// The timed visits in progress.
  std::array<Visit, format::Checkpoint::kMaxDepth> visits_;
  std::size_t visit_count_ = 0;
  /// Visits in progress inside the innermost timed one that are only counted.
  std::array<std::uint32_t, format::Checkpoint::kMaxDepth + 1> untimed_{};
};

}  // namespace parallax::recorder
