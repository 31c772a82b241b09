#include "server/details.h"

#include <set>

#include "analysis/samples/stacks.h"
#include "analysis/timeline/bursts.h"
#include "analysis/timeline/row_tracks.h"
#include "analysis/timeline/sampled_steps.h"

namespace parallax::server {
namespace {

Json message_json(std::uint32_t sender, const zoom::Message& message) {
  return {{"sender", sender},     {"receiver", message.receiver},
          {"sent", message.time}, {"received", message.time + message.flight},
          {"tag", message.tag},   {"bytes", message.bytes}};
}

/// The messages that a call sends or receives.
Json partners_json(const RunView& view, std::uint32_t thread, Span call,
                   std::span<const Part> parts) {
  constexpr std::size_t kMostPartners = 64;
  const Run& run = view.run();
  std::set<Rank> senders{run.threads[thread].rank};
  for (const Part& part : parts) {
    if (part.kind == PartKind::receive && part.peer >= 0) senders.insert(part.peer);
  }
  Json list = Json::array();
  for (const Rank rank : senders) {
    const zoom::ThreadRange threads{run.processes[rank].first_thread,
                                    run.processes[rank].thread_count};
    view.links().messages.for_each(
        threads, call, kNever, [&](std::uint32_t sender, const zoom::Message& one) {
          const bool sends = sender == thread && one.time == call.begin;
          const bool receives = one.receiver == thread && one.time + one.flight == call.end;
          if ((sends || receives) && list.size() < kMostPartners)
            list.push_back(message_json(sender, one));
        });
  }
  return list;
}

/// Adds the function that a sample found at `time`, and returns its line.
std::optional<SourceLocation> add_sample(const RunView& view, const Thread& thread, Nanos time,
                                         Json& json) {
  const CodeTable* code = view.code();
  std::optional<SourceLocation> place;
  if (code == nullptr) return place;
  timeline::for_each_sampled_step(
      view.run(), *code, thread, {time, time + 1}, [&](Span, auto lines) {
        if (!CodeTable::computes(lines.back())) return;
        place = (*code)[lines[charged_line(*code, lines)]].location;
        json["sampled_in"] = clipped((*code)[lines.back()].location.function);
      });
  return place;
}

Json metrics_json(const RunView& view, const Thread& thread, Span span) {
  Json list = Json::array();
  for (const auto& metric : view.metrics()) {
    const timeline::Metric::Description& about = metric->description();
    if (about.unit == "s") continue;
    metric->for_each(thread, span, [&](const timeline::Measure& one) {
      list.push_back(
          {{"title", about.title}, {"unit", about.unit}, {"value", one.amount / one.per}});
    });
  }
  return list;
}

}  // namespace

Json messages_json(const RunView& view, zoom::ThreadRange senders, Span window,
                   const MessageFilter& filter) {
  constexpr std::size_t kMostLines = 400;
  // A filter may let few pass, so it gets more to choose from.
  const bool filters = filter.tag || filter.least_bytes != 0 || filter.most_bytes != kNever;
  std::vector<std::pair<std::uint32_t, zoom::Message>> found;
  std::uint64_t one_in =
      view.links().messages.for_each(senders, window, kMostLines * (filters ? 256 : 8),
                                     [&](std::uint32_t sender, const zoom::Message& one) {
                                       if (filter.tag.value_or(one.tag) == one.tag &&
                                           std::cmp_greater_equal(one.bytes, filter.least_bytes) &&
                                           std::cmp_less_equal(one.bytes, filter.most_bytes))
                                         found.emplace_back(sender, one);
                                     });
  while (found.size() > kMostLines && one_in < kMaxTime) {
    one_in *= 2;
    std::erase_if(found, [&](const auto& one) { return zoom::lot_of(one.second) % one_in != 0; });
  }
  Json list = Json::array();
  for (const auto& [sender, message] : found) list.push_back(message_json(sender, message));
  return {{"one_in", one_in}, {"messages", list}};
}

Json tracks_json(const RunView& view, std::uint32_t thread, zoom::Bins bins) {
  const Run& run = view.run();
  Json boxes = Json::array();
  for (const auto& box : timeline::call_stack(run, view.code(), run.threads[thread], bins)) {
    boxes.push_back({{"depth", box.depth},
                     {"span", span_json(box.span)},
                     {"name", clipped(box.function.function)},
                     {"role", role_of(box.activity)},
                     {"sampled", box.sampled}});
  }
  Json tracks = Json::array();
  for (const timeline::Track& track : timeline::value_tracks(run, run.threads[thread], bins)) {
    Json values = Json::array();
    for (const std::optional<double>& value : track.values) values.push_back(or_null(value));
    tracks.push_back({{"title", clipped(track.title)}, {"unit", track.unit}, {"values", values}});
  }
  return {{"span", span_json(bins.span())}, {"boxes", boxes}, {"tracks", tracks}};
}

Json moment_json(const RunView& view, const Sources& sources, std::uint32_t index, Nanos time,
                 bool with_metrics) {
  const Run& run = view.run();
  const Thread& thread = run.threads[index];
  std::optional<zoom::Stretch> found;
  std::vector<Part> parts;
  Json stack = Json::array();
  zoom::StretchReader reader(run);
  reader.walk(thread, {time, time + 1}, [&](const zoom::Stretch& stretch) {
    if (stretch.span.length() == 0) return true;
    found = stretch;
    std::ranges::copy(reader.parts_of(stretch), std::back_inserter(parts));
    for (const CallChunk::OpenRegion open : stretch.open)
      stack.push_back(clipped(run.regions[open.region].name));
    if (stretch.op == nullptr && !stack.empty()) stack.erase(stack.size() - 1);
    return false;
  });
  if (!found) return {};
  const Region* region = found->region < zoom::kOutside ? &run.regions[found->region] : nullptr;
  const std::size_t role = region != nullptr ? static_cast<std::size_t>(region->activity)
                           : found->region == zoom::kOutside ? 0
                                                             : kActivityCount;
  std::uint64_t bytes = 0;
  for (const Part& part : parts) bytes += format::bytes_moved(part);
  Json json{{"name", region != nullptr ? clipped(region->name) : kRoleNames[role]},
            {"role", kRoles[role]},
            {"span", span_json(found->span)},
            {"polling_s",
             found->absent == 0 ? Json() : Json(seconds(found->span.length() - found->absent))},
            {"bytes", bytes == 0 ? Json() : Json(bytes)},
            {"stack", stack},
            {"caller", or_null(clipped(run.sites[found->site].function))},
            {"partners", Json::array()},
            {"metrics", Json::array()}};
  SourceLocation place = run.sites[found->site];
  if (place.line == 0 && region != nullptr) place = {"", region->file, region->line};
  if (zoom::computes(run, found->region)) {
    timeline::for_each_burst(run, thread, {time, time + 1}, [&](const timeline::Burst& burst) {
      json["region"] = clipped(timeline::region_name(run, burst.region));
      if (place.line == 0) place = timeline::region_location(run, burst.region);
    });
    place = add_sample(view, thread, time, json).value_or(place);
    if (with_metrics) json["metrics"] = metrics_json(view, thread, found->span);
  } else if (view.has_links() && region != nullptr && region->activity == Activity::mpi) {
    try {
      json["partners"] = partners_json(view, index, found->span, parts);
    } catch (const Pending&) {
      json["partners"] = nullptr;
    }
  }
  json["location"] = location_json(place);
  json["source"] = sources.line_json(run, place);
  return json;
}

}  // namespace parallax::server
