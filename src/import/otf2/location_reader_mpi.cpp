// Turns OTF2's communication events into the parts of calls.
#include "import/otf2/location_reader.h"
#include "store/catalog.h"

namespace parallax::import::otf2 {
namespace {

using Reader = LocationReader;

/// Keeps the keys of windows and files apart from those of communicators.
constexpr CommKey kWindowKeys = 2;
constexpr CommKey kFileKeys = 3;

}  // namespace

RequestId LocationReader::start_request(std::uint64_t number) {
  return is_own_ ? static_cast<RequestId>(number) : requests_.start(number);
}

RequestId LocationReader::end_request(std::uint64_t number) {
  timeline_.mark_success();
  return is_own_ ? static_cast<RequestId>(number) : requests_.end(number);
}

CommKey LocationReader::key_of(const Communicator& comm) const {
  return comm.is_self ? mix(comm.key, rank_) : comm.key;
}

Rank LocationReader::world_rank(const Communicator& comm, std::uint32_t rank) {
  if (comm.is_self) return rank_;
  if (comm.has_world_ranks) {
    return rank < static_cast<std::uint32_t>(definitions_.mpi_ranks) ? static_cast<Rank>(rank)
                                                                     : kNoRank;
  }
  const std::vector<Rank>* group = comm.members.get();
  if (comm.others) {
    const auto [side, is_new] = is_in_first_group_.try_emplace(comm.key);
    if (is_new) side.value() = std::ranges::count(*group, rank_) != 0;
    if (side->second) group = comm.others.get();
  }
  return rank < group->size() ? (*group)[rank] : kNoRank;
}

Part LocationReader::described(Part part) const {
  OTF2_AttributeRef name = 0;
  OTF2_Type type = OTF2_TYPE_NONE;
  OTF2_AttributeValue value{};
  for (auto left = OTF2_AttributeList_GetNumberOfElements(attributes_); left > 0; --left) {
    OTF2_AttributeList_PopAttribute(attributes_, &name, &type, &value);
    if (name == foreign::kPartKind) {
      if (value.uint8 >= kPartKindCount) throw DamagedData("an event is of an unknown kind");
      part.kind = static_cast<PartKind>(value.uint8);
    } else if (name == foreign::kPartDetail) {
      part.detail = value.uint8;
    } else if (name == foreign::kPartRequest) {
      part.request = value.uint32;
    } else if (name == foreign::kPartPeer) {
      part.peer = value.int32;
    } else if (name == foreign::kPartTag) {
      part.tag = value.int32;
    } else if (name == foreign::kPartComm) {
      const Communicator* comm = find(definitions_.communicators, value.commRef);
      part.comm = comm == nullptr ? 0 : comm->key;
    }
  }
  if (part.kind == PartKind::collective &&
      (part.pattern() > Pattern::management ||
       static_cast<std::size_t>(part.tag) > store::kMaxThreads)) {
    throw DamagedData("a collective is of an unknown kind or size");
  }
  return part;
}

void LocationReader::add_message(PartKind kind, const Message& message, RequestId request) {
  timeline_.mark_success();
  // EZTrace writes MPI_PROC_NULL as it is: a negative number in every MPI.
  if (static_cast<std::int32_t>(message.peer) < 0) return;
  const Communicator* comm = find(definitions_.communicators, message.comm);
  Part part{.kind = kind,
            .request = request,
            .peer = comm == nullptr ? kNoRank : world_rank(*comm, message.peer),
            .tag = static_cast<std::int32_t>(message.tag),
            .comm = comm == nullptr ? mix(kWorldComm, message.comm) : key_of(*comm),
            .bytes = message.bytes};
  if (part.peer == kNoRank) {
    ++oddities_[comm == nullptr ? Oddity::unknown_communicator : Oddity::unknown_peer];
  }
  if (kind == PartKind::send) {
    ++oddities_[Oddity::send];
    if (timeline_.call() != nullptr)
      part.detail = static_cast<std::uint8_t>(timeline_.call()->mode);
  }
  timeline_.add(time_, is_own_ ? described(part) : part);
}

void LocationReader::end_without_message(PartKind kind, std::uint64_t number) {
  const RequestId request = end_request(number);
  if (request == kNoRequest) return;
  // Score-P records a send as complete when its request is freed.
  const RegionInfo* call = timeline_.call();
  const bool freed = kind == PartKind::send_done && call != nullptr && call->frees_request;
  const Part part{.kind = freed ? PartKind::released : kind, .request = request};
  timeline_.add(time_, is_own_ ? described(part) : part);
}

std::optional<Part> LocationReader::collective_part(const Collective& collective) {
  const Communicator* comm = find(definitions_.communicators, collective.comm);
  if (comm == nullptr) {
    ++oddities_[Oddity::unknown_communicator];
    return std::nullopt;
  }
  const Pattern pattern = foreign::collective_pattern(collective.operation);
  Rank root = kNoRank;
  if (pattern == Pattern::one_to_all || pattern == Pattern::all_to_one) {
    root =
        collective.root == OTF2_COLLECTIVE_ROOT_SELF ? rank_ : world_rank(*comm, collective.root);
  }
  return Part{PartKind::collective,
              static_cast<std::uint8_t>(pattern),
              0,
              kNoRequest,
              root,
              comm->size(),
              key_of(*comm),
              collective.sent};
}

void LocationReader::add_collective(const Part& part, std::uint64_t received) {
  timeline_.add(time_, part);
  if (received != 0 && timeline_.call() != nullptr) {
    timeline_.add(time_, {.kind = PartKind::collective_gets, .bytes = received});
  }
}

void LocationReader::end_collective(const Collective& collective) {
  const RegionInfo* call = timeline_.call();
  if (call != nullptr && collective_began_in_ != timeline_.call_number()) {
    // EZTrace ends a non-blocking collective in any later call that reuses the request's address.
    ++oddities_[Oddity::split_collective];
    return;
  }
  // Only some versions of Score-P record these, and no wait is charged to them.
  if (!is_own_ && call != nullptr &&
      (call->role == MpiRole::init || call->role == MpiRole::finalize)) {
    return;
  }
  const std::optional<Part> part = collective_part(collective);
  if (part) add_collective(is_own_ ? described(*part) : *part, collective.received);
}

void LocationReader::complete_collective(const Collective& collective, std::uint64_t number) {
  const RequestId request = end_request(number);
  if (is_own_) return timeline_.add(time_, described({.kind = PartKind::done, .request = request}));
  std::optional<Part> part = collective_part(collective);
  if (!part) return;
  part->request = request;
  timeline_.complete_collective(time_, *part, collective.received);
}

void LocationReader::add_transfer(PartKind kind, OTF2_RmaWinRef window, std::uint32_t remote,
                                  std::uint64_t bytes) {
  Part part{.kind = kind, .peer = rank_, .comm = mix(kWindowKeys, window), .bytes = bytes};
  if (is_own_) return timeline_.add(time_, described(part));
  if (kind_ == ThreadKind::device) return timeline_.begin_copy(time_, part);
  const OTF2_CommRef* ref = find(definitions_.windows, window);
  const Communicator* comm = ref == nullptr ? nullptr : find(definitions_.communicators, *ref);
  if (comm == nullptr || timeline_.call() == nullptr) {
    ++oddities_[Oddity::skipped_io];
    return;
  }
  part.peer = world_rank(*comm, remote);
  timeline_.add(time_, part);
}

void LocationReader::on_mpi(EventCallbacks<Reader>& callbacks) {
  callbacks.on(PARALLAX_EVENT(MpiSend), [](Reader& r, auto... message) {
    r.add_message(PartKind::send, {message...}, kNoRequest);
  });
  callbacks.on(PARALLAX_EVENT(MpiRecv), [](Reader& r, auto... message) {
    r.add_message(PartKind::receive, {message...}, kNoRequest);
  });
  callbacks.on(PARALLAX_EVENT(MpiIsend),
               [](Reader& r, auto peer, auto comm, auto tag, auto bytes, auto number) {
                 r.add_message(PartKind::send, {peer, comm, tag, bytes}, r.start_request(number));
               });
  callbacks.on(PARALLAX_EVENT(MpiIrecvRequest), [](Reader& r, auto number) {
    ++r.oddities_[Oddity::receive_post];
    const Part post{PartKind::receive_post, 0, 0, r.start_request(number), kAny, kAny};
    r.timeline_.add(r.time_, r.is_own_ ? r.described(post) : post);
  });
  callbacks.on(PARALLAX_EVENT(MpiIrecv),
               [](Reader& r, auto peer, auto comm, auto tag, auto bytes, auto number) {
                 ++r.oddities_[Oddity::receive_completion];
                 r.add_message(PartKind::receive, {peer, comm, tag, bytes}, r.end_request(number));
               });
  callbacks.on(PARALLAX_EVENT(MpiIsendComplete),
               [](Reader& r, auto number) { r.end_without_message(PartKind::send_done, number); });
  callbacks.on(PARALLAX_EVENT(MpiRequestCancelled), [](Reader& r, auto number) {
    ++r.oddities_[Oddity::receive_completion];
    r.end_without_message(PartKind::cancelled, number);
  });
  callbacks.on(PARALLAX_EVENT(MpiCollectiveBegin),
               [](Reader& r) { r.collective_began_in_ = r.timeline_.call_number(); });
  callbacks.on(PARALLAX_EVENT(MpiCollectiveEnd),
               [](Reader& r, auto... collective) { r.end_collective({collective...}); });
  callbacks.on(PARALLAX_EVENT(NonBlockingCollectiveRequest), [](Reader& r, auto number) {
    // In an export, the event that follows describes the collective.
    if (!r.is_own_) r.timeline_.start_collective(r.time_, r.start_request(number));
  });
  callbacks.on(
      PARALLAX_EVENT(NonBlockingCollectiveComplete),
      [](Reader& r, auto operation, auto comm, auto root, auto sent, auto received, auto number) {
        r.complete_collective({operation, comm, root, sent, received}, number);
      });
  // An export's parts that OTF2 has no event for.
  callbacks.on(PARALLAX_EVENT(ParameterUnsignedInt), [](Reader& r, auto /*name*/, auto bytes) {
    if (r.is_own_) return r.timeline_.add(r.time_, r.described({.bytes = bytes}));
    ++r.oddities_[Oddity::skipped_parameter];
  });
}

void LocationReader::on_transfers(EventCallbacks<Reader>& callbacks) {
  callbacks.on(PARALLAX_EVENT(RmaPut), [](Reader& r, auto window, auto remote, auto bytes, auto) {
    r.add_transfer(PartKind::put, window, remote, bytes);
  });
  callbacks.on(PARALLAX_EVENT(RmaGet), [](Reader& r, auto window, auto remote, auto bytes, auto) {
    r.add_transfer(PartKind::get, window, remote, bytes);
  });
  callbacks.on(PARALLAX_EVENT(RmaAtomic),
               [](Reader& r, auto window, auto remote, auto, auto sent, auto received, auto) {
                 r.add_transfer(PartKind::put, window, remote, sent);
                 if (received != 0) r.add_transfer(PartKind::get, window, remote, received);
               });
  callbacks.on_each(
      [](Reader& r, auto...) {
        r.timeline_.mark_success();
        r.timeline_.end_copy(r.time_);
      },
      PARALLAX_EVENT(RmaOpCompleteBlocking), PARALLAX_EVENT(RmaOpCompleteNonBlocking),
      PARALLAX_EVENT(RmaGroupSync), PARALLAX_EVENT(IoOperationComplete));
  callbacks.on(PARALLAX_EVENT(RmaCollectiveEnd), [](Reader& r, auto, auto, auto window, auto...) {
    const OTF2_CommRef* ref = find(r.definitions_.windows, window);
    const Communicator* comm = ref == nullptr ? nullptr : find(r.definitions_.communicators, *ref);
    if (comm == nullptr || r.timeline_.call() == nullptr) return;
    r.add_collective({PartKind::collective, static_cast<std::uint8_t>(Pattern::management), 0,
                      kNoRequest, kNoRank, comm->size(), mix(r.key_of(*comm), window)},
                     0);
  });
  callbacks.on(PARALLAX_EVENT(IoOperationBegin), [](Reader& r, auto file, auto mode, auto,
                                                    auto bytes, auto) {
    // Inside an MPI-IO call, the library's own system calls would count the bytes again.
    if (mode == OTF2_IO_OPERATION_MODE_FLUSH || r.timeline_.is_nested()) return;
    if (r.timeline_.call() == nullptr || bytes == OTF2_UNDEFINED_UINT64) {
      ++r.oddities_[Oddity::skipped_io];
      return;
    }
    const bool reads = mode == OTF2_IO_OPERATION_MODE_READ;
    r.timeline_.add(r.time_, {.kind = reads ? PartKind::file_read : PartKind::file_write,
                              .comm = mix(kFileKeys, file),
                              .bytes = bytes});
  });
}

}  // namespace parallax::import::otf2
