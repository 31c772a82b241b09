// The behaviours that make, use and free communicators, windows and files.
#pragma once

#include "recorder/mpi/collectives.h"

namespace parallax::backend {

inline void add_joined(Call& call, const Communicator* made) {
  if (made == nullptr) return;
  call.log.add({.kind = PartKind::joined,
                .peer = made->own_rank,
                .tag = made->members(),
                .comm = made->key});
}

/// The new communicator, window or file has its parent's members.
struct Duplicate : Together {
  void after(Call& call, auto& args) {
    add_joined(call, &communicators::duplicate(*call.comm,
                                               handle_among<NewComm, NewWindow, NewFile>(args)));
  }
};
using Open = Duplicate;

struct Derive : Together {
  void after(Call& call, auto& args) {
    add_joined(call, communicators::derive(*call.comm, *get<NewComm>(args)));
  }
};

/// Those who take part are known only from the result.
struct Assemble : Plain {
  template <class Args>
  void after(Call& call, Args& args) {
    auto tag = static_cast<std::uint64_t>(get_or<Tag>(args, 0));
    if constexpr (has<TextTag, Args>) tag = checksum(get<TextTag>(args));
    call.comm = communicators::adopt(*get<NewComm>(args), tag);
    if (call.comm != nullptr) add_collective(call, Pattern::management);
    add_joined(call, call.comm);
  }
};

struct Free : Plain {
  Handle handle{};

  void before(Call& call, auto& args) {
    handle = handle_among<OldComm, OldWindow, OldFile>(args);
    call.comm = (state_of(call.log).communicator = communicators::take(handle)).get();
    if (call.comm != nullptr) add_collective(call, Pattern::management);
  }
  void after(Call& call, auto& /*args*/) { state_of(call.log).communicator.reset(); }
  void failed(Call& call, auto& /*args*/, int /*error*/) {
    call.log.clear_parts();
    if (call.comm != nullptr) communicators::put_back(handle, state_of(call.log).communicator);
  }
};

struct OneSided : Addressed {
  template <class Args>
  void after(Call& call, Args& args) {
    if (get<Dest>(args) == MPI_PROC_NULL) return;
    const auto add = [&](PartKind kind, MPI_Count count, MPI_Datatype type) {
      call.log.add({.kind = kind,
                    .peer = call.comm->world_rank(get<Dest>(args)),
                    .comm = call.comm->key,
                    .bytes = bytes_of(count, type)});
    };
    const bool writes = get_or<Reduction>(args, MPI_Op{}) != mpi.no_op;
    if constexpr (has<ElementType, Args>) {
      if (writes) add(PartKind::put, 1, get<ElementType>(args));
      add(PartKind::get, 1, get<ElementType>(args));
    }
    if constexpr (has<Count, Args>) {
      if (writes) add(PartKind::put, get<Count>(args), get<Type>(args));
    }
    if constexpr (has<RecvCount, Args>)
      add(PartKind::get, get<RecvCount>(args), get<RecvType>(args));
  }
};

template <bool kCollective>
struct FileAccess : Addressed {
  OwnStatus own;

  void prepare(Call& /*call*/, auto& args) { own.provide(args); }
  void before(Call& call, auto& /*args*/) {
    if (kCollective) add_collective(call, Pattern::management);
  }
  template <class Args>
  void after(Call& call, Args& args) {
    Part part{.kind = PartKind::file_write, .comm = call.comm->key};
    if constexpr (has<Count, Args>) {
      part.bytes = bytes_of(get<Count>(args), get<Type>(args));
    } else {
      part.kind = PartKind::file_read;
      part.bytes = bytes_of(get<RecvCount>(args), get<RecvType>(args));
      // The file may end sooner.
      if constexpr (has<Status, Args>)
        part.bytes = std::min(part.bytes, bytes_in(*get<Status>(args)));
    }
    call.log.add(part);
  }
};

}  // namespace parallax::backend
