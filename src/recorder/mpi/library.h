// The program's MPI, reached through pointers. Linking it would tie a back end to one file name,
// and the MPICH family has many.
#pragma once

#include <mpi.h>

#include <array>
#include <atomic>
#include <mutex>

#include "format/mpi_functions.h"

namespace parallax::backend {

// Local queries: none of them communicates.
// clang-format off
#define PARALLAX_QUERIES(X) \
  X(Comm_rank) X(Comm_size) X(Comm_group) X(Comm_test_inter) X(Comm_remote_group) \
  X(Group_size) X(Group_rank) X(Group_translate_ranks) X(Group_free) X(Type_size_x) \
  X(Query_thread) X(Error_class) X(Get_library_version) X(Topo_test) X(Cartdim_get) \
  X(Cart_shift) X(Graph_neighbors_count) X(Graph_neighbors) X(Dist_graph_neighbors_count) \
  X(Dist_graph_neighbors)
// clang-format on

struct Library {
  std::array<void*, kMpiFunctionCount> real;
#define PARALLAX_MEMBER(name) decltype(&PMPI_##name) name;
  PARALLAX_QUERIES(PARALLAX_MEMBER)
#undef PARALLAX_MEMBER
  /// MPI 4. A session's handle has the type of a communicator's in both families.
  int (*Group_from_session_pset)(MPI_Comm session, const char* name, MPI_Group* group);

  // Open MPI's constants are the addresses of its variables.
  MPI_Comm world;
  MPI_Comm null_comm;
  MPI_Request null_request;
  MPI_Op no_op;

  /// Whether threads may call MPI at the same time.
  bool concurrent;
  bool threaded;  ///< one thread may complete what another has started
  std::atomic<bool> started;
};

[[gnu::visibility("hidden")]] extern Library mpi;

bool load_library(void* handle);

/// For example "Open MPI v4.1.4".
std::string library_name();

/// Locks only if the program's threads can meet.
class SharedState {
 public:
  void lock() {
    if (mpi.concurrent) mutex_.lock();
  }
  void unlock() {
    if (mpi.concurrent) mutex_.unlock();
  }

 private:
  std::mutex mutex_;
};

template <class Handle>
std::uint64_t bits_of(Handle handle) {
  if constexpr (std::is_pointer_v<Handle>) {
    return reinterpret_cast<std::uintptr_t>(handle);
  } else {
    return static_cast<std::uint32_t>(handle);
  }
}

struct HandleHash {
  std::size_t operator()(std::uint64_t bits) const { return bits * 0x9E3779B97F4A7C15U >> 36; }
};

/// Remembers the sizes of predefined datatypes. A derived type's handle may be reused for another.
class TypeSizes {
 public:
  std::uint64_t of(MPI_Datatype type) {
    std::atomic<std::uint64_t>& entry = entries_[HandleHash()(bits_of(type)) % entries_.size()];
    const std::uint64_t known = entry.load(std::memory_order_relaxed);
    const std::uint64_t size = known & 0xFF;
    return known >> 8 == bits_of(type) && size != 0 ? size : ask(type, entry);
  }

 private:
  static std::uint64_t ask(MPI_Datatype type, std::atomic<std::uint64_t>& entry);

  /// The handle, then in the lowest byte the size, or 0 for a derived type.
  std::array<std::atomic<std::uint64_t>, 128> entries_{};
};
[[gnu::visibility("hidden")]] extern TypeSizes type_sizes;

/// Only after a call has accepted `type`: asking about an invalid one would raise an error.
inline std::uint64_t bytes_of(MPI_Count count, MPI_Datatype type) {
  return count > 0 ? static_cast<std::uint64_t>(count) * type_sizes.of(type) : 0;
}

// The layout of a status is part of each family's binary interface. Reading it saves two calls.
#ifdef OPEN_MPI
inline std::uint64_t bytes_in(const MPI_Status& status) {
  return status._ucount;
}
inline bool was_cancelled(const MPI_Status& status) {
  return status._cancelled != 0;
}
#else
inline std::uint64_t bytes_in(const MPI_Status& status) {
  return std::uint64_t{static_cast<std::uint32_t>(status.count_hi_and_cancelled)} >> 1 << 32 |
         static_cast<std::uint32_t>(status.count_lo);
}
inline bool was_cancelled(const MPI_Status& status) {
  return (status.count_hi_and_cancelled & 1) != 0;
}
#endif

}  // namespace parallax::backend
