// The behaviour of collectives.
#pragma once

#include "recorder/mpi/behaviour.h"

namespace parallax::backend {

/// How many blocks a buffer holds.
enum class Blocks : std::uint8_t { none, one, each, each_local };

struct Shape {
  Pattern pattern;
  Blocks sent;
  Blocks received;
};
constexpr Shape shape(Pattern pattern, Blocks sent, Blocks received) {
  return {pattern, sent, received};
}

/// The arguments that describe one buffer, in any of their forms.
struct Buffer {
  bool in_place = false;
  MPI_Count count = 0;
  const int* counts = nullptr;
  const MPI_Count* large_counts = nullptr;
  MPI_Datatype type{};
  const MPI_Datatype* types = nullptr;
};

struct CollectiveCall {
  Shape shape;
  MPI_Comm comm;
  int root;
  Buffer sent;
  Buffer received;
  bool one_buffer;  ///< MPI_Bcast and the reductions describe their data once
};

void add_collective(Call& call, Pattern pattern, int root = MPI_PROC_NULL);
/// Sets the bytes sent, and adds the bytes received and the neighbours.
void add_volumes(Call& call, const CollectiveCall& collective);

template <class Data, class One, class List, class OneType, class TypeList, class Args>
Buffer buffer_from(Args& args) {
  Buffer buffer;
  if constexpr (has<Data, Args>) buffer.in_place = get<Data>(args) == MPI_IN_PLACE;
  if constexpr (has<One, Args>) buffer.count = get<One>(args);
  if constexpr (has<OneType, Args>) buffer.type = get<OneType>(args);
  if constexpr (has<TypeList, Args>) buffer.types = get<TypeList>(args);
  if constexpr (has<List, Args>) {
    if constexpr (sizeof *get<List>(args) == sizeof(int)) {
      buffer.counts = get<List>(args);
    } else {
      buffer.large_counts = get<List>(args);
    }
  }
  return buffer;
}

template <Shape kShape>
struct Collective : Addressed {
  void before(Call& call, auto& args) {
    add_collective(call, kShape.pattern, get_or<Root>(args, MPI_PROC_NULL));
  }
  template <class Args>
  void after(Call& call, Args& args) {
    if constexpr (kShape.sent != Blocks::none) {
      constexpr bool kOneBuffer = !has<RecvBuffer, Args>;
      const Buffer sent = buffer_from<SendBuffer, Count, Counts, Type, Types>(args);
      add_volumes(
          call,
          {kShape, get<Comm>(args), get_or<Root>(args, MPI_PROC_NULL), sent,
           kOneBuffer ? sent
                      : buffer_from<RecvBuffer, RecvCount, RecvCounts, RecvType, RecvTypes>(args),
           kOneBuffer});
    }
  }
};

/// A call that all members of a communicator, window or file make, with no data of the program's.
struct Together : Addressed {
  void before(Call& call, auto& /*args*/) { add_collective(call, Pattern::management); }
};

}  // namespace parallax::backend
