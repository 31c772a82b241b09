#include "import/mpip/importer.h"

#include <fmt/core.h>
#include <strings.h>

#include <utility>

#include "import/mpip/report_file.h"
#include "import/text_lines.h"
#include "store/symbolizer.h"
#include "store/words.h"

namespace parallax::import::mpip {
namespace {

constexpr const char* kName = "mpiP";

/// An MPI function at one place, and the functions above that place, outermost first.
struct Place {
  RegionId region = 0;
  SiteId site = kUnknownSite;
  std::vector<RegionId> callers;
};

class Converter {
 public:
  Converter(ReportFile report, RunWriter& writer)
      : report_(std::move(report)), writer_(writer), ranks_(report_.ranks) {}

  void convert() {
    writer_.describe({.source = kName, .command = words_of(report_.command)});
    for (const auto& [key, site] : report_.sites) add_site(key.first, key.second, site);
    // A hundredth of the time is within the rounding of the report's figures.
    const Nanos unlisted = report_.sum.mpi - listed_;
    const bool lacks_sites =
        (!report_.complete || !has_rank_rows_) && unlisted > report_.sum.mpi / 100;
    if (lacks_sites) {
      places_.push_back({writer_.region({"(MPI calls not listed)", Activity::mpi})});
      ranks_.front().push_back(
          {places_.size() - 1, TotalKind::pooled_calls, 0, static_cast<std::uint64_t>(unlisted)});
    }
    const std::size_t known = is_concise() ? ranks_.size() : report_.tasks.size();
    for (Rank rank = 0; rank < static_cast<Rank>(known); ++rank) write_rank(rank);
    note_limits();
    note_oddities(lacks_sites ? unlisted : 0);
  }

 private:
  struct Entry {
    std::size_t place = 0;
    TotalKind kind = TotalKind::calls;
    std::uint64_t count = 0;
    std::uint64_t amount = 0;
  };

  bool is_concise() const { return report_.tasks.empty(); }

  /// Each rank loads a binary at its own address, but always at the start of a page. So the last
  /// three digits tell which unresolved sites of different ranks are the same.
  SourceLocation locate(const Frame& frame, const std::string& call) {
    SourceLocation location = frame.location;
    // mpiP writes either a symbol, or a C++ name that is already readable.
    if (location.function.find('(') == std::string::npos && !location.function.starts_with('.')) {
      location.function = store::readable_name(location.function);
    }
    if (location.function.empty() && !frame.address.empty()) {
      const std::string offset =
          frame.address.substr(std::max<std::size_t>(frame.address.size(), 3) - 3);
      location.function = addresses_.try_emplace(call + offset, frame.address).first->second;
    }
    return location;
  }

  Place place_of(const std::string& call, std::uint64_t number) {
    Place place{writer_.region({"MPI_" + call, Activity::mpi})};
    const auto stack = report_.stacks.find(number);
    if (stack == report_.stacks.end()) return place;
    const SourceLocation innermost = locate(stack->second.front(), call);
    place.site = writer_.site(innermost);
    without_line_ += innermost.line == 0 ? 1 : 0;
    if (stack->second.size() == 1) return place;
    for (auto frame = stack->second.rbegin(); frame != stack->second.rend(); ++frame) {
      const std::string name =
          locate(*frame, frame + 1 == stack->second.rend() ? call : "").function;
      place.callers.push_back(writer_.region({name.empty() ? "(unknown)" : name}));
    }
    return place;
  }

  void add_site(const std::string& call, std::uint64_t number, const CallSite& site) {
    const std::size_t place = places_.size();
    places_.push_back(place_of(call, number));
    for (const RankRow& row : site.times) {
      ranks_[row.rank].push_back({place, TotalKind::calls, row.count, row.amount});
    }
    // The sum of a table that is cut short would be wrong.
    for (const RankRow& row : report_.complete ? std::span(site.bytes) : std::span<RankRow>()) {
      ranks_[row.rank].push_back({place, TotalKind::site_bytes, row.count, row.amount});
    }
    has_rank_rows_ |= !site.times.empty();
    Nanos time = site.listed_time;
    const std::optional<Overall>& overall = site.overall;
    if (overall && (site.times.empty() || overall->count.value_or(0) > site.listed_count)) {
      time = std::max(time, overall->time);
      ranks_.front().push_back({place, TotalKind::pooled_calls,
                                overall->count.value_or(0) - site.listed_count,
                                static_cast<std::uint64_t>(time - site.listed_time)});
      ++pooled_sites_;
      knows_counts_ &= overall->count.has_value();
    }
    listed_ = std::min(kMaxTime, listed_ + time);
  }

