#include "table/language/vocabulary.h"

#include <fmt/core.h>

#include <set>

#include "analysis/diagnosis/results.h"
#include "analysis/timeline/bursts.h"
#include "export/part_names.h"
#include "table/engine/transforms.h"
#include "table/holes.h"
#include "table/paraver/semantics.h"
#include "table/sources/calls.h"
#include "table/sources/samples.h"
#include "table/sources/values.h"
#include "table/text.h"

namespace parallax::table::language {
namespace {

using format::Meaning;

constexpr std::array<std::string_view, kLevelCount> kLevelNames = {"thread", "rank", "host",
                                                                   "program", "run"};

/// Operations can make any number of a key.
template <class Name>
Naming guarded(std::size_t count, const Name& name) {
  return [count, name](double key) -> std::string {
    if (key >= 0 && key < static_cast<double>(count)) return name(static_cast<std::uint32_t>(key));
    return fmt::format("{}", key);
  };
}

Naming function_names(const Run& run) {
  return guarded(run.regions.size() + zoom::kFirstRegionKey, [&run](std::uint32_t key) {
    return key < zoom::kFirstRegionKey ? "(no function)"
                                       : run.regions[key - zoom::kFirstRegionKey].name;
  });
}

/// The keys are found only by reading the run, so these cannot be listed.
Value burst_regions(const Run& run, FunctionPtr function) {
  return {.function = std::move(function), .name_of = [&run](double key) {
            return timeline::region_name(run, static_cast<zoom::Key>(key));
          }};
}

Value in_activity(Activity activity) {
  return {.function = activity_function(activity), .unit = {.is_fraction = true}};
}

Value message_amount(CallField field, int bytes) {
  const FunctionPtr amount = call_function(field);
  return {.function = amount,
          .unit = {.bytes = bytes},
          .total = Statistic::at_start,
          .amount = amount,
          .is_of_steps = true};
}

Value interval_length(IntervalField field) {
  return {.function = interval_function(field),
          .unit = {.seconds = 1},
          .is_of_steps = true,
          .repeats =
              field == IntervalField::duration ? interval_function(IntervalField::count) : nullptr};
}

Value thread_time() {
  Value time = interval_length(IntervalField::duration);
  time.total = Statistic::time;
  return time;
}

Value interval_count() {
  const FunctionPtr count = interval_function(IntervalField::count);
  return {.function = count, .total = Statistic::at_start, .amount = count, .is_of_steps = true};
}

const std::map<std::string, Meaning>& named_counters() {
  static const std::map<std::string, Meaning> kCounters = {
      {"instructions", Meaning::instructions}, {"cycles", Meaning::cycles},
      {"l2_misses", Meaning::l2_misses},       {"last_level_misses", Meaning::last_level_misses},
      {"cpu_time", Meaning::cpu_time},         {"system_time", Meaning::system_time},
      {"cpu_wait", Meaning::cpu_wait},         {"file_time", Meaning::file_time},
      {"page_faults", Meaning::page_faults},   {"context_switches", Meaning::context_switches},
      {"memory", Meaning::resident_memory}};
  return kCounters;
}

bool is_counter_type(const EventType& type) {
  return type.meaning >= Meaning::counter;
}

}  // namespace

const std::map<std::string, Vocabulary::Maker>& Vocabulary::makers() {
  using Self = Vocabulary&;
  using Name = const Node&;
  const auto plain = [](auto make) { return [make](Self, Name) { return make(); }; };
  const auto functions = [](CallField field) {
    return [field](Self self, Name) {
      return self.category(call_function(field), function_names(self.run_),
                           self.run_.regions.size() + zoom::kFirstRegionKey);
    };
  };
  const auto sites = [](bool with_line) {
    return [with_line](Self self, Name) {
      const auto name = [&run = self.run_, with_line](std::uint32_t index) {
        Site site = run.sites[index];
        site.function = short_name(site.function);
        return with_line || site.function.empty() ? site_text(site) : site.function;
      };
      const std::size_t count = self.run_.sites.size();
      return self.category(call_function(CallField::site), guarded(count, name), count);
    };
  };
  const auto amount = [](CallField field, int bytes) {
    return
        [=](Self self, Name name) { return self.of_messages(name, message_amount(field, bytes)); };
  };
  const auto of_message = [](CallField field) {
    return [field](Self self, Name name) {
      const bool is_size = field == CallField::size;
      return self.of_messages(name, {.function = call_function(field),
                                     .unit = {.bytes = is_size ? 1 : 0},
                                     .is_of_steps = true,
                                     .is_discrete = !is_size});
    };
  };
  static const std::map<std::string, Maker> kMakers = {
      {"time", plain(thread_time)},
      {"count", plain(interval_count)},
      {"duration", plain([] { return interval_length(IntervalField::duration); })},
      {"burst", plain([] { return interval_length(IntervalField::burst); })},
      {"useful", plain([] { return in_activity(Activity::compute); })},
      {"mpi", plain([] { return in_activity(Activity::mpi); })},
      {"openmp", plain([] { return in_activity(Activity::openmp); })},
      {"idle", plain([] { return in_activity(Activity::idle); })},
      {"activity",
       [](Self self, Name) {
         const auto name = [](std::uint32_t key) {
           return std::string(exporting::activity_name(static_cast<Activity>(key)));
         };
         return self.category(call_function(CallField::activity), guarded(kActivityCount, name),
                              kActivityCount);
       }},
      {"call", functions(CallField::mpi_call)},
      {"function", [](Self self, Name) { return self.innermost_function(); }},
      {"user_function", functions(CallField::user_function)},
      {"parallel_function",
       [](Self self, Name) {
         return burst_regions(self.run_, call_function(CallField::parallel_function));
       }},
      {"region",
       [](Self self, Name) {
         return burst_regions(self.run_, interval_function(IntervalField::region));
       }},
      {"site", sites(true)},
      {"caller", sites(false)},
      {"messages", amount(CallField::sends, 0)},
      {"sent", amount(CallField::sent, 1)},
      {"received", amount(CallField::received, 1)},
      {"bytes", amount(CallField::size, 1)},
      {"collective_bytes", plain([] { return message_amount(CallField::collective_bytes, 1); })},
      {"partner", of_message(CallField::partner)},
      {"tag", of_message(CallField::tag)},
      {"size", of_message(CallField::size)},
      {"state", [](Self self, Name name) { return self.paraver_function(name, "stateasis"); }},
      {"bytes_in_flight",
       [](Self self, Name name) { return self.paraver_function(name, "sendbytesintransit"); }},
      {"messages_in_flight",
       [](Self self, Name name) { return self.paraver_function(name, "sendmessagesintransit"); }}};
  return kMakers;
}

std::optional<Value> Vocabulary::find(const Node& name) {
  if (const auto made = made_.find(name.word); made != made_.end()) return made->second;
  if (const std::optional<Level> level = level_named(name.word); level && level != Level::run)
    return object(*level);
  if (const auto known = named_counters().find(name.word); known != named_counters().end()) {
    return made_[name.word] = known_counter(name, known->second);
  }
  const auto maker = makers().find(name.word);
  if (maker == makers().end()) return std::nullopt;
  return made_[name.word] = maker->second(*this, name);
}

std::vector<std::string> Vocabulary::names() {
  std::vector<std::string> list(kLevelNames.begin(), kLevelNames.end() - 1);
  for (const auto& [name, maker] : makers()) list.push_back(name);
  for (const auto& [name, meaning] : named_counters()) list.push_back(name);
  return list;
}

std::optional<Level> Vocabulary::level_named(std::string_view name) {
  const std::size_t index = std::ranges::find(kLevelNames, name) - kLevelNames.begin();
  return index < kLevelCount ? std::optional(static_cast<Level>(index)) : std::nullopt;
}

FunctionPtr Vocabulary::holes_in(const Function& function) const {
  return function.reach ? hole_function(run_, objects_, *function.reach, false) : constant(0);
}

Naming Vocabulary::object_names(Level level) const {
  return guarded(
      objects_.count(level), [&run = run_, &objects = objects_, level](std::uint32_t object) {
        const Thread& thread = run.threads[objects.first_thread(level, object)];
        const Process& process = run.processes[thread.rank];
        return level == Level::thread ? fmt::format("rank {} thread {}", thread.rank, thread.number)
               : level == Level::rank ? fmt::format("rank {}", thread.rank)
               : level == Level::program ? fmt::format("{} {}", process.world + 1, process.program)
               : level == Level::run     ? "all"
               : process.host.empty()    ? "unknown host"
                                         : process.host;
      });
}

Value Vocabulary::category(FunctionPtr function, Naming name_of, std::size_t count) const {
  const auto names = [name_of, count] {
    std::vector<std::string> list;
    list.reserve(count);
    for (std::size_t key = 0; key < count; ++key) list.push_back(name_of(static_cast<double>(key)));
    return list;
  };
  return {.function = std::move(function), .name_of = std::move(name_of), .names = names};
}

Value Vocabulary::innermost_function() const {
  const FunctionPtr regions = call_function(CallField::function);
  const std::size_t first_code = run_.regions.size() + zoom::kFirstRegionKey;
  if (!has_samples(run_)) return category(regions, function_names(run_), first_code);
  // An instrumented function is measured, which is better than a sample.
  std::vector<bool> yields(zoom::kFirstRegionKey, true);
  for (const Region& region : run_.regions) {
    yields.push_back(region.activity == Activity::compute &&
                     region.construct != Construct::function);
  }
  const auto choose = [yields, first_code](const Pieces& pieces, Batch& batch) {
    for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
      const double region = pieces.steps(0)[piece]->value;
      const double code = pieces.steps(1)[piece]->value;
      const bool is_sampled =
          is_known(region) && is_known(code) && yields[static_cast<std::size_t>(region)];
      batch.add(pieces.span(piece).end,
                is_sampled ? static_cast<double>(first_code) + code : region);
    }
  };
  const auto code = std::make_shared<const CodeTable>(run_);
  const auto name = [code, first_code, of_region = function_names(run_)](std::uint32_t key) {
    return key >= first_code          ? (*code)[key - first_code].location.function
           : key == zoom::kOutsideKey ? "(not sampled)"
                                      : of_region(key);
  };
  const std::size_t count = first_code + code->size();
  return category(cut_together({regions, sampled_function(code)}, choose, false),
                  guarded(count, name), count);
}

