#include "analysis/compare/work.h"

namespace parallax::compare {

Work::Work(double seconds, const CounterTotals& counters) : time_(seconds) {
  const auto count = [seconds](std::optional<std::uint64_t> amount) {
    return amount ? Count{static_cast<double>(*amount), seconds} : Count{};
  };
  instructions_ = count(counters.instructions);
  cycles_ = count(counters.cycles);
  l2_misses_ = count(counters.l2_misses);
}

void Work::add(const Work& other, double weight) {
  time_ += weight * other.time_;
  for (Count Work::*count : {&Work::instructions_, &Work::cycles_, &Work::l2_misses_}) {
    (this->*count).amount += weight * (other.*count).amount;
    (this->*count).time += weight * (other.*count).time;
  }
}

Work Work::operator*(double factor) const {
  Work product;
  product.add(*this, factor);
  return product;
}

Work Work::shortened(double share) const {
  Work work = *this;
  for (double* time :
       {&work.time_, &work.instructions_.time, &work.cycles_.time, &work.l2_misses_.time})
    *time *= share;
  return work;
}

std::optional<double> Work::known(const Count& count) const {
  if (time_ <= 0 || count.time < 0.9 * time_ || count.amount < 0) return std::nullopt;
  return count.amount * (time_ / count.time);
}

std::optional<double> Work::ipc() const {
  return quotient(instructions(), cycles());
}

std::optional<double> Work::frequency() const {
  return quotient(cycles(), time_);
}

std::optional<double> Work::instructions_per_microsecond() const {
  return quotient(instructions(), time_ * 1e6);
}

std::optional<double> Work::misses_per_thousand() const {
  return quotient(l2_misses(), instructions().value_or(0) / 1000);
}

std::optional<double> quotient(std::optional<double> above, std::optional<double> below) {
  return above && below > 0 ? std::optional(*above / *below) : std::nullopt;
}

}  // namespace parallax::compare
