#include "table/engine/cell_sums.h"

#include <utility>

namespace parallax::table {

void CellSums::make_room(std::size_t cells) {
  while (slots_.size() < cells * empty_.size()) {
    for (const double sum : empty_) slots_.push_back({sum});
  }
}

void CellSums::add(std::size_t term, const Pieces& pieces, std::span<const Entry> entries,
                   Span window) {
  const std::size_t function = index_of(functions_, question_.terms[term].of);
  const Step* const* steps = pieces.steps(function);
  const auto slot_of = [slots = slots_.data(), term,
                        stride = empty_.size()](const Entry& entry) -> Slot& {
    return slots[entry.cell * stride + term];
  };
  const auto add_times = [&](auto amount) {
    for (const Entry& entry : entries) slot_of(entry).sum += amount(entry.time);
  };
  const auto update = [&](auto change) {
    for (const Entry& entry : entries) {
      const Step& step = *steps[entry.piece];
      if (is_known(step.value)) change(slot_of(entry), step, entry);
    }
  };
  const auto add_values = [&](auto amount) {
    update([&](Slot& slot, const Step& step, const Entry& entry) {
      slot.sum += amount(step.value, entry.time);
    });
  };
  const auto add_steps = [&](auto amount) {
    const FunctionPtr& repeated = question_.terms[term].repeats;
    const Step* const* repeats = repeated ? pieces.steps(index_of(functions_, repeated)) : nullptr;
    update(
        [&, &reader = pieces.reader(function)](Slot& slot, const Step& step, const Entry& entry) {
          if (entry.time == 0 && span_of(step).length() != 0) return;
          const std::uint64_t serial = reader.serial(step);
          if (std::exchange(slot.last_step, serial) == serial) return;
          slot.sum += amount(step.value) * (repeats ? repeats[entry.piece]->value : 1);
        });
  };
  const auto keep_extreme = [&](auto beats) {
    update([&](Slot& slot, const Step& step, const Entry&) {
      if (beats(step.value, slot.sum)) slot.sum = step.value;
    });
  };
  switch (question_.terms[term].statistic) {
    case Statistic::time:
      return add_times([](double time) { return time; });
    case Statistic::time_squares:
      return add_times([](double time) { return time * time; });
    case Statistic::pieces:
      return add_times([](double) { return 1; });
    case Statistic::known_time:
    case Statistic::nonzero_time:
    case Statistic::integral:
    case Statistic::magnitude:
      return with_rate(question_.terms[term].statistic, [&](auto rate) {
        add_values([rate](double value, double time) { return rate(value) * time; });
      });
    case Statistic::nonzero_pieces:
      return add_values([](double value, double) { return value != 0 ? 1 : 0; });
    case Statistic::piece_sum:
      return add_values([](double value, double) { return value; });
    case Statistic::amount:
      return update([](Slot& slot, const Step& step, const Entry& entry) {
        const auto length = static_cast<double>(span_of(step).length());
        slot.sum += entry.time == length ? step.value : step.value * (entry.time / length);
      });
    case Statistic::at_start:
      return update([&](Slot& slot, const Step& step, const Entry& entry) {
        const Span whole = span_of(step);
        const bool starts = pieces.span(entry.piece).begin == whole.begin &&
                            whole.begin >= window.begin && (entry.time != 0 || whole.length() == 0);
        slot.sum += starts ? step.value : 0;
      });
    case Statistic::steps:
      return add_steps([](double) { return 1; });
    case Statistic::step_sum:
      return add_steps([](double value) { return value; });
    case Statistic::step_squares:
      return add_steps([](double value) { return value * value; });
    case Statistic::least:
      return keep_extreme([](double value, double best) { return !(value >= best); });
    case Statistic::least_nonzero:
      return keep_extreme([](double value, double best) { return value != 0 && !(value >= best); });
    case Statistic::most:
      return keep_extreme([](double value, double best) { return !(value <= best); });
  }
}

void CellSums::add(std::size_t term, std::uint32_t cell, double sum) {
  add_sums({&question_.terms[term], 1}, {&sum, 1}, &slots_[cell * empty_.size() + term].sum);
}

std::vector<double> CellSums::sums() const {
  std::vector<double> all;
  all.reserve(slots_.size());
  for (const Slot& slot : slots_) all.push_back(slot.sum);
  return all;
}

}  // namespace parallax::table
