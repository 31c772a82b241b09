#include "export/otf2/events.h"

#include <strings.h>

#include "export/part_names.h"
#include "export/walk.h"

namespace parallax::exporting::otf2 {
namespace {

/// By OTF2_CollectiveOp.
constexpr std::array<std::string_view, 17> kOperationNames = {"barrier",
                                                              "bcast",
                                                              "gather",
                                                              "gatherv",
                                                              "scatter",
                                                              "scatterv",
                                                              "allgather",
                                                              "allgatherv",
                                                              "alltoall",
                                                              "alltoallv",
                                                              "alltoallw",
                                                              "allreduce",
                                                              "reduce",
                                                              "reduce_scatter",
                                                              "scan",
                                                              "exscan",
                                                              "reduce_scatter_block"};

std::optional<OTF2_CollectiveOp> operation_of(const Region& region) {
  std::string name = region.name.substr(std::min<std::size_t>(region.name.size(), 4));
  if (region.role == MpiRole::communicator) {
    return name == "Comm_free" || name == "Comm_disconnect" ? OTF2_COLLECTIVE_OP_DESTROY_HANDLE
                                                            : OTF2_COLLECTIVE_OP_CREATE_HANDLE;
  }
  if (name.starts_with('I')) name.erase(0, 1);
  if (name.ends_with("_c")) name.resize(name.size() - 2);
  for (std::size_t operation = 0; operation < kOperationNames.size(); ++operation) {
    if (strcasecmp(kOperationNames[operation].data(), name.c_str()) == 0) {
      return static_cast<OTF2_CollectiveOp>(operation);
    }
  }
  return std::nullopt;
}

/// For a collective started by a function such as MPI_Start. The other patterns have no event.
std::optional<OTF2_CollectiveOp> operation_of(Pattern pattern) {
  constexpr std::array<OTF2_CollectiveOp, 5> kTypical = {
      OTF2_COLLECTIVE_OP_BARRIER, OTF2_COLLECTIVE_OP_ALLREDUCE, OTF2_COLLECTIVE_OP_BCAST,
      OTF2_COLLECTIVE_OP_REDUCE, OTF2_COLLECTIVE_OP_SCAN};
  if (pattern > Pattern::scan) return std::nullopt;
  return kTypical[static_cast<std::size_t>(pattern)];
}

/// Whether the part belongs to the start of its call, not to the end.
bool is_start(const Part& part) {
  return part.kind == PartKind::send || part.kind == PartKind::receive_post ||
         part.kind == PartKind::put || part.kind == PartKind::get ||
         (part.kind == PartKind::collective && part.request != kNoRequest);
}

class EventWriter {
 public:
  EventWriter(const EventContext& context, const Thread& thread, OTF2_EvtWriter* writer)
      : context_(context),
        selection_(context.selection),
        thread_(thread),
        writer_(writer),
        reader_(selection_.run()),
        values_(selection_, thread, reader_) {}

  void write() {
    CallWalk calls(selection_, thread_, reader_, &context_.loose_ends);
    while (const Step* step = calls.next()) {
      write_step(*step);
      if (step->kind == Step::Kind::unfinished) break;
    }
    advance(kNever);
  }

 private:
  using Collective = foreign::Collective;

  /// Writes the values up to `time`, which becomes that of the next events.
  void advance(Nanos time) {
    for (const ValueRow* row; (row = values_.peek()) != nullptr && row->time <= time;
         values_.pop()) {
      const Metric& metric = context_.inventory.metrics().at(row->type);
      if (totals_.size() <= metric.ref) totals_.resize(metric.ref + 1);
      const OTF2_Type type =
          metric.meaning == format::Meaning::real ? OTF2_TYPE_DOUBLE : OTF2_TYPE_UINT64;
      const OTF2_MetricValue value{
          .unsigned_int = metric.is_counter() ? totals_[metric.ref] += row->value : row->value};
      time_ = std::max(time_, row->time);
      check(OTF2_EvtWriter_Metric(writer_, nullptr, time_, metric.ref, 1, &type, &value));
    }
    time_ = std::max(time_, time);
  }

  void write_step(const Step& step) {
    advance(step.span.begin);
    if (step.kind == Step::Kind::hole) {
      check(OTF2_EvtWriter_MeasurementOnOff(writer_, nullptr, time_, OTF2_MEASUREMENT_OFF));
      advance(step.span.end);
      return check(OTF2_EvtWriter_MeasurementOnOff(writer_, nullptr, time_, OTF2_MEASUREMENT_ON));
    }
    if (step.kind != Step::Kind::leave) write_enter(step);
    if (step.kind == Step::Kind::unfinished) {
      for (const Part& part : step.parts) {
        if (part.kind != PartKind::team) write_other(part);
      }
      return;
    }
    write_parts(step, true);
    // Folded polls are one visit, as long as all of them together.
    advance(step.kind == Step::Kind::polls ? step.span.begin + step.inside : step.span.end);
    write_parts(step, false);
    if (step.kind != Step::Kind::enter)
      check(OTF2_EvtWriter_Leave(writer_, nullptr, time_, step.region));
  }

