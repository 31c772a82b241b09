#include "analysis/machine/advice.h"

#include <fmt/core.h>

#include <cmath>

#include "store/words.h"

namespace parallax::machine {
namespace {

/// A tuned DGEMM reaches 70% to 95% of the peak.
constexpr double kSlowBlas = 0.4;
constexpr double kMuchNoise = 0.05;

std::string message_sentence(const Scope& scope) {
  const Network& network = *scope.network;
  const Curve& ring = network.ring_random;
  const Curve& pair = network.pingpong.empty() ? network.exchange : network.pingpong;
  if (pair.empty() || (!scope.has_own_pair && ring.empty())) return "";
  const auto figures = [&](const Curve& curve) {
    const auto bytes = static_cast<double>((ring.empty() ? pair : ring).points.back().bytes);
    return seconds_text(curve.latency().median) + " and " +
           rate_text(bytes / curve.time(bytes), "B/s");
  };
  std::string text = fmt::format("Messages {}: {} for two ranks alone", scope.name, figures(pair));
  if (!ring.empty())
    text += fmt::format("; {} for each of {} in a random ring", figures(ring), network.ranks);
  return text + ".";
}

}  // namespace

std::string rate_text(double per_second, std::string_view unit) {
  constexpr std::array kPrefixes{"", "k", "M", "G", "T"};
  std::size_t power = 0;
  for (; per_second >= 999.5 && power + 1 < kPrefixes.size(); ++power) per_second /= 1000;
  const int decimals = per_second < 9.995 ? 2 : per_second < 99.95 ? 1 : 0;
  return fmt::format("{:.{}f} {}{}", per_second, decimals, kPrefixes[power], unit);
}

std::vector<std::string> conclusions(const Machine& machine) {
  std::vector<std::string> sentences;
  for (const Scope& scope : scopes_of(machine)) {
    if (std::string text = message_sentence(scope); !text.empty())
      sentences.push_back(std::move(text));
  }
  if (machine.fma.alone && machine.dgemm.alone) {
    const double share = machine.dgemm.alone->median / machine.fma.alone->median;
    sentences.push_back(fmt::format(
        "DGEMM reaches {} of a core's {}{}", percent_text(share),
        rate_text(machine.fma.alone->median, "flop/s"),
        share < kSlowBlas ? ": this BLAS is slow. Use a tuned one, such as OpenBLAS, BLIS or MKL."
                          : "."));
  } else if (machine.fma.alone) {
    sentences.emplace_back("No BLAS was found, so DGEMM was not timed. Name one with --blas.");
  }
  if (!machine.memory.empty()) {
    const auto& [alone, all] = machine.memory.back().bandwidth;
    if (alone && all) {
      sentences.push_back(fmt::format("Memory gives one rank {}, and each of {} busy ones {}.",
                                      rate_text(alone->median, "B/s"), machine.ranks,
                                      rate_text(all->median, "B/s")));
    }
  }
  if (machine.noise && machine.noise->share_in_step >= kMuchNoise) {
    sentences.push_back(fmt::format(
        "The machine is noisy: ranks that keep in step every {} lose {} of their time.",
        seconds_text(machine.noise->quantum.median), percent_text(machine.noise->share_in_step)));
  }
  if (machine.ranks == 1)
    sentences.emplace_back("Messages need two ranks on two cores: mpirun -n 2 parallax probe");
  return sentences;
}

}  // namespace parallax::machine
