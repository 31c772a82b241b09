#include "recorder/mpi/communicators.h"

#include <tsl/robin_map.h>

#include <utility>

namespace parallax::backend {
namespace {

using communicators::Hold;

struct Registry {
  MPI_Group world_group;
  std::atomic<bool> running = true;
  SharedState guard;
  SharedState adopting;
  tsl::robin_map<std::uint64_t, Hold, HandleHash> objects;
  tsl::robin_map<std::uint64_t, std::uint64_t> adoptions;
};
Registry* registry;

std::uint64_t key_of(Handle handle) {
  return handle.bits ^ static_cast<std::uint64_t>(handle.kind) << 62;
}

Communicator& keep(Handle handle, Hold communicator) {
  Communicator& kept = *communicator;
  // A stale entry is destroyed outside the lock, since that calls MPI.
  const std::lock_guard lock(registry->guard);
  registry->objects[key_of(handle)].swap(communicator);
  return kept;
}

/// A number that depends on who is in the group, from at most `samples` of its members.
std::uint64_t fingerprint(const Peers& group, Rank samples) {
  std::uint64_t bits = group.size();
  const Rank step = (group.size() - 1) / samples + 1;
  for (Rank member = 0; member < group.size(); member += step) {
    bits = mix(bits, group.world_rank(member));
  }
  return bits;
}

/// The key is set to a fingerprint of the members that is the same in both groups.
Hold describe(MPI_Comm comm, Rank samples) {
  auto communicator = std::make_shared<Communicator>();
  int is_inter = 0;
  MPI_Group group{};
  mpi.Comm_test_inter(comm, &is_inter);
  mpi.Comm_rank(comm, &communicator->own_rank);
  mpi.Comm_group(comm, &group);
  communicator->peers = std::make_shared<Peers>(group);
  communicator->local_size = communicator->peers->size();
  communicator->key = fingerprint(*communicator->peers, samples);
  communicator->is_inter = is_inter != 0;
  if (communicator->is_inter) {
    mpi.Comm_remote_group(comm, &group);
    communicator->peers = std::make_shared<Peers>(group);
    communicator->key += fingerprint(*communicator->peers, samples);
  }
  communicator->peer_count = communicator->peers->size();
  return communicator;
}

Neighbours find_neighbours(MPI_Comm comm, Rank own_rank) {
  Neighbours found;
  int topology = MPI_UNDEFINED;
  int count = 0;
  mpi.Topo_test(comm, &topology);
  if (topology == MPI_DIST_GRAPH) {
    int out_count = 0;
    int weighted = 0;
    mpi.Dist_graph_neighbors_count(comm, &count, &out_count, &weighted);
    // One spare element each, because MPI refuses null arrays.
    found.sources.resize(count + 1);
    found.destinations.resize(out_count + 1);
    std::vector<int> weights(std::max(count, out_count) + 1);
    mpi.Dist_graph_neighbors(comm, count, found.sources.data(), weights.data(), out_count,
                             found.destinations.data(), weights.data());
    found.sources.pop_back();
    found.destinations.pop_back();
    return found;
  }
  if (topology == MPI_CART) {
    mpi.Cartdim_get(comm, &count);
    found.sources.resize(2 * static_cast<std::size_t>(count));
    for (int axis = 0; axis < count; ++axis) {
      mpi.Cart_shift(comm, axis, 1, &found.sources[2 * axis], &found.sources[2 * axis + 1]);
    }
  } else if (topology == MPI_GRAPH) {
    mpi.Graph_neighbors_count(comm, own_rank, &count);
    found.sources.resize(count);
    if (count != 0) mpi.Graph_neighbors(comm, own_rank, count, found.sources.data());
  }
  found.destinations = found.sources;
  return found;
}

}  // namespace

Peers::Peers(MPI_Group group) : group_(group) {
  mpi.Group_size(group, &size_);
  known_ = std::vector<std::atomic<Rank>>(size_);
}

Peers::~Peers() {
  if (registry->running) mpi.Group_free(&group_);
}

Rank Peers::world_rank(Rank member) const {
  constexpr Rank kBias = 3;
  if (const Rank known = known_[member].load(std::memory_order_relaxed)) return known - kBias;
  Rank rank = MPI_UNDEFINED;
  mpi.Group_translate_ranks(group_, 1, &member, registry->world_group, &rank);
  if (rank < 0) rank = kNoRank;
  known_[member].store(rank + kBias, std::memory_order_relaxed);
  return rank;
}

namespace communicators {

Communicator* world;

void start(MPI_Group group, Rank rank, Rank size) {
  registry = new Registry{.world_group = group};
  world = new Communicator{kWorldComm, rank, size, size};
}

void stop() {
  registry->running = false;
}

Communicator* find_other(Handle handle, Hold& hold) {
  Hold previous;  // dropped outside the lock
  const std::lock_guard lock(registry->guard);
  const auto found = registry->objects.find(key_of(handle));
  if (found == registry->objects.end()) return nullptr;
  if (mpi.concurrent && hold != found->second) previous = std::exchange(hold, found->second);
  return found->second.get();
}

Communicator* find_or_adopt(MPI_Comm comm, Hold& hold) {
  const std::lock_guard lock(registry->adopting);
  const Handle handle{HandleKind::comm, bits_of(comm)};
  if (find_other(handle, hold) == nullptr) adopt(comm, 0);
  return find_other(handle, hold);
}

Communicator& duplicate(Communicator& parent, Handle child) {
  auto copy = std::make_shared<Communicator>(parent);
  copy->key = mix(parent.key, ++parent.children);
  copy->children = 0;
  return keep(child, std::move(copy));
}

Communicator* derive(Communicator& parent, MPI_Comm child) {
  ++parent.children;
  if (child == mpi.null_comm) return nullptr;
  // The parts of a split are disjoint, so their first members tell them apart.
  Hold communicator = describe(child, 1);
  communicator->key = mix(mix(parent.key, parent.children), communicator->key);
  return &keep({HandleKind::comm, bits_of(child)}, std::move(communicator));
}

Communicator* adopt(MPI_Comm comm, std::uint64_t tag) {
  constexpr Rank kSamples = 1024;
  if (comm == mpi.null_comm) return nullptr;
  Hold communicator = describe(comm, kSamples);
  const std::uint64_t members = mix(communicator->key, tag);
  {
    const std::lock_guard lock(registry->guard);
    communicator->key = mix(members, ++registry->adoptions[members]);
  }
  return &keep({HandleKind::comm, bits_of(comm)}, std::move(communicator));
}

Hold take(Handle handle) {
  const std::lock_guard lock(registry->guard);
  auto found = registry->objects.find(key_of(handle));
  if (found == registry->objects.end()) return nullptr;
  Hold communicator = std::move(found.value());
  registry->objects.erase(found);
  return communicator;
}

void put_back(Handle handle, Hold communicator) {
  keep(handle, std::move(communicator));
}

const Neighbours& neighbours_of(Communicator& communicator, MPI_Comm comm) {
  if (!communicator.neighbours) {
    communicator.neighbours =
        std::make_shared<Neighbours>(find_neighbours(comm, communicator.own_rank));
  }
  return *communicator.neighbours;
}

}  // namespace communicators
}  // namespace parallax::backend
