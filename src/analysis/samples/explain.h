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

/// Adds to the evidence what samples and counters show of the time that `slow` takes more than
/// `rest`. If one function explains it, that becomes the finding's location.
void explain_finding(const CodeTable& code, const InsideGroup& slow, const InsideGroup& rest,
                     Finding& finding);

/// "0.41 instructions a cycle and 52 L2 misses a thousand instructions", as far as known.
std::string speed_text(const CounterTotals& counters);

}  // namespace parallax
