// The open requests of one rank.
#pragma once

#include <tsl/robin_map.h>

#include <optional>
#include <utility>
#include <vector>

#include "format/basics.h"

namespace parallax::match {

struct SpreadBits {
  std::size_t operator()(std::uint64_t value) const { return (value * 0x9E3779B97F4A7C15U) >> 32; }
};

/// Threads reuse an id at once, so the call that gets it may begin before the call that gave it
/// back. Hence an id takes effect when its call returns, and is looked up when a call begins.
template <class Value>
class Requests {
 public:
  void start(std::uint32_t thread, RequestId id, const Value& value) {
    starting_.push_back({thread, id, value});
  }

  /// The thread's call returns. `abandon` gets each request that never completed under its id.
  template <class Abandon>
  void publish(std::uint32_t thread, Abandon abandon) {
    if (starting_.empty()) return;
    std::erase_if(starting_, [&](const Starting& request) {
      if (request.thread != thread) return false;
      const auto [entry, is_new] = open_.try_emplace(request.id, request.value);
      if (!is_new) abandon(std::exchange(entry.value(), request.value));
      return true;
    });
  }

  std::optional<Value> take(std::uint32_t thread, RequestId id) {
    for (auto request = starting_.begin(); request != starting_.end(); ++request) {
      if (request->thread != thread || request->id != id) continue;
      const Value value = request->value;
      starting_.erase(request);
      return value;
    }
    const auto entry = open_.find(id);
    if (entry == open_.end()) return std::nullopt;
    const Value value = entry->second;
    open_.erase(entry);
    return value;
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& [id, value] : open_) visit(value);
  }

 private:
  struct Starting {
    std::uint32_t thread;
    RequestId id;
    Value value;
  };
  std::vector<Starting> starting_;
  tsl::robin_map<RequestId, Value, SpreadBits> open_;
};

}  // namespace parallax::match
