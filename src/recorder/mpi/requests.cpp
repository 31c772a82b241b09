#include "recorder/mpi/requests.h"

#include "recorder/mpi/operation_table.h"

namespace parallax::backend {
namespace {

struct PersistentRequest {
  std::vector<Part> parts;
  std::shared_ptr<const Peers> peers;
};

struct OpenRequests {
  SharedState guard;
  OperationTable requests;
  OperationTable messages;
  tsl::robin_map<std::uint64_t, PersistentRequest, HandleHash> persistent;
  std::atomic<RequestId> last_id = kNoRequest;
};
OpenRequests* open_requests;

[[gnu::always_inline]] inline RequestId take_id(ThreadLog& log) {
  std::vector<RequestId>& free_ids = state_of(log).free_ids;
  if (free_ids.empty()) {
    const RequestId id = ++open_requests->last_id;
    return id == kNoRequest ? ++open_requests->last_id : id;
  }
  std::ranges::pop_heap(free_ids, std::greater());
  const RequestId id = free_ids.back();
  free_ids.pop_back();
  return id;
}

/// An id is used again only by the thread that both started and ended its last use. A reader can
/// then tell the uses apart without trusting the order of two threads' times.
[[gnu::always_inline]] inline void return_id(ThreadLog& log, const Operation& operation,
                                             RequestId id) {
  if (operation.thread != log.number()) return;
  std::vector<RequestId>& free_ids = state_of(log).free_ids;
  free_ids.push_back(id);
  std::ranges::push_heap(free_ids, std::greater());
}

[[gnu::always_inline]] inline void set_request(Part& part, RequestId id) {
  format::store_part(part,
                     {part.kind, part.detail, 0, id, part.peer, part.tag, part.comm, part.bytes});
}

void begin_operation(ThreadLog& log, OperationTable& table, std::uint64_t handle,
                     std::span<Part> parts, const std::shared_ptr<const Peers>& peers) {
  if (parts.empty()) return;
  const std::lock_guard lock(open_requests->guard);
  Operation& operation = table.add(handle, mpi.concurrent ? recorder::ticks() : 0);
  operation.thread = log.number();
  for (Part& part : parts) {
    if (part.kind == PartKind::receive_post) {
      set_request(part, take_id(log));
      format::store_part(operation.receive, part);
      if (part.peer == kAny) operation.peers = peers;
    } else if (part.kind != PartKind::joined && part.kind != PartKind::neighbour) {
      if (operation.id == kNoRequest) operation.id = take_id(log);
      set_request(part, operation.id);
      operation.is_send = part.kind == PartKind::send;
    }
  }
}

[[gnu::always_inline]] inline bool take_operation(ThreadLog& log, OperationTable& table,
                                                  std::uint64_t handle, Operation& taken) {
  const std::lock_guard lock(open_requests->guard);
  return table.take(handle, log.begin(), taken);
}

void end_operation(ThreadLog& log, OperationTable& table, std::uint64_t handle,
                   const MPI_Status& status) {
  Operation operation;
  if (!take_operation(log, table, handle, operation)) return;
  // The status of anything but a message may be left unset.
  const bool cancelled = operation.cancel_requested && was_cancelled(status);
  if (operation.id != kNoRequest) {
    const PartKind kind = operation.is_send ? PartKind::send_done : PartKind::done;
    log.add({.kind = cancelled ? PartKind::cancelled : kind, .request = operation.id});
    return_id(log, operation, operation.id);
  }
  if (Part& part = operation.receive; part.request != kNoRequest) {
    if (cancelled) {
      part = {.kind = PartKind::cancelled, .request = part.request};
    } else if (operation.id != kNoRequest && status.MPI_SOURCE == 0 && status.MPI_TAG == 0 &&
               bytes_in(status) == 0) {
      // MPICH 4.0 leaves the status of MPI_Isendrecv empty, so a wildcard stays unresolved.
      part.kind = PartKind::receive;
      if (part.peer == kAny || part.tag == kAny) part.peer = kNoRank;
    } else {
      deliver(part, status, operation.peers.get());
    }
    log.add(part);
    return_id(log, operation, part.request);
  }
}

}  // namespace

ThreadState& create_thread_state(ThreadLog& log) {
  log.backend_state = {new ThreadState,
                       [](void* state) { delete static_cast<ThreadState*>(state); }};
  return state_of(log);
}

namespace requests {

void start() {
  open_requests = new OpenRequests;
}

void track(ThreadLog& log, MPI_Request handle, const Communicator* comm) {
  if (comm != nullptr)
    begin_operation(log, open_requests->requests, bits_of(handle), log.parts(), comm->peers);
}

void define_persistent(ThreadLog& log, MPI_Request handle, const Communicator* comm) {
  PersistentRequest definition{{log.parts().begin(), log.parts().end()},
                               comm == nullptr ? nullptr : comm->peers};
  log.clear_parts();
  const std::lock_guard lock(open_requests->guard);
  std::swap(open_requests->persistent[bits_of(handle)], definition);
}

void start_persistent(ThreadLog& log, MPI_Request handle) {
  std::unique_lock lock(open_requests->guard);
  auto found = open_requests->persistent.find(bits_of(handle));
  if (found == open_requests->persistent.end()) return;
  // Only one thread may use a request at a time, and the parts stay where they are as the map
  // grows.
  const std::span parts(found.value().parts);
  const std::shared_ptr<const Peers> peers = found->second.peers;
  lock.unlock();
  begin_operation(log, open_requests->requests, bits_of(handle), parts, peers);
  for (const Part& part : parts) log.add(part);
}

void await(ThreadLog& log, std::span<const MPI_Request> handles) {
  const std::lock_guard lock(open_requests->guard);
  for (const MPI_Request handle : handles) {
    const Operation* operation = open_requests->requests.latest(bits_of(handle));
    if (operation == nullptr) continue;
    for (const RequestId id : {operation->id, operation->receive.request}) {
      if (id != kNoRequest) log.add({.kind = PartKind::awaited, .request = id});
    }
  }
}

void complete(ThreadLog& log, MPI_Request handle, const MPI_Status& status) {
  end_operation(log, open_requests->requests, bits_of(handle), status);
}

void note_status(MPI_Request handle, const MPI_Status& status) {
  const std::lock_guard lock(open_requests->guard);
  Operation* operation = open_requests->requests.latest(bits_of(handle));
  if (operation == nullptr || operation->receive.request == kNoRequest) return;
  operation->cancel_requested &= was_cancelled(status);
  if (!operation->cancel_requested) deliver(operation->receive, status, operation->peers.get());
}

void note_cancel(MPI_Request handle) {
  const std::lock_guard lock(open_requests->guard);
  if (Operation* operation = open_requests->requests.latest(bits_of(handle))) {
    operation->cancel_requested = true;
  }
}

void release(ThreadLog& log, MPI_Request handle) {
  PersistentRequest definition;
  {
    const std::lock_guard lock(open_requests->guard);
    if (auto found = open_requests->persistent.find(bits_of(handle));
        found != open_requests->persistent.end()) {
      std::swap(found.value(), definition);
      open_requests->persistent.erase(found);
    }
  }
  Operation operation;
  if (!take_operation(log, open_requests->requests, bits_of(handle), operation)) return;
  for (Part part : {Part{.request = operation.id}, operation.receive}) {
    if (part.request == kNoRequest) continue;
    part.kind = operation.cancel_requested ? PartKind::cancelled : PartKind::released;
    log.add(part);
    return_id(log, operation, part.request);
  }
}

void track_message(ThreadLog& log, MPI_Message handle, Part posted) {
  begin_operation(log, open_requests->messages, bits_of(handle), {&posted, 1}, nullptr);
  log.add(posted);
}

void complete_message(ThreadLog& log, MPI_Message handle, const MPI_Status& status) {
  end_operation(log, open_requests->messages, bits_of(handle), status);
}

void hand_over_message(ThreadLog& log, MPI_Message from, MPI_Request to) {
  Operation probed;
  if (!take_operation(log, open_requests->messages, bits_of(from), probed)) return;
  const std::lock_guard lock(open_requests->guard);
  Operation& operation =
      open_requests->requests.add(bits_of(to), mpi.concurrent ? recorder::ticks() : 0);
  operation.thread = probed.thread;
  operation.receive = probed.receive;
}

}  // namespace requests
}  // namespace parallax::backend