Value Vocabulary::object(Level level) const {
  const auto number = [&run = run_, &objects = objects_, level](std::uint32_t index) -> double {
    const Thread& thread = run.threads[index];
    if (level == Level::rank) return thread.rank;
    if (level == Level::program) return run.processes[thread.rank].world + 1;
    return level == Level::thread ? thread.number : objects.of(level, index);
  };
  if (level == Level::host)
    return category(constant(level, number), object_names(level), objects_.count(level));
  return {.function = constant(level, number), .is_discrete = true};
}

Value Vocabulary::lacking(const Node& node, const std::string& cause) {
  doubts_.push_back({cause, node.position, node.length});
  lacks_any_ = true;
  const FunctionPtr unknown = constant(Level::thread, [](std::uint32_t) { return kUnknown; });
  return {.function = unknown, .total = Statistic::amount, .amount = unknown};
}

Value Vocabulary::of_messages(const Node& name, Value value) {
  const bool lacks_ends =
      run_.unrecorded.partners &&
      (name.word == "received" || name.word == "bytes" || name.word.ends_with("_in_flight"));
  if (!run_.unrecorded.sends && !lacks_ends) return value;
  return lacking(name, fmt::format("{} lacks some of its messages, so {} is unknown",
                                   run_.path.string(), name.word));
}

