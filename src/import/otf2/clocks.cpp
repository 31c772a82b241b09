#include "import/otf2/clocks.h"

#include "import/otf2/event_callbacks.h"
#include "store/parallel.h"
#include "store/words.h"

namespace parallax::import::otf2 {
namespace {

/// Reads a location up to its first event, or up to the end of a number of meetings.
struct FirstLook : CallbackTarget, Look {
  const Definitions* definitions = nullptr;
  std::size_t wanted_meetings = 0;
  std::uint64_t now = 0;
  bool in_collective = false;

  void begin_event(std::uint64_t ticks, OTF2_AttributeList* /*attributes*/) {
    now = ticks;
    if (!first) first = ticks;
    if (meetings.size() >= wanted_meetings) stop();
  }

  void end_collective(OTF2_CollectiveOp operation, OTF2_CommRef ref) {
    const Communicator* comm = find(definitions->communicators, ref);
    if (in_collective && comm != nullptr && comm->size() == definitions->mpi_ranks &&
        foreign::collective_pattern(operation) <= Pattern::all_to_all) {
      meetings.push_back(now);
    }
  }
};

EventCallbacks<FirstLook> first_look_callbacks() {
  EventCallbacks<FirstLook> callbacks;
  callbacks.on_each([](FirstLook& look, auto...) { look.in_collective = false; },
                    PARALLAX_EVENT(Enter), PARALLAX_EVENT(Leave),
                    PARALLAX_EVENT(CallingContextEnter), PARALLAX_EVENT(CallingContextSample),
                    PARALLAX_EVENT(ProgramBegin), PARALLAX_EVENT(ThreadBegin),
                    PARALLAX_EVENT(ThreadTeamBegin), PARALLAX_EVENT(MeasurementOnOff),
                    PARALLAX_EVENT(Metric), PARALLAX_EVENT(RmaPut), PARALLAX_EVENT(RmaGet),
                    PARALLAX_EVENT(MpiSend), PARALLAX_EVENT(MpiRecv), PARALLAX_EVENT(MpiIsend),
                    PARALLAX_EVENT(MpiIrecvRequest));
  callbacks.on(PARALLAX_EVENT(MpiCollectiveBegin),
               [](FirstLook& look) { look.in_collective = true; });
  callbacks.on(PARALLAX_EVENT(MpiCollectiveEnd),
               [](FirstLook& look, auto operation, auto comm, auto...) {
                 look.end_collective(operation, comm);
               });
  return callbacks;
}

bool needs_aligning(const Definitions& definitions) {
  return definitions.dialect == Dialect::eztrace && definitions.mpi_ranks > 1;
}

bool is_written(const Archive& archive, const Location& location) {
  return location.claimed_events != 0 || exists(archive.file_of(location.ref));
}

/// By how many ticks each rank's clock is ahead of rank 0's. Nothing if some rank meets no other.
std::optional<std::vector<std::int64_t>> find_leads(const Looks& looks) {
  const std::vector<std::uint64_t>& reference = looks.front().front().meetings;
  std::vector<std::int64_t> leads;
  for (const std::vector<Look>& process : looks) {
    const std::vector<std::uint64_t>& own = process.front().meetings;
    std::vector<std::int64_t> samples;
    for (std::size_t index = 0; index < std::min(own.size(), reference.size()); ++index) {
      samples.push_back(static_cast<std::int64_t>(own[index] - reference[index]));
    }
    if (samples.empty()) return std::nullopt;
    std::ranges::sort(samples);
    leads.push_back(samples[samples.size() / 2]);
  }
  return leads;
}

/// The tick, on each process's own clock, at which the run starts. It may lie before tick 0.
std::vector<__int128> find_origins(const Looks& looks, const std::vector<std::int64_t>& leads) {
  std::optional<__int128> start;
  for (std::size_t rank = 0; rank < looks.size(); ++rank) {
    for (const Look& look : looks[rank]) {
      if (!look.first) continue;
      const __int128 first = __int128{*look.first} - leads[rank];
      start = std::min(start.value_or(first), first);
    }
  }
  std::vector<__int128> origins(looks.size(), start.value_or(0));
  for (std::size_t rank = 0; rank < looks.size(); ++rank) origins[rank] += leads[rank];
  return origins;
}

void tell_alignment(const std::optional<std::vector<std::int64_t>>& leads, const Clock& length,
                    RunWriter& writer) {
  const std::string cause = "EZTrace starts each rank's clock at another moment";
  if (!leads) {
    return writer.note(cause +
                           ", and there is no barrier or all-to-all call to align them by. "
                           "Waits are therefore unknown.",
                       false, {.partners = true});
  }
  const auto [least, most] = std::ranges::minmax(*leads);
  const std::uint64_t spread = static_cast<std::uint64_t>(most) - static_cast<std::uint64_t>(least);
  writer.note(cause + ". The clocks were moved by up to " + duration_text(length(spread)) +
              ", so that the ranks leave barriers and all-to-all calls together.");
}

}  // namespace

Clock::Clock(std::uint64_t ticks_per_second, std::uint64_t origin, Nanos start)
    : origin_(origin),
      whole_(1'000'000'000 / ticks_per_second),
      fraction_(static_cast<std::uint64_t>((Wide{1'000'000'000 % ticks_per_second} << 64) /
                                           ticks_per_second)),
      start_(start) {}

bool has_local_definitions(const Archive& archive, const Definitions& definitions) {
  // Without them Score-P's events would name the wrong regions. Some writers make none at all.
  const auto has_them = [&archive](const Location& location) {
    return is_written(archive, location) && exists(archive.file_of(location.ref, ".def"));
  };
  return archive.creator().starts_with("Score-P") ||
         std::ranges::any_of(definitions.processes, [&](const ProcessInfo& process) {
           return std::ranges::any_of(process.locations, has_them);
         });
}

Looks look_at_locations(Archive& archive, const Definitions& definitions,
                        const std::vector<Rank>& ranks, bool with_local_definitions) {
  constexpr std::size_t kMeetings = 31;
  struct Target {
    Look* look;
    std::size_t wanted_meetings;
  };
  std::vector<OTF2_LocationRef> refs;
  std::vector<Target> targets;
  Looks looks;
  for (const Rank rank : ranks) {
    const std::vector<Location>& locations = definitions.processes[rank].locations;
    std::vector<Look>& own = looks.emplace_back(locations.size());
    for (std::size_t thread = 0; thread < locations.size(); ++thread) {
      if (!is_written(archive, locations[thread])) continue;
      refs.push_back(locations[thread].ref);
      targets.push_back({&own[thread], thread == 0 && needs_aligning(definitions) ? kMeetings : 0});
    }
  }
  archive.select(refs);
  const EventCallbacks<FirstLook> callbacks = first_look_callbacks();
  parallel_for(refs.size(), [&](std::size_t index) {
    FirstLook look;
    look.definitions = &definitions;
    look.wanted_meetings = targets[index].wanted_meetings;
    look.events = archive.prepare(refs[index], with_local_definitions);
    if (look.events != 0 && definitions.dialect != Dialect::parallax) {
      archive.read_events(refs[index], callbacks.table(), look, [](std::uint64_t) {});
    }
    *targets[index].look = {look.events, look.first, std::move(look.meetings)};
  });
  return looks;
}

std::vector<std::vector<LocationStart>> start_locations(const Archive& archive,
                                                        const Definitions& definitions,
                                                        const Looks& looks, RunWriter& writer) {
  const bool must_align = needs_aligning(definitions);
  const auto leads = must_align ? find_leads(looks) : std::nullopt;
  const std::vector<__int128> origins =
      find_origins(looks, leads.value_or(std::vector<std::int64_t>(looks.size())));
  const Clock length(definitions.ticks_per_second, 0, 0);

  std::vector<std::vector<LocationStart>> starts(looks.size());
  OTF2_LocationRef current = 0;
  try {
    for (std::size_t rank = 0; rank < looks.size(); ++rank) {
      for (const Look& look : looks[rank]) {
        const Location& location = definitions.processes[rank].locations[starts[rank].size()];
        current = location.ref;
        const __int128 origin = origins[rank];
        const Clock clock(definitions.ticks_per_second, std::max<__int128>(origin, 0),
                          length(std::max<__int128>(-origin, 0)));
        starts[rank].push_back(
            {look.events,
             look.first ? clock(*look.first) : location.number(foreign::property::kBegin), clock});
      }
    }
    if (must_align) tell_alignment(leads, length, writer);
  } catch (const DamagedData& cause) {
    Archive::fail(archive.file_of(current), cause.what());
  }
  return starts;
}

}  // namespace parallax::import::otf2
