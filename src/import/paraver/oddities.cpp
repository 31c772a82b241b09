#include "import/paraver/oddities.h"

#include <fmt/core.h>

#include "store/words.h"

namespace parallax::import::paraver {
namespace {

struct Wording {
  const char* what;
  const char* consequence;
  bool data_lost = false;
};

Wording wording(Oddity oddity) {
  switch (oddity) {
    case Oddity::out_of_order:
      return {"Records out of time order", "They were sorted."};
    case Oddity::without_thread:
      return {"Records that belong to no thread", "They were left out."};
    case Oddity::late_communicator:
      return {"Communicators defined after the first record", "They were left out."};
    case Oddity::foreign_member:
      return {"Members of communicators that are not tasks of their program",
              "They were left out."};
    case Oddity::old_collective:
      return {"Records of the obsolete type 4", "They were read as the details of collectives."};
    case Oddity::repeated_type:
      return {"Events whose type stands twice on a line", "Both were kept."};
    case Oddity::backward_state:
      return {"States that end before they begin", "They take no time."};
    case Oddity::overlapping_state:
      return {"States that begin inside another", "The later one counts."};
    case Oddity::gap:
      return {"Gaps between states", "They count as idle time."};
    case Oddity::tracing_disabled:
      return {"Stretches in which tracing was switched off",
              "They lower the efficiency; leave them out with --window.", true};
    case Oddity::bursts_mode:
      return {"Switches to Extrae's bursts mode",
              "It keeps long computations only, so MPI calls and messages are missing.", true};
    case Oddity::garbage_counter:
      return {"Counter readings too large to be true", "They are not added up."};
    case Oddity::end_without_begin:
      return {"Calls or regions that end without having begun, as in a cut trace",
              "They are not counted."};
    case Oddity::begin_without_end:
      return {"Calls or regions without an end",
              "They last until computing resumes or the trace ends."};
    case Oddity::nested_call:
      return {"MPI calls inside other MPI calls", "They count as part of the outer call."};
    case Oddity::running_in_call:
      return {"MPI calls during which the state is Running", "They count as MPI time."};
    case Oddity::too_deep:
      return {"Regions nested too deeply", "They count as part of the region around them."};
    case Oddity::failed_poll:
      return {"Failed test and probe calls, of which Extrae keeps no record but their number",
              "Their time counts as computing."};
    case Oddity::immediate_send:
      return {"Non-blocking sends",
              "The trace does not say which call completes them, so waiting there for a late "
              "receiver cannot be seen."};
    case Oddity::task_link:
      return {"Communications that link OpenMP tasks",
              "They are counted among the messages, as Paraver counts them."};
    case Oddity::outside_call:
      return {"Sends and receives outside any MPI call", "They take no time."};
    case Oddity::backward_message:
      return {"Messages that arrive before they are sent", "The tracer's clocks disagree."};
    case Oddity::between_programs:
      return {"Messages between different programs", "They are counted but not followed."};
    case Oddity::unknown_communicator:
      return {"Collectives whose communicator is not known", "Waiting in them cannot be seen."};
    case Oddity::unknown_root:
      return {"Collectives whose root is not known", "Waiting for the root cannot be seen."};
    case Oddity::unfollowed_collective:
      return {"Non-blocking and neighbourhood collectives",
              "The trace does not say who waits for whom in them."};
    case Oddity::split_collective:
      return {"Collectives that other members entered before the trace begins",
              "Waiting in them cannot be seen."};
    case Oddity::count_:
      break;
  }
  return {"", ""};
}

}  // namespace

void Oddities::add(const Tally& tally) {
  for (std::size_t kind = 0; kind < counts_.size(); ++kind) {
    if (tally.counts_[kind] != 0) counts_[kind] += tally.counts_[kind];
  }
}

void Oddities::tell(RunWriter& writer) const {
  for (std::size_t kind = 0; kind < counts_.size(); ++kind) {
    if (counts_[kind] == 0) continue;
    const auto [what, consequence, data_lost] = wording(static_cast<Oddity>(kind));
    writer.note(fmt::format("{}: {}. {}", what, count_text(counts_[kind]), consequence), data_lost);
  }
}

}  // namespace parallax::import::paraver