Value Vocabulary::counter_value(const EventType& type) const {
  if (type.meaning == Meaning::resident_memory)
    return {.function = event_function(type), .unit = {.bytes = 1}};
  const bool is_time = counts_nanoseconds(type.meaning);
  FunctionPtr amount = counter_function(run_, type);
  if (is_time) amount = mapped(amount, [](double nanos) { return nanos / 1e9; });
  return {.function = gathered(amount, interval_function(IntervalField::count), Gather::amount),
          .unit = {.seconds = is_time ? 1 : 0},
          .total = Statistic::amount,
          .amount = amount,
          .is_of_steps = true};
}

Value Vocabulary::known_counter(const Node& name, Meaning meaning) {
  const auto type = std::ranges::find(run_.event_types, meaning, &EventType::meaning);
  if (type != run_.event_types.end()) return counter_value(*type);
  return lacking(name, fmt::format("{} has no counter of {}", run_.path.string(), name.word));
}

const EventType* Vocabulary::find_type(const Node& which, bool is_counter) const {
  if (which.kind != Node::Kind::number && which.kind != Node::Kind::text) {
    throw Mistake("a number, or a name in quotation marks, should come here", which);
  }
  const std::string wanted = lower_case(which.word);
  std::vector<const EventType*> containing;
  for (const EventType& type : run_.event_types) {
    if (type.meaning == Meaning::state || (is_counter && !is_counter_type(type))) continue;
    const std::string name = lower_case(type.name);
    if (which.kind == Node::Kind::number ? static_cast<double>(type.id) == which.number
                                         : name == wanted)
      return &type;
    if (which.kind == Node::Kind::text && name.find(wanted) != std::string::npos)
      containing.push_back(&type);
  }
  if (containing.size() > 1) {
    throw Mistake(
        fmt::format(R"(this fits both "{}" and "{}")", containing[0]->name, containing[1]->name),
        which);
  }
  return containing.empty() ? nullptr : containing.front();
}

