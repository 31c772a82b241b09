#include "recorder/sampling/sample_table.h"

#include <utility>

namespace parallax::recorder {

using Sample = SampleChunk::Sample;

SampleTable::Slot& SampleTable::slot_of(const Buffer::Frame& frame) {
  for (std::uint64_t at = mix(frame.address, frame.caller);; ++at) {
    Slot& slot = frame_slots_[at % frame_slots_.size()];
    if (slot == 0 || table_.frames[slot - 1] == frame) return slot;
  }
}

SampleTable::Slot& SampleTable::slot_of(const Sample& sample) {
  for (std::uint64_t at = mix(sample.frame, 0);; ++at) {
    Slot& slot = sample_slots_[at % sample_slots_.size()];
    if (slot == 0) return slot;
    const Sample& known = table_.samples[slot - 1];
    if (known.frame == sample.frame && known.activity == sample.activity) return slot;
  }
}

void SampleTable::add(std::span<const Buffer::Frame> stack, Sample sample,
                      std::span<const std::uint64_t> amounts) {
  while (size() == Buffer::kMaxSamples || table_.frame_count + stack.size() > Buffer::kMaxFrames) {
    thin(amounts.size());
  }
  sample.frame = SampleChunk::Frame::kTop;
  for (std::size_t depth = stack.size(); depth-- != 0;) {
    const Buffer::Frame frame{stack[depth].address, stack[depth].module, sample.frame};
    Slot& slot = slot_of(frame);
    if (slot == 0) {
      table_.frames[table_.frame_count] = frame;
      slot = static_cast<Slot>(++table_.frame_count);
    }
    sample.frame = slot;
  }

  Slot own = 0;
  Slot& slot = sums_ ? slot_of(sample) : own;
  const bool is_new = slot == 0;
  if (is_new) slot = static_cast<Slot>(size() + 1);
  Sample& entry = table_.samples[slot - 1];
  if (!is_new) {
    sample.time = std::max(sample.time, entry.time);
    sample.count += std::min(entry.count, ~sample.count);
    sample.weight += entry.weight;
  }
  entry = sample;
  for (std::size_t column = 0; column < amounts.size(); ++column) {
    std::uint64_t& amount = table_.amounts[column][slot - 1];
    amount = (is_new ? 0 : amount) + amounts[column];
  }
  if (is_new) ++table_.sample_count;
}

void SampleTable::add_all(const SampleTable& other, std::size_t counters) {
  std::vector<Buffer::Frame> stack;
  std::vector<std::uint64_t> amounts(counters);
  for (std::uint32_t row = 0; row < other.size(); ++row) {
    const Sample& sample = other.table_.samples[row];
    stack.clear();
    for (std::uint32_t frame = sample.frame; frame != 0; frame = stack.back().caller) {
      stack.push_back(other.table_.frames[frame - 1]);
    }
    for (std::size_t column = 0; column < counters; ++column) {
      amounts[column] = other.table_.amounts[column][row];
    }
    add(stack, sample, amounts);
  }
}

void SampleTable::thin(std::size_t counters) {
  // A kill meanwhile finds the table empty, rather than wrong.
  const std::span samples(table_.samples.data(), table_.sample_count.exchange(0));
  Nanos whole = 0;
  for (const Sample& sample : samples) whole += sample.weight;
  const Nanos light = 2 * whole / std::max<Nanos>(1, std::ssize(samples));

  std::optional<std::size_t> waiting;
  for (std::size_t row = 0; row < samples.size(); ++row) {
    if (samples[row].weight > light) continue;
    if (!waiting) {
      waiting = row;
      continue;
    }
    std::size_t winner = *std::exchange(waiting, std::nullopt);
    std::size_t loser = row;
    const Nanos both = samples[winner].weight + samples[loser].weight;
    random_ = mix(random_, row);
    if (static_cast<Nanos>(random_ >> 1) % std::max<Nanos>(1, both) < samples[loser].weight) {
      std::swap(winner, loser);
    }
    samples[winner].weight = both;
    samples[loser].frame = 0;
    for (auto& column : std::span(table_.amounts).first(counters)) column[winner] += column[loser];
  }

  std::uint32_t kept = 0;
  for (std::size_t row = 0; row < samples.size(); ++row) {
    if (samples[row].frame == 0) continue;
    for (auto& column : std::span(table_.amounts).first(counters)) column[kept] = column[row];
    samples[kept++] = samples[row];
  }
  drop_unused_frames(samples.first(kept));
  sample_slots_.fill(0);
  for (std::uint32_t row = 0; sums_ && row < kept; ++row) {
    slot_of(samples[row]) = static_cast<Slot>(row + 1);
  }
  table_.sample_count = kept;
}

void SampleTable::drop_unused_frames(std::span<Sample> samples) {
  // Until it is built anew, the hash table holds each frame's new number.
  auto& numbers = frame_slots_;
  numbers.fill(0);
  for (const Sample& sample : samples) {
    for (std::uint32_t frame = sample.frame; frame != 0 && numbers[frame] == 0;) {
      numbers[frame] = 1;
      frame = table_.frames[frame - 1].caller;
    }
  }
  Slot kept = 0;
  for (std::uint32_t old = 1, count = table_.frame_count; old <= count; ++old) {
    if (numbers[old] == 0) continue;
    Buffer::Frame& frame = table_.frames[kept] = table_.frames[old - 1];
    frame.caller = numbers[frame.caller];
    numbers[old] = ++kept;
  }
  for (Sample& sample : samples) sample.frame = numbers[sample.frame];
  table_.frame_count = kept;
  frame_slots_.fill(0);
  for (Slot frame = 0; frame < kept; ++frame) slot_of(table_.frames[frame]) = frame + 1;
}

void SampleTable::clear() {
  table_.sample_count = 0;
  table_.frame_count = 0;
  frame_slots_.fill(0);
  sample_slots_.fill(0);
}

}  // namespace parallax::recorder
