#include "table/engine/transforms.h"

#include <deque>

#include <utility>

namespace parallax::table {
namespace {

FunctionPtr rewritten(FunctionPtr input, Rewrite write) {
  return define(
      {.inputs = {std::move(input)}, .open = rewriting(std::move(write)), .remembers = true});
}

template <Gather kHow>
double gather(Reader& data, Span frame) {
  while (data.end() <= frame.begin && !data.done()) data.advance();
  double sum = 0;
  Nanos time = 0;
  for (;; data.advance()) {
    const Span span = span_of(data.step());
    if constexpr (kHow == Gather::amount) {
      const Nanos shared = span.overlap(frame);
      if (shared != 0 && is_known(data.value())) {
        const double share = static_cast<double>(shared) / static_cast<double>(span.length());
        sum += data.value() * share;
        time += shared;
      }
    } else if constexpr (kHow == Gather::mean) {
      sum += data.value() * static_cast<double>(span.length());
      time += span.length();
    } else {
      sum = kHow == Gather::sum ? sum + data.value() : std::max(sum, data.value());
    }
    if (span.end >= frame.end) break;
  }
  if (kHow == Gather::mean) return time == 0 ? 0 : sum / static_cast<double>(time);
  const bool lacks = time == 0 || time < frame.length() - frame.length() / 20;
  return kHow == Gather::amount && lacks ? kUnknown : sum;
}

template <Gather kHow>
bool gather_batch(std::vector<Reader>& readers, Batch& batch) {
  Reader& frame = readers[1];
  for (; !frame.done() && !batch.is_full(); frame.advance()) {
    const Span span = span_of(frame.step());
    const bool is_wanted = kHow != Gather::amount || is_known(frame.value());
    const bool is_past = kHow != Gather::amount && readers[0].done();
    batch.add(span.end, !is_wanted ? kUnknown : is_past ? 0 : gather<kHow>(readers[0], span));
  }
  return !frame.done();
}

}  // namespace

FunctionPtr accumulating(const FunctionPtr& function) {
  Function marked = *function;
  marked.accumulates = true;
  return std::make_shared<const Function>(std::move(marked));
}

FunctionPtr step_length(FunctionPtr input, double unit) {
  return scanned(std::move(input), [unit](double value, Span span) {
    return is_known(value) ? static_cast<double>(span.length()) / unit : kUnknown;
  });
}

FunctionPtr accumulated(FunctionPtr input) {
  return accumulating(scanned(std::move(input), [sum = 0.0](double value, Span) mutable {
    return is_known(value) ? sum += value : sum;
  }));
}

FunctionPtr differences(FunctionPtr input) {
  return accumulating(scanned(std::move(input), [last = 0.0](double value, Span) mutable {
    return is_known(value) ? value - std::exchange(last, value) : kUnknown;
  }));
}

FunctionPtr with_last_known(FunctionPtr input, FunctionPtr holes,
                            double (*give)(double value, double last)) {
  auto write = [give, last = kUnknown](std::vector<Reader>& readers, Batch& batch) mutable {
    Reader& in = readers[0];
    Reader& hole = readers[1];
    for (; !in.done() && !batch.is_full(); in.advance()) {
      while (!hole.done() && (hole.value() == 0 || hole.end() <= in.begin())) hole.advance();
      if (hole.done() || in.end() <= hole.begin()) {
        batch.add(in.end(), give(in.value(), last));
        if (is_known(in.value())) last = in.value();
        continue;
      }
      if (in.begin() < hole.begin()) batch.add(hole.begin(), give(in.value(), last));
      batch.add(in.end(), kUnknown);
      last = kUnknown;
    }
    return !in.done();
  };
  return define({.inputs = {std::move(input), std::move(holes)},
                 .open = rewriting(write),
                 .remembers = true});
}

FunctionPtr stack_top(FunctionPtr input) {
  return accumulating(
      scanned(std::move(input), [stack = std::vector<double>()](double value, Span) mutable {
        // Values that are never closed would fill the memory.
        constexpr std::size_t kDeepest = 1 << 16;
        if (stack.size() == kDeepest) stack.erase(stack.begin(), stack.begin() + kDeepest / 2);
        if (is_true(value)) stack.push_back(value);
        if (value == 0 && !stack.empty()) stack.pop_back();
        return stack.empty() ? 0 : stack.back();
      }));
}

FunctionPtr stack_depth(FunctionPtr input) {
  return accumulating(scanned(std::move(input), [depth = 0.0](double value, Span) mutable {
    if (is_known(value)) depth = value != 0 ? depth + 1 : std::max(0.0, depth - 1);
    return depth;
  }));
}

FunctionPtr joined(FunctionPtr input) {
  return rewritten(std::move(input), [](std::vector<Reader>& readers, Batch& batch) {
    Reader& in = readers.front();
    while (!in.done() && !batch.is_full()) {
      Step step = in.step();
      for (in.advance(); !in.done() && in.value() == step.value; in.advance()) step.end = in.end();
      batch.add(step.end, step.value);
    }
    return !in.done();
  });
}

FunctionPtr shifted(FunctionPtr input, int count, double missing) {
  if (count == 0) return input;
  const auto distance = static_cast<std::size_t>(std::abs(count));
  if (count < 0) {
    auto delay = [past = std::vector(distance, missing), next = std::size_t{0}](double value,
                                                                                Span) mutable {
      return std::exchange(past[next++ % past.size()], value);
    };
    return accumulating(scanned(std::move(input), std::move(delay)));
  }
  auto advance = [distance, missing, ends = std::deque<Nanos>()](std::vector<Reader>& readers,
                                                                 Batch& batch) mutable {
    Reader& in = readers.front();
    for (; !in.done() && !batch.is_full(); in.advance()) {
      ends.push_back(in.end());
      if (ends.size() <= distance) continue;
      batch.add(ends.front(), in.value());
      ends.pop_front();
    }
    if (!in.done()) return true;
    for (const Nanos end : ends) batch.add(end, missing);
    return false;
  };
  return rewritten(std::move(input), std::move(advance));
}

FunctionPtr timed_out(FunctionPtr input, Nanos limit) {
  auto write = [limit, lasted = Nanos{0}](std::vector<Reader>& readers, Batch& batch) mutable {
    Reader& in = readers.front();
    for (; !in.done() && !batch.is_full(); in.advance()) {
      lasted = is_true(in.value()) ? lasted + in.end() - in.begin() : 0;
      if (lasted > limit) batch.add(in.end() - (lasted - limit), in.value());
      batch.add(in.end(), lasted > limit ? 0 : in.value());
      if (lasted >= limit) lasted = 0;
    }
    return !in.done();
  };
  return rewritten(std::move(input), write);
}

FunctionPtr gathered(FunctionPtr data, FunctionPtr frame, Gather how) {
  constexpr std::array kWriters = {gather_batch<Gather::sum>, gather_batch<Gather::most>,
                                   gather_batch<Gather::mean>, gather_batch<Gather::amount>};
  return define({.inputs = {std::move(data), std::move(frame)},
                 .open = rewriting(kWriters[static_cast<std::size_t>(how)]),
                 .remembers = how != Gather::amount});
}

}  // namespace parallax::table
