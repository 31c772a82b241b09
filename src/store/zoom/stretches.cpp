#include "store/zoom/stretches.h"

namespace parallax::zoom {

std::vector<Stretch> StretchReader::between(const Thread& thread, Span gap) {
  std::vector<Stretch> stretches;
  Nanos time = gap.begin;
  gap.end = std::min(gap.end, thread.life.end);
  const auto add = [&](Nanos until, RegionId region, SiteId site = kUnknownSite) {
    until = std::min(until, gap.end);
    if (until <= time) return;
    stretches.push_back({{time, until}, region, site});
    time = until;
  };
  const auto add_known = [&](Nanos until) {
    if (!thread.unfinished) return add(until, kOutside);
    add(std::min(until, thread.unfinished->begin), kOutside);
    add(until, thread.unfinished->region, thread.unfinished->site);
  };
  if (gap.length() <= 0) return stretches;
  for (const Span hole : thread.holes) {
    add_known(hole.begin);
    add(hole.end, kNotRecorded);
  }
  add_known(gap.end);
  return stretches;
}

}  // namespace parallax::zoom
