#include "import/otf2/location_reader.h"

#include <cmath>
#include <utility>

namespace parallax::import::otf2 {
namespace {

using Reader = LocationReader;

std::int64_t whole_number(OTF2_Type type, OTF2_MetricValue value, double scale) {
  if (type != OTF2_TYPE_DOUBLE) return value.signed_int;
  const double scaled = value.floating_point * scale;
  return std::isnan(scaled) ? 0 : std::llround(std::clamp(scaled, -9e18, 9e18));
}

}  // namespace

LocationReader::LocationReader(const Setting& setting)
    : definitions_(setting.definitions),
      is_own_(definitions_.dialect == Dialect::parallax),
      rank_(setting.rank),
      kind_(setting.kind),
      clock_(setting.clock),
      requests_(setting.requests),
      writer_(setting.writer),
      timeline_(definitions_, kind_, writer_, oddities_),
      begin_(writer_.time()),
      time_(begin_),
      used_types_(definitions_.event_types.size()) {}

void LocationReader::begin_event(std::uint64_t ticks, OTF2_AttributeList* attributes) {
  // libotf2 refuses to write events out of order, so only rounding can explain a step back.
  constexpr Nanos kSlack = 1'000'000;
  const Nanos time = clock_(ticks);
  if (time < time_ - kSlack && time_ != begin_) throw DamagedData("its times run backwards");
  time_ = std::max(time, begin_);
  attributes_ = attributes;
}

Nanos LocationReader::finish() {
  timeline_.finish({begin_, time_});
  return time_;
}

const RegionInfo& LocationReader::region(OTF2_RegionRef ref) const {
  const RegionInfo* found = find(definitions_.regions, ref);
  if (found == nullptr) throw DamagedData("an event names a region that is not defined");
  return *found;
}

const ContextInfo& LocationReader::context(OTF2_CallingContextRef ref) const {
  const ContextInfo* found = find(definitions_.contexts, ref);
  if (found == nullptr) throw DamagedData("an event names a call path that is not defined");
  return *found;
}

Visit LocationReader::described_visit() const {
  Visit visit;
  OTF2_AttributeRef name = 0;
  OTF2_Type type = OTF2_TYPE_NONE;
  OTF2_AttributeValue value{};
  for (auto left = OTF2_AttributeList_GetNumberOfElements(attributes_); left > 0; --left) {
    OTF2_AttributeList_PopAttribute(attributes_, &name, &type, &value);
    if (name == foreign::kCallSite) visit.site = context(value.callingContextRef).site;
    if (name == foreign::kWholeCall) visit.is_whole = true;
    if (name == foreign::kTeam) visit.team = value.uint64;
    if (name == foreign::kPartTag) visit.team_size = value.int32;
    if (name == foreign::kPollCount) visit.polls = value.uint64;
    if (name == foreign::kPollsEnd) visit.polls_end = clock_(value.uint64);
  }
  return visit;
}

void LocationReader::read_metrics(OTF2_MetricRef ref, std::span<const OTF2_Type> types,
                                  const OTF2_MetricValue* values) {
  const std::vector<MetricInfo>* members = find(definitions_.metrics, ref);
  if (members == nullptr || members->size() != types.size()) {
    throw DamagedData("an event names a metric that is not defined");
  }
  std::vector<std::int64_t>& totals = totals_[ref];
  totals.resize(types.size());
  for (std::size_t index = 0; index < types.size(); ++index) {
    const MetricInfo& member = (*members)[index];
    const std::int64_t reading = member.keeps_bits
                                     ? values[index].signed_int
                                     : whole_number(types[index], values[index], member.scale);
    auto value = static_cast<std::uint64_t>(reading);
    if (member.reading == MetricInfo::Reading::total) {
      // The difference holds across a wrap at 64 bits.
      value -= static_cast<std::uint64_t>(std::exchange(totals[index], reading));
      if (static_cast<std::int64_t>(value) < 0 && !is_own_) {
        ++oddities_[Oddity::counter_went_back];
        value = 0;
      }
    }
    used_types_[member.type] = true;
    writer_.add(ValueRow{time_, definitions_.event_types[member.type].id, value});
  }
}

void LocationReader::on_regions(EventCallbacks<Reader>& callbacks) {
  callbacks.on(PARALLAX_EVENT(Enter), [](Reader& r, auto ref) {
    r.timeline_.enter(r.time_, r.region(ref), r.is_own_ ? r.described_visit() : Visit());
  });
  callbacks.on(PARALLAX_EVENT(Leave), [](Reader& r, auto ref) {
    r.timeline_.leave(r.time_, r.region(ref));
    r.requests_.settle();
  });
  // With unwinding, Score-P writes these two instead, and they give the line of each call.
  callbacks.on(PARALLAX_EVENT(CallingContextEnter), [](Reader& r, auto ref, auto /*distance*/) {
    const ContextInfo& place = r.context(ref);
    r.timeline_.enter(r.time_, r.region(place.region), {place.caller});
  });
  callbacks.on(PARALLAX_EVENT(CallingContextLeave), [](Reader& r, auto ref) {
    r.timeline_.leave(r.time_, r.region(r.context(ref).region));
    r.requests_.settle();
  });
  callbacks.on_each([](Reader& r, auto...) { r.timeline_.fork(r.time_); },
                    PARALLAX_EVENT(ThreadFork), PARALLAX_EVENT(OmpFork));
  callbacks.on_each([](Reader& r, auto...) { r.timeline_.join(r.time_); },
                    PARALLAX_EVENT(ThreadJoin), PARALLAX_EVENT(OmpJoin));
  callbacks.on_each([](Reader& r, auto...) { r.timeline_.rest(r.time_); },
                    PARALLAX_EVENT(ThreadTeamBegin), PARALLAX_EVENT(ThreadTeamEnd),
                    PARALLAX_EVENT(ThreadEnd));
  callbacks.on(PARALLAX_EVENT(ThreadBegin), [](Reader& r, auto...) { r.timeline_.wake(r.time_); });
}

void LocationReader::on_the_rest(EventCallbacks<Reader>& callbacks) {
  callbacks.on(PARALLAX_EVENT(Metric),
               [](Reader& r, auto ref, auto count, auto* types, auto* values) {
                 r.read_metrics(ref, {types, count}, values);
               });
  callbacks.on(PARALLAX_EVENT(BufferFlush), [](Reader& r, auto stop) {
    r.timeline_.flush({r.time_, std::max(r.time_, r.clock_(stop))});
  });
  callbacks.on(PARALLAX_EVENT(MeasurementOnOff), [](Reader& r, auto mode) {
    mode == OTF2_MEASUREMENT_OFF ? r.timeline_.switch_off(r.time_) : r.timeline_.switch_on(r.time_);
  });
  // It only extends the thread's life.
  callbacks.on(PARALLAX_EVENT(ProgramEnd), [](Reader& /*reader*/, auto...) {});

  callbacks.on_each([](Reader& r, auto...) { ++r.oddities_[Oddity::skipped_lock]; },
                    PARALLAX_EVENT(ThreadAcquireLock), PARALLAX_EVENT(ThreadReleaseLock),
                    PARALLAX_EVENT(OmpAcquireLock), PARALLAX_EVENT(OmpReleaseLock));
  callbacks.on_each([](Reader& r, auto...) { ++r.oddities_[Oddity::skipped_task]; },
                    PARALLAX_EVENT(ThreadTaskCreate), PARALLAX_EVENT(ThreadTaskSwitch),
                    PARALLAX_EVENT(ThreadTaskComplete), PARALLAX_EVENT(OmpTaskCreate),
                    PARALLAX_EVENT(OmpTaskSwitch), PARALLAX_EVENT(OmpTaskComplete));
  callbacks.on_each([](Reader& r, auto...) { ++r.oddities_[Oddity::skipped_parameter]; },
                    PARALLAX_EVENT(ParameterString), PARALLAX_EVENT(ParameterInt));
  callbacks.on(PARALLAX_EVENT(CallingContextSample),
               [](Reader& r, auto...) { ++r.oddities_[Oddity::skipped_sample]; });
  callbacks.on(PARALLAX_EVENT(Unknown), [](Reader& r) {
    ++r.oddities_[r.timeline_.call() == nullptr ? Oddity::skipped_unknown : Oddity::unknown_in_mpi];
  });
}

EventCallbacks<LocationReader> LocationReader::callbacks() {
  EventCallbacks<Reader> callbacks;
  on_regions(callbacks);
  on_mpi(callbacks);
  on_transfers(callbacks);
  on_the_rest(callbacks);
  return callbacks;
}

}  // namespace parallax::import::otf2
