// The operations in progress, by their handles. A handle may stand for several.
#pragma once

#include <tsl/robin_map.h>

#include "recorder/core/clock.h"
#include "recorder/mpi/communicators.h"

namespace parallax::backend {

struct Operation {
  RequestId id = kNoRequest;           ///< of all but its receive: MPI_Isendrecv has both
  Part receive;                        ///< as posted; without a request if there is none
  std::shared_ptr<const Peers> peers;  ///< of a wildcard receive, whose communicator may be freed
  std::uint32_t thread = 0;
  bool is_send = false;
  bool cancel_requested = false;
};

class OperationTable {
 public:
  [[gnu::always_inline]] Operation& add(std::uint64_t handle, recorder::Ticks now) {
    if (free_ == kNone) {
      free_ = static_cast<std::uint32_t>(nodes_.size());
      nodes_.emplace_back();
    }
    const std::uint32_t index = free_;
    Node& node = nodes_[index];
    free_ = node.older;
    std::uint32_t& head = heads_.try_emplace(handle, kNone).first.value();
    node.operation = {};
    node.started = now;
    node.older = head;
    head = index;
    return node.operation;
  }

  Operation* latest(std::uint64_t handle) {
    const auto head = heads_.find(handle);
    return head == heads_.end() || head->second == kNone ? nullptr
                                                         : &nodes_[head->second].operation;
  }

  /// Removes the operation that the handle stood for at the time `as_of`: the last one started by
  /// then. Later ones belong to a thread that got the handle after MPI had freed it.
  [[gnu::always_inline]] bool take(std::uint64_t handle, recorder::Ticks as_of, Operation& taken) {
    auto head = heads_.find(handle);
    if (head == heads_.end() || head->second == kNone) return false;
    std::uint32_t* link = &head.value();
    while (nodes_[*link].started > as_of && nodes_[*link].older != kNone)
      link = &nodes_[*link].older;
    const std::uint32_t index = *link;
    taken = std::move(nodes_[index].operation);
    *link = nodes_[index].older;
    nodes_[index].older = free_;
    free_ = index;
    // MPI recycles a few handles, so their entries are worth keeping.
    if (head->second == kNone && heads_.size() > kKeptHandles) heads_.erase(head);
    return true;
  }

 private:
  static constexpr std::uint32_t kNone = ~0U;
  static constexpr std::size_t kKeptHandles = 1024;
  struct Node {
    Operation operation;
    recorder::Ticks started = 0;
    std::uint32_t older = kNone;
  };

  tsl::robin_map<std::uint64_t, std::uint32_t, HandleHash> heads_;
  std::vector<Node> nodes_;
  std::uint32_t free_ = kNone;
};

}  // namespace parallax::backend
