#include "table/engine/cells.h"

#include <fmt/core.h>

#include "store/words.h"

namespace parallax::table {

std::vector<double> no_sums(std::span<const Term> terms) {
  std::vector<double> sums;
  for (const Term& term : terms) sums.push_back(is_extreme(term.statistic) ? kUnknown : 0);
  return sums;
}

void add_sums(std::span<const Term> terms, Sums more, double* sums) {
  for (std::size_t term = 0; term < terms.size(); ++term) {
    const Statistic statistic = terms[term].statistic;
    sums[term] = statistic == Statistic::most ? std::fmax(sums[term], more[term])
                 : is_extreme(statistic)      ? std::fmin(sums[term], more[term])
                                              : sums[term] + more[term];
  }
}

void check_size(std::size_t cells) {
  constexpr std::size_t kMaxCells = 1'000'000;
  if (cells <= kMaxCells) return;
  throw UsageError(fmt::format("the table would have over {} cells. Use fewer bins or rows",
                               count_text(kMaxCells)));
}

}  // namespace parallax::table