  void write_enter(const Step& step) {
    OTF2_AttributeList* list = attributes_.get();
    if (step.site != kUnknownSite) {
      check(OTF2_AttributeList_AddCallingContextRef(list, foreign::kCallSite, step.site - 1));
    }
    if (step.kind != Step::Kind::enter &&
        selection_.run().regions[step.region].activity != Activity::mpi) {
      check(OTF2_AttributeList_AddUint8(list, foreign::kWholeCall, 1));
    }
    if (step.kind == Step::Kind::polls) {
      check(OTF2_AttributeList_AddUint64(list, foreign::kPollCount, step.polls));
      check(OTF2_AttributeList_AddUint64(list, foreign::kPollsEnd, step.span.end));
    }
    if (!step.parts.empty() && step.parts.front().kind == PartKind::team) {
      check(OTF2_AttributeList_AddUint64(list, foreign::kTeam, step.parts.front().comm));
      check(OTF2_AttributeList_AddInt32(list, foreign::kPartTag, step.parts.front().tag));
    }
    check(OTF2_EvtWriter_Enter(writer_, list, time_, step.region));
  }

  void write_parts(const Step& step, bool starts) {
    bool leader_starts = false;
    for (std::size_t index = 0; index < step.parts.size(); ++index) {
      const Part& part = step.parts[index];
      if (part.kind == PartKind::team) continue;
      const bool follows =
          part.kind == PartKind::collective_gets || part.kind == PartKind::neighbour;
      if (!follows) leader_starts = is_start(part);
      if (part.kind == PartKind::collective) {
        const bool has_gets = index + 1 < step.parts.size() &&
                              step.parts[index + 1].kind == PartKind::collective_gets;
        const std::uint64_t received = has_gets ? step.parts[index + 1].bytes : 0;
        if (write_collective(step.region, part, received, starts) && has_gets) ++index;
      } else if (leader_starts == starts && !write_usual(step.region, part)) {
        write_other(part);
      }
    }
  }

  /// Returns whether the event also holds the bytes received.
  bool write_collective(RegionId region, const Part& part, std::uint64_t received, bool at_start) {
    std::optional<OTF2_CollectiveOp> operation = context_.operations[region];
    if (!operation || foreign::collective_pattern(*operation) != part.pattern()) {
      operation = operation_of(part.pattern());
    }
    const bool is_blocking = part.request == kNoRequest;
    if (!operation || part.comm == 0) {
      if (at_start != is_blocking) write_other(part);
      return false;
    }
    const Communicator& comm = context_.inventory.communicator(part, thread_.rank);
    const std::uint32_t root =
        part.peer < 0 ? OTF2_COLLECTIVE_ROOT_NONE : comm.rank_of(selection_.position(part.peer));
    if (!is_blocking) {
      if (!at_start) return false;
      open_[part.request] = {*operation, comm.ref, root, part.bytes, received};
      check(OTF2_EvtWriter_NonBlockingCollectiveRequest(writer_, nullptr, time_, part.request));
      write_other(part);
      return false;
    }
    if (at_start) {
      check(OTF2_EvtWriter_MpiCollectiveBegin(writer_, nullptr, time_));
      return true;
    }
    Part implied = part;
    if (selection_.has_all_ranks()) implied.tag = static_cast<std::int32_t>(comm.members.size());
    check(OTF2_EvtWriter_MpiCollectiveEnd(writer_, differences(part, implied), time_, *operation,
                                          comm.ref, root, part.bytes, received));
    return true;
  }

  /// Returns false if OTF2 has no event for the part.
  bool write_usual(RegionId region, const Part& part) {
    const RequestId request = part.request;
    if (part.kind == PartKind::send || part.kind == PartKind::receive ||
        part.kind == PartKind::put || part.kind == PartKind::get) {
      if (part.peer < 0 || part.comm == 0) return false;
      write_transfer(region, part);
      return true;
    }
    if (request == kNoRequest) return false;
    const Part bare{.kind = part.kind, .request = request};
    if (part.kind == PartKind::receive_post) {
      const Part implied{part.kind, 0, 0, request, kAny, kAny};
      check(OTF2_EvtWriter_MpiIrecvRequest(writer_, differences(part, implied), time_, request));
    } else if (part.kind == PartKind::send_done) {
      check(OTF2_EvtWriter_MpiIsendComplete(writer_, differences(part, bare), time_, request));
    } else if (part.kind == PartKind::cancelled) {
      check(OTF2_EvtWriter_MpiRequestCancelled(writer_, differences(part, bare), time_, request));
    } else if (part.kind == PartKind::done && open_.contains(request)) {
      const Collective done = open_.extract(request).mapped();
      check(OTF2_EvtWriter_NonBlockingCollectiveComplete(writer_, differences(part, bare), time_,
                                                         done.operation, done.comm, done.root,
                                                         done.sent, done.received, request));
    } else {
      return false;
    }
    return true;
  }

