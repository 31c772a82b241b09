// The vocabulary of format/mpi_functions.inc: each word gives an argument's C type and its meaning.
#pragma once

#include <utility>

#include "recorder/mpi/communicators.h"

namespace parallax::backend {

template <class CType>
struct Fixed {
  template <class CountType>
  using In = CType;
};
/// An int, or an MPI_Count in the large-count form.
struct Sized {
  template <class CountType>
  using In = CountType;
};
struct SizedList {
  template <class CountType>
  using In = const CountType*;
};

// Passed on without a look.
struct Pointer : Fixed<const void*> {};
struct Int : Fixed<int> {};
struct Address : Fixed<MPI_Aint> {};
struct Offset : Fixed<MPI_Offset> {};
struct Unit : Sized {};
struct Info : Fixed<MPI_Info> {};
struct Errhandler : Fixed<MPI_Errhandler> {};
struct Group : Fixed<MPI_Group> {};
struct OtherComm : Fixed<MPI_Comm> {};
struct OtherCount : Sized {};
struct OtherType : Fixed<MPI_Datatype> {};
struct RequestValue : Fixed<MPI_Request> {};
struct OldSession : Fixed<void*> {};

// Data going out, and data coming in.
struct SendBuffer : Fixed<const void*> {};
struct Count : Sized {};
struct Counts : SizedList {};
struct Type : Fixed<MPI_Datatype> {};
struct Types : Fixed<const MPI_Datatype*> {};
struct RecvBuffer : Fixed<const void*> {};
struct RecvCount : Sized {};
struct RecvCounts : SizedList {};
struct RecvType : Fixed<MPI_Datatype> {};
struct RecvTypes : Fixed<const MPI_Datatype*> {};
struct ElementType : Fixed<MPI_Datatype> {};  ///< one element goes each way
struct Partitions : Fixed<int> {};
struct Reduction : Fixed<MPI_Op> {};

// With whom.
struct Dest : Fixed<int> {};
struct Tag : Fixed<int> {};
struct Source : Fixed<int> {};
struct RecvTag : Fixed<int> {};
struct Root : Fixed<int> {};
struct TextTag : Fixed<const char*> {};
struct Comm : Fixed<MPI_Comm> {};
struct Window : Fixed<MPI_Win> {};
struct File : Fixed<MPI_File> {};

// Objects made and freed.
struct NewComm : Fixed<MPI_Comm*> {};
struct NewWindow : Fixed<MPI_Win*> {};
struct NewFile : Fixed<MPI_File*> {};
struct NewSession : Fixed<MPI_Comm*> {};
struct OldComm : Fixed<MPI_Comm*> {};
struct OldWindow : Fixed<MPI_Win*> {};
struct OldFile : Fixed<MPI_File*> {};

// Starting and completing.
struct Request : Fixed<MPI_Request*> {};
struct Persistent : Fixed<MPI_Request*> {};
struct Message : Fixed<MPI_Message*> {};
struct RequestCount : Fixed<int> {};
struct Requests : Fixed<MPI_Request*> {};
struct Flag : Fixed<int*> {};
struct Index : Fixed<int*> {};
struct DoneCount : Fixed<int*> {};
struct Indices : Fixed<int*> {};
struct Status : Fixed<MPI_Status*> {};
struct Statuses : Fixed<MPI_Status*> {};

template <std::size_t kPosition, class Word, class CType>
struct Slot {
  CType value;
};

/// The arguments of one call. A std::tuple would double the time that hundreds of wrappers take
/// to compile.
template <class CountType, class Positions, class... Words>
struct ArgumentList;

template <class CountType, std::size_t... kPositions, class... Words>
struct ArgumentList<CountType, std::index_sequence<kPositions...>, Words...>
    : Slot<kPositions, Words, typename Words::template In<CountType>>... {
  template <class Word>
  static constexpr bool kHas = (std::is_same_v<Word, Words> || ...);

  [[gnu::always_inline]] int pass_to(void* function) const {
    return reinterpret_cast<int (*)(typename Words::template In<CountType>...)>(function)(
        Slot<kPositions, Words, typename Words::template In<CountType>>::value...);
  }
};

template <class CountType, class... Words>
using Arguments = ArgumentList<CountType, std::index_sequence_for<Words...>, Words...>;

template <class Word, class Args>
constexpr bool has = Args::template kHas<Word>;

template <class Word, std::size_t kPosition, class CType>
CType& get(Slot<kPosition, Word, CType>& slot) {
  return slot.value;
}

/// The argument, or `otherwise` if the function has none such.
template <class Word, class Args, class Value>
Value get_or(Args& args, Value otherwise) {
  if constexpr (has<Word, Args>) {
    return get<Word>(args);
  } else {
    return otherwise;
  }
}

/// The communicator, window or file among the arguments named by the three words.
template <class CommWord, class WindowWord, class FileWord, class Args>
Handle handle_among(Args& args) {
  const auto bits = [](auto value) {
    if constexpr (std::is_same_v<CommWord, Comm>) {
      return bits_of(value);
    } else {
      return value == nullptr ? 0 : bits_of(*value);
    }
  };
  if constexpr (has<CommWord, Args>) {
    return {HandleKind::comm, bits(get<CommWord>(args))};
  } else if constexpr (has<WindowWord, Args>) {
    return {HandleKind::window, bits(get<WindowWord>(args))};
  } else {
    return {HandleKind::file, bits(get<FileWord>(args))};
  }
}

}  // namespace parallax::backend