  void write_rank(Rank rank) {
    const auto index = static_cast<std::size_t>(rank);
    const std::uint32_t process =
        writer_.add_process({.rank = rank,
                             .world_size = report_.ranks,
                             .program = report_.command.substr(0, report_.command.find(' ')),
                             .host = index < report_.hosts.size() ? report_.hosts[index] : ""});
    // mpiP's clock runs from MPI_Init to MPI_Finalize. A milestone at time 0 would be "not seen".
    constexpr Nanos kStart = 1;
    const Nanos end = kStart + (is_concise() ? report_.longest_app : report_.tasks[index].app);
    ThreadWriter& thread = writer_.add_thread({.process = process, .begin = kStart});
    thread.note_milestone(MpiRole::init, {kStart, kStart});
    thread.note_milestone(MpiRole::finalize, {end, end});

    std::vector<Total>& totals = thread.state().totals.emplace();
    if (!is_concise()) {
      totals.push_back({TotalKind::activity, static_cast<std::uint32_t>(Activity::mpi), 0, 0, 0,
                        static_cast<std::uint64_t>(report_.tasks[index].mpi)});
    }
    ProfileChunk chunk;
    std::map<std::pair<std::uint32_t, RegionId>, std::uint32_t> caller_rows;
    for (const auto& [number, kind, count, amount] : std::exchange(ranks_[index], {})) {
      const Place& place = places_[number];
      totals.push_back({kind, place.region, place.site, 0, count, amount});
      if (kind == TotalKind::site_bytes) continue;
      std::uint32_t parent = PathRow::kTop;
      for (const RegionId caller : place.callers) {
        const auto [row, is_new] =
            caller_rows.try_emplace({parent, caller}, chunk.paths.size() + 1);
        if (is_new) chunk.paths.push_back({parent, caller, kUnknownSite, PathKind::caller});
        parent = row->second;
      }
      chunk.paths.push_back({parent, place.region, place.site,
                             kind == TotalKind::calls ? PathKind::measured : PathKind::pooled,
                             count, static_cast<Nanos>(amount)});
    }
    thread.add(chunk);
    thread.end(end);
  }

  std::string why_no_useful_time() const {
    if (is_concise()) {
      return fmt::format(
          "mpiP's concise report (-c) has no times by rank. All ranks together spent {} in MPI",
          percent_text(static_cast<double>(report_.sum.mpi) /
                       static_cast<double>(report_.sum.app)));
    }
    const bool overlapping = std::ranges::any_of(
        report_.tasks, [](const Task& task) { return task.mpi > task.app + task.app / 100; });
    return overlapping ? "a rank's MPI time exceeds its run time, so several threads called MPI"
                       : "";
  }

  void note_limits() {
    writer_.note(
        "An mpiP report has no timeline and names no partners, so messages, waits and their causes "
        "are unavailable. Its times have three digits.",
        false,
        {.sends = true,
         .partners = true,
         .timeline = true,
         .peers = true,
         .call_counts = !knows_counts_,
         .ranks = is_concise(),
         .useful_time = why_no_useful_time()});
  }

  void note_oddities(Nanos unlisted) {
    if (!report_.complete) {
      writer_.note("The report is cut short: it has no 'End of Report'. What is there was read.",
                   true);
    }
    if (report_.has_more) writer_.note("The text after 'End of Report' was left out.");
    if (unlisted != 0) {
      writer_.note(
          fmt::format(
              "The report does not list the calls that took {} of the MPI time, so "
              "the figures of each function are lower bounds.",
              percent_text(static_cast<double>(unlisted) / static_cast<double>(report_.sum.mpi))),
          true);
    }
    if (pooled_sites_ != 0) {
      writer_.note(fmt::format("Not listed rank by rank, so without a minimum and maximum: {}.",
                               count_text(pooled_sites_, "call site")));
    }
    if (without_line_ != 0) {
      writer_.note(
          fmt::format("mpiP found no source line for {}. Those are grouped by function, or "
                      "else by their address within a page.",
                      count_text(without_line_, "call site")));
    }
  }

  ReportFile report_;
  RunWriter& writer_;
  std::vector<Place> places_;
  std::vector<std::vector<Entry>> ranks_;
  std::map<std::string, std::string> addresses_;
  Nanos listed_ = 0;
  bool has_rank_rows_ = false;
  bool knows_counts_ = true;
  std::size_t pooled_sites_ = 0;
  std::size_t without_line_ = 0;
};

bool recognises(const Path& trace) {
  if (!is_regular_file(trace)) return false;
  if (strcasecmp(trace.extension().c_str(), ".mpiP") == 0) return true;
  constexpr std::string_view kMark = "@ mpiP";
  std::string start;
  File::open(trace).read(0, 16, start);
  return start.find(kMark) != std::string::npos;
}

std::vector<Path> inputs(const Path& trace) {
  return {trace};
}

void convert(const Path& trace, RunWriter& writer, Progress& progress, Crew* /*crew*/) {
  Converter(read_report_file(trace, progress), writer).convert();
}

}  // namespace

Importer importer() {
  return {kName, recognises, inputs, convert};
}

}  // namespace parallax::import::mpip
