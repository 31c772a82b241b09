// The open requests of one rank.
#pragma once

#include <tsl/robin_map.h>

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
    Starting& request = starting_.emplace_back();
    request.thread = thread;
    request.id = id;
    request.value = value;
  }

  /// The thread's call returns. `abandon` gets each request that never completed under its id.
  template <class Abandon>
  void publish(std::uint32_t thread, Abandon abandon) {
    if (starting_.empty()) return;
    std::erase_if(starting_, [&](const Starting& request) {
      if (request.thread != thread) return false;
      open(request.id, request.value, abandon);
      return true;
    });
  }

  /// Starts and publishes at once, which is the same where a rank has one thread.
  template <class Abandon>
  void open(RequestId id, Value value, Abandon abandon) {
    if (id < kFewIds && id >= few_.size()) few_.resize(id + 1);
    Entry& entry = id < kFewIds ? few_[id] : many_[id];
    if (entry.open) abandon(entry.value);
    entry.value = value;
    entry.open = true;
  }

  /// Null if no such request is open. The value lasts until the next call.
  const Value* take(std::uint32_t thread, RequestId id) {
    for (auto request = starting_.begin(); request != starting_.end(); ++request) {
      if (request->thread != thread || request->id != id) continue;
      taken_ = request->value;
      starting_.erase(request);
      return &taken_;
    }
    if (id < few_.size()) return std::exchange(few_[id].open, false) ? &few_[id].value : nullptr;
    const auto entry = id < kFewIds ? many_.end() : many_.find(id);
    if (entry == many_.end()) return nullptr;
    taken_ = entry->second.value;
    many_.erase(entry);
    return &taken_;
  }

  void prefetch() const { __builtin_prefetch(few_.data()); }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const Entry& entry : few_) {
      if (entry.open) visit(entry.value);
    }
    for (const auto& [id, entry] : many_) visit(entry.value);
  }

 private:
  /// The recorder's ids are small, and need no hashing.
  static constexpr RequestId kFewIds = 128;
  struct Entry {
    Value value{};
    bool open = false;
  };
  struct Starting {
    std::uint32_t thread;
    RequestId id;
    Value value;
  };
  std::vector<Starting> starting_;
  std::vector<Entry> few_;
  tsl::robin_map<RequestId, Entry, SpreadBits> many_;
  Value taken_{};
};

}  // namespace parallax::match