  void write_transfer(RegionId region, const Part& part) {
    const Communicator& comm = context_.inventory.communicator(part, thread_.rank);
    const std::uint32_t peer = comm.rank_of(selection_.position(part.peer));
    if (part.kind == PartKind::put || part.kind == PartKind::get) {
      const auto write = part.kind == PartKind::put ? OTF2_EvtWriter_RmaPut : OTF2_EvtWriter_RmaGet;
      const OTF2_RmaWinRef window = comm.window.value_or(0);
      check(write(writer_, differences(part, {part.kind}), time_, window, peer, part.bytes, 0));
      return check(OTF2_EvtWriter_RmaOpCompleteBlocking(writer_, nullptr, time_, window, 0));
    }
    const bool sends = part.kind == PartKind::send;
    Part implied = part;
    implied.detail = sends ? static_cast<std::uint8_t>(context_.modes[region]) : 0;
    OTF2_AttributeList* list = differences(part, implied);
    if (part.request == kNoRequest) {
      const auto write = sends ? OTF2_EvtWriter_MpiSend : OTF2_EvtWriter_MpiRecv;
      return check(write(writer_, list, time_, peer, comm.ref, part.tag, part.bytes));
    }
    const auto write = sends ? OTF2_EvtWriter_MpiIsend : OTF2_EvtWriter_MpiIrecv;
    check(write(writer_, list, time_, peer, comm.ref, part.tag, part.bytes, part.request));
  }

  void write_other(const Part& part) {
    check(OTF2_EvtWriter_ParameterUnsignedInt(writer_, differences(part, {}), time_,
                                              static_cast<OTF2_ParameterRef>(part.kind),
                                              part.bytes));
  }

  /// The attributes that turn the part which the event implies into `part`.
  OTF2_AttributeList* differences(const Part& part, const Part& implied) {
    OTF2_AttributeList* list = attributes_.get();
    if (part.kind != implied.kind) {
      check(OTF2_AttributeList_AddUint8(list, foreign::kPartKind,
                                        static_cast<std::uint8_t>(part.kind)));
    }
    if (part.detail != implied.detail)
      check(OTF2_AttributeList_AddUint8(list, foreign::kPartDetail, part.detail));
    if (part.request != implied.request)
      check(OTF2_AttributeList_AddUint32(list, foreign::kPartRequest, part.request));
    if (part.peer != implied.peer) {
      const Rank peer = has_peer(part) ? selection_.position(part.peer) : part.peer;
      check(OTF2_AttributeList_AddInt32(list, foreign::kPartPeer, peer));
    }
    if (part.tag != implied.tag)
      check(OTF2_AttributeList_AddInt32(list, foreign::kPartTag, part.tag));
    if (part.comm != implied.comm) {
      const OTF2_CommRef comm = context_.inventory.communicator(part, thread_.rank).ref;
      check(OTF2_AttributeList_AddCommRef(list, foreign::kPartComm, comm));
    }
    return list;
  }

  const EventContext& context_;
  const Selection& selection_;
  const Thread& thread_;
  OTF2_EvtWriter* writer_;
  ChunkReader reader_;
  TableWalk<ValueRow> values_;
  std::vector<std::uint64_t> totals_;
  std::map<RequestId, Collective> open_;
  Nanos time_ = 0;
  /// Writing an event empties it.
  std::unique_ptr<OTF2_AttributeList, OTF2_ErrorCode (*)(OTF2_AttributeList*)> attributes_{
      check(OTF2_AttributeList_New()), OTF2_AttributeList_Delete};
};

}  // namespace

EventContext::EventContext(const Selection& of) : selection(of), inventory(of), loose_ends(of) {
  for (const Region& region : selection.run().regions) {
    operations.push_back(operation_of(region));
    modes.push_back(send_mode(region.name));
  }
}

void write_events(const EventContext& context, const Thread& thread, OTF2_EvtWriter* writer) {
  EventWriter(context, thread, writer).write();
}

}  // namespace parallax::exporting::otf2
