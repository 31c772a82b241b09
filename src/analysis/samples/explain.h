// Says where the time inside a region goes, and why some take longer in it than others.
#pragma once

#include "analysis/diagnosis/results.h"
#include "analysis/samples/inside.h"

namespace parallax {

/// The same code as several ranks or threads ran it.
struct InsideGroup {
  Inside sum;
  std::size_t members = 0;

  void add(const Inside& inside) {
    sum += inside;
    ++members;
  }
  double mean(auto amount) const { return ratio(amount, members); }
};

/// The functions in which a member of `slow` spends more time than one of `rest`, which may be
/// empty. Largest first; only those that are notable and that chance does not explain.
std::vector<HotSpot> find_hot_spots(const CodeTable& code, const InsideGroup& slow,
                                    const InsideGroup& rest = {});

/// Adds them to the evidence. If the first is conclusive, it becomes the finding's location.
void name_hot_spots(std::span<const HotSpot> spots, const char* of_what, Finding& finding);

/// Names the hot spots of the time that `slow` takes more than `rest`, and what counters show of
/// it.
void explain_finding(const CodeTable& code, const InsideGroup& slow, const InsideGroup& rest,
                     Finding& finding);

/// Sets the evidence and advice for code that uses the caches badly.
void word_cache_finding(const CounterTotals& counters, Finding& finding);

}  // namespace parallax
