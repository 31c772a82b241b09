#include "import/otf2/oddities.h"

#include "store/words.h"

namespace parallax::import::otf2 {
namespace {

struct Wording {
  Oddity kind;
  const char* what;
  const char* consequence;
  format::Unrecorded unrecorded;
};

const format::Unrecorded kNoPartners{.partners = true};

// clang-format off
std::vector<Wording> wordings() { return {
    {Oddity::crossed_region, "Regions that outlast the region around them", "Each was ended with that region."},
    {Oddity::leave_without_enter, "Exits from a region that was never entered", "They were skipped."},
    {Oddity::never_left, "Regions that were never left", "Each was ended with its thread."},
    {Oddity::nested_in_mpi, "Regions inside an MPI call", "Their time counts as that call's."},
    {Oddity::outside_mpi_call, "MPI events outside any MPI call", "They are shown as \"unnamed MPI call\", and the time that they took counts as computing."},
    {Oddity::moved_row, "Events earlier than the one before", "Each was moved up to that one."},
    {Oddity::unknown_peer, "Messages whose partner is not in the communicator", "They cannot be matched."},
    {Oddity::unknown_communicator, "MPI events on a communicator that is not defined", "Waits are therefore unknown.", kNoPartners},
    {Oddity::never_completed, "Non-blocking operations that never complete", "No wait is charged to them."},
    {Oddity::never_started, "Completions of a request that never started", "Each counts as started where it completes."},
    {Oddity::late_collective, "Non-blocking collectives whose start was not found", "Each counts as started where it completes."},
    {Oddity::split_collective, "Collectives that end in another call than they began in", "They were skipped, and waits are unknown.", kNoPartners},
    {Oddity::bare_exchange, "MPI_Sendrecv calls whose messages EZTrace did not record", "The number and size of all messages, and the waits, are therefore unknown.", {.sends = true, .partners = true}},
    {Oddity::guessed_probe, "Non-blocking probes, whose results OTF2 does not hold", "One counts as a failed poll unless a receive follows it."},
    {Oddity::unjudged_poll, "Tests and non-blocking probes whose results EZTrace did not record", "The time spent polling is therefore unknown.", {.polls = true}},
    {Oddity::counter_went_back, "Readings of a counter below the one before", "Each counts as no change."},
    {Oddity::flush, "Pauses in which the tracer wrote its buffer", "They delay the other ranks too: trace again with more memory (SCOREP_TOTAL_MEMORY)."},
    {Oddity::switched_off, "Times that a thread's recording was switched off", "The default window is the longest stretch in which it was on."},
    {Oddity::device_call, "Calls to a GPU runtime", "Their time is not useful work, and efficiency leaves out the work of the GPUs."},
    {Oddity::wrong_event_count, "Threads with another number of events than the definitions claim", "All their events were read."},
    {Oddity::empty_location, "Threads without any event", "They were left out."},
    {Oddity::process_outside_mpi, "Processes outside MPI_COMM_WORLD", "They are shown as further ranks."},
    {Oddity::skipped_lock, "Lock events", "They were skipped; the regions around them are kept."},
    {Oddity::skipped_task, "Task events", "They were skipped; the regions of the tasks are kept."},
    {Oddity::skipped_sample, "Samples", "They were skipped."},
    {Oddity::skipped_parameter, "Values of parameters", "They were skipped."},
    {Oddity::skipped_io, "Transfers outside MPI, to files or remote memory", "Their sizes were skipped; the regions around them are kept."},
    {Oddity::skipped_unknown, "Events of a newer version of OTF2", "They were skipped."},
    {Oddity::unknown_in_mpi, "MPI events of a newer version of OTF2", "They were skipped, and waits are unknown.", kNoPartners},
}; }
// clang-format on

}  // namespace

Oddities& Oddities::operator+=(const Oddities& other) {
  for (std::size_t kind = 0; kind < counts_.size(); ++kind) counts_[kind] += other.counts_[kind];
  return *this;
}

void Oddities::tell(const Definitions& definitions, RunWriter& writer) const {
  // An export carries the warnings of its run, which has been through this already.
  if (definitions.dialect == Dialect::parallax) return;
  Oddities counts = *this;
  const auto note = [&](const Wording& wording) {
    if (counts[wording.kind] == 0) return;
    writer.note(std::string(wording.what) + ": " + count_text(counts[wording.kind]) + ". " +
                    wording.consequence,
                false, wording.unrecorded);
  };
  if (counts[Oddity::send] == 0 && definitions.processes.size() > 1) {
    note({Oddity::send_call,
          "Sends whose messages the trace does not record",
          "Messages and waits are therefore unknown.",
          {.sends = true, .partners = true}});
  }
  if (counts[Oddity::receive_completion] == 0 && counts[Oddity::receive_post] != 0) {
    note({Oddity::receive_post, "Non-blocking receives whose completion the trace does not record",
          "Waits and unmatched messages are therefore unknown.", kNoPartners});
    std::uint64_t& others = counts[Oddity::never_completed];
    others -= std::min(others, counts[Oddity::receive_post]);
  }
  for (const Wording& wording : wordings()) note(wording);
}

}  // namespace parallax::import::otf2
