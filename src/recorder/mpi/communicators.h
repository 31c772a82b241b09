// Gives each communicator, window and file a key that all its members agree on, without
// communicating: MPI makes members create them in the same order.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "recorder/mpi/library.h"

namespace parallax::backend {

/// The world ranks of a group's members, looked up one by one: translating a whole group takes
/// Open MPI a time that grows with the square of its size.
class Peers {
 public:
  explicit Peers(MPI_Group group);
  Peers(const Peers&) = delete;
  ~Peers();

  Rank size() const { return size_; }
  Rank world_rank(Rank member) const;

 private:
  MPI_Group group_;
  Rank size_ = 0;
  /// The world rank plus 3, so that 0 stands for "not looked up".
  mutable std::vector<std::atomic<Rank>> known_;
};

struct Neighbours {
  std::vector<Rank> sources, destinations;  ///< members, or MPI_PROC_NULL
};

struct Communicator {
  CommKey key = 0;
  Rank own_rank = 0;
  Rank local_size = 0;
  Rank peer_count = 0;  ///< of the other group, for an inter-communicator
  bool is_inter = false;
  std::shared_ptr<const Peers> peers;  ///< null if they are MPI_COMM_WORLD's
  std::uint64_t children = 0;
  std::shared_ptr<const Neighbours> neighbours;

  Rank members() const { return is_inter ? local_size + peer_count : local_size; }
  Rank world_rank(Rank peer) const {
    if (static_cast<unsigned>(peer) >= static_cast<unsigned>(peer_count)) [[unlikely]] {
      return peer == MPI_ANY_SOURCE ? kAny : kNoRank;
    }
    return peers ? peers->world_rank(peer) : peer;
  }
};

/// MPICH's handles are integers, which one map must tell apart from its pointers to files.
enum class HandleKind : std::uint64_t { comm, window, file };

struct Handle {
  HandleKind kind;
  std::uint64_t bits;
};

namespace communicators {

[[gnu::visibility("hidden")]] extern Communicator* world;

/// `group` holds all ranks. It is kept.
void start(MPI_Group group, Rank rank, Rank size);
/// After MPI has ended, groups must no longer be freed.
void stop();

/// Keeps a thread's communicator alive while another thread frees its handle.
using Hold = std::shared_ptr<Communicator>;

Communicator* find_other(Handle handle, Hold& hold);
/// Null if the handle is unknown, and perhaps invalid.
inline Communicator* find(Handle handle, Hold& hold) {
  return handle.kind == HandleKind::comm && handle.bits == bits_of(mpi.world)
             ? world
             : find_other(handle, hold);
}

/// A new object with the parent's members. Asks MPI nothing, which MPI_Comm_idup requires.
Communicator& duplicate(Communicator& parent, Handle child);
/// The result of a call that all members of `parent` make. Null for MPI_COMM_NULL.
Communicator* derive(Communicator& parent, MPI_Comm child);
/// A new communicator with no common parent.
Communicator* adopt(MPI_Comm comm, std::uint64_t tag);
/// A valid communicator whose creation was not seen, such as MPI_COMM_SELF.
Communicator* find_or_adopt(MPI_Comm comm, Hold& hold);
/// Removes the handle, which MPI may hand out again as soon as it is freed.
Hold take(Handle handle);
void put_back(Handle handle, Hold communicator);

const Neighbours& neighbours_of(Communicator& communicator, MPI_Comm comm);

}  // namespace communicators
}  // namespace parallax::backend