Value Vocabulary::counter(const Node& which) {
  if (const EventType* type = find_type(which, true)) return counter_value(*type);
  std::vector<std::string> names;
  for (const EventType& type : run_.event_types) {
    if (is_counter_type(type)) names.push_back(type.name.substr(0, type.name.find(' ')));
  }
  return lacking(which,
                 run_.path.string() + " has no such counter" + suggestion(which.word, names, true));
}

Value Vocabulary::event(const Node& which) {
  const EventType* type = find_type(which, false);
  if (type == nullptr) {
    std::vector<std::string> names;
    names.reserve(run_.event_types.size());
    for (const EventType& each : run_.event_types) names.push_back(each.name);
    return lacking(which,
                   run_.path.string() + " has no such event" + suggestion(which.word, names, true));
  }
  Value value{.function = event_function(*type)};
  if (type->labels.empty()) return value;
  const auto labels = std::make_shared<std::map<double, std::string>>();
  for (const auto& [key, text] : type->labels)
    (*labels)[static_cast<double>(static_cast<std::int64_t>(key))] = text;
  value.name_of = [labels](double key) {
    const auto label = labels->find(key);
    return label == labels->end() ? fmt::format("{}", key) : label->second;
  };
  value.names = [labels] {
    std::vector<std::string> names;
    for (const auto& [key, text] : *labels) names.push_back(text);
    return names;
  };
  value.is_discrete = true;
  return value;
}

Value Vocabulary::paraver_function(const Node& name, const std::string& function) {
  constexpr std::size_t kListedStates = 256;
  if (!trace_) trace_ = std::make_shared<paraver::Trace>(run_, subject_.scratch_folder);
  if (name.word == "state") trace_->need({.states = true});
  const auto reading = std::make_shared<const paraver::Reading>(paraver::Reading{trace_});
  if (name.word != "state") {
    const auto [messages, sense] = paraver::message_semantic({function}, reading);
    return of_messages(
        name, {.function = messages, .unit = {.bytes = sense == paraver::Sense::bytes ? 1 : 0}});
  }
  const auto state_name = [trace = trace_](double key) {
    const std::string text =
        std::abs(key) < 0x1p62 ? trace->state_name(static_cast<std::int64_t>(key)) : "";
    return text.empty() ? fmt::format("{}", key) : text;
  };
  Value states =
      category(paraver::state_semantic({function}, reading).function, state_name, kListedStates);
  states.is_discrete = true;
  return states;
}

}  // namespace parallax::table::language
