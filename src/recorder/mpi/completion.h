// The behaviours of the functions that start, complete and free requests.
#pragma once

#include "recorder/mpi/behaviour.h"

namespace parallax::backend {

template <class Args>
std::span<MPI_Request> requests_in(Args& args) {
  const int count = get_or<RequestCount>(args, 1);
  if (get<Requests>(args) == nullptr || count < 0) return {};
  return {get<Requests>(args), static_cast<std::size_t>(count)};
}

struct Start : Plain {
  void after(Call& call, auto& args) {
    for (const MPI_Request handle : requests_in(args)) requests::start_persistent(call.log, handle);
  }
};

struct Cancel : Plain {
  void after(Call& /*call*/, auto& args) { requests::note_cancel(*get<Requests>(args)); }
};

struct FreeRequest : Plain {
  void before(Call& call, auto& args) {
    for (const MPI_Request handle : requests_in(args)) requests::release(call.log, handle);
  }
};

/// Every wait, and every test that has a flag.
struct Complete : Plain {
  OwnStatus own;
  /// MPI overwrites the caller's handles as it completes them.
  std::span<const MPI_Request> handles;

  template <class Args>
  void prepare(Call& call, Args& args) {
    ThreadState& state = state_of(call.log);
    const std::span<MPI_Request> given = requests_in(args);
    if (state.handles.size() < given.size()) {
      state.handles.resize(given.size());
      state.statuses.resize(given.size());
    }
    std::ranges::copy(given, state.handles.begin());
    handles = std::span(state.handles).first(given.size());
    own.provide(args);
    if constexpr (has<Statuses, Args>) {
      if (get<Statuses>(args) == MPI_STATUSES_IGNORE && !given.empty()) {
        get<Statuses>(args) = state.statuses.data();
      }
    }
  }

  template <class Args>
  void before(Call& call, Args& /*args*/) {
    // A loop of MPI_Waitany over a long list must not look all of it up in each turn.
    constexpr std::size_t kNamed =
        has<Index, Args> || has<Indices, Args> ? 16 : ThreadLog::kAssuredParts / 2;
    if constexpr (!has<Flag, Args>) {
      requests::await(call.log, handles.first(std::min(kNamed, handles.size())));
    }
  }

  template <class Args>
  bool poll_failed(Args& args) const {
    if constexpr (has<Flag, Args>) return *get<Flag>(args) == 0;
    if constexpr (has<DoneCount, Args>) return *get<DoneCount>(args) == 0;
    return false;
  }

  template <class Args>
  void after(Call& call, Args& args) {
    call.log.clear_parts();
    const auto complete = [&](std::size_t request, const MPI_Status& status) {
      if (request < handles.size()) requests::complete(call.log, handles[request], status);
    };
    if constexpr (has<Indices, Args>) {
      for (int done = 0; done < *get<DoneCount>(args); ++done) {
        complete(get<Indices>(args)[done], get<Statuses>(args)[done]);
      }
    } else if constexpr (has<Statuses, Args>) {
      for (std::size_t index = 0; index < handles.size(); ++index) {
        complete(index, get<Statuses>(args)[index]);
      }
    } else if constexpr (has<Index, Args>) {
      complete(*get<Index>(args), *get<Status>(args));
    } else {
      complete(0, *get<Status>(args));
    }
  }

  /// After an error only the handles can be trusted: those that MPI has freed are over.
  template <class Args>
  void failed(Call& call, Args& args, int /*error*/) {
    call.log.clear_parts();
    MPI_Status unknown{};
    unknown.MPI_SOURCE = MPI_ANY_SOURCE;
    unknown.MPI_TAG = kAny;
    const std::span<MPI_Request> now = requests_in(args);
    for (std::size_t index = 0; index < handles.size(); ++index) {
      if (now[index] == handles[index] || now[index] != mpi.null_request) continue;
      const MPI_Status* status = &unknown;
      if constexpr (has<Status, Args>) status = get<Status>(args);
      if constexpr (has<Statuses, Args> && !has<Indices, Args>)
        status = get<Statuses>(args) + index;
      requests::complete(call.log, handles[index], *status);
    }
  }
};

/// MPI_Testsome has the arguments of MPI_Waitsome, but does not wait.
struct TestSome : Complete {
  void before(Call& /*call*/, auto& /*args*/) {}
};

}  // namespace parallax::backend
