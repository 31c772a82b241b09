#include "model/rates.h"

#include <fmt/core.h>

#include <cmath>

#include "model/counted_terms.h"
#include "model/outlook.h"
#include "model/timed_terms.h"
#include "store/words.h"

namespace parallax::model {
namespace {

/// The operations of each process.
Term flops_of(const Model& model, double constant) {
  return {constant, guide_shapes(model.study, model.orders).front()};
}

FlopRate flop_rate_of(const Model& model, const Request& request) {
  const std::size_t last = model.study.largest();
  FlopRate rate{flops_of(model, *request.flops)(model.study.points[last]) /
                model.sample.values[last]};
  if (request.machine == nullptr) return rate;
  const std::optional<double> dgemm = request.machine->dgemm.busy();
  const std::optional<double> peak = request.machine->fma.busy();
  if (dgemm) rate.share_of_dgemm = rate.achieved / *dgemm;
  if (peak) rate.share_of_peak = rate.achieved / *peak;
  if (rate.share_of_peak.value_or(0) > 1.1) {
    rate.advice = "That is more than the processor can do: check --flops and the machine file.";
  } else if (rate.share_of_peak.value_or(1) < 0.25 || rate.share_of_dgemm.value_or(1) < 0.4) {
    rate.advice =
        "That is far too low for dense linear algebra. Check that the BLAS is a tuned one, that "
        "the block size is about 32 to 256, and that the process grid is nearly square.";
    if (dgemm && peak && *dgemm < *peak / 3) {
      rate.advice += fmt::format(" Start with the BLAS: its DGEMM reaches only {} of the peak.",
                                 percent_text(*dgemm / *peak));
    }
  }
  return rate;
}

const machine::Curve* message_curve(const machine::Machine& machine) {
  const machine::Network& network = machine.network;
  for (const machine::Curve* curve :
       {&network.pingpong, &network.ring_natural, &network.ring_random}) {
    if (curve->shows_bandwidth()) return curve;
  }
  return nullptr;
}

/// Timings give each term's product of amount and price. The price then tells the amount.
void note_constants(Model& model, double per_byte, double per_message) {
  const Point& point = model.study.points[model.study.largest()];
  const TermTimes times = model.terms->at(model.study, point);
  const std::vector<Shape> shapes = guide_shapes(model.study, model.orders);
  if (times[1]) {
    model.notes.push_back(fmt::format(
        "At the machine's {:.3g} GB/s, the bandwidth term means Cv = {:.3g}, in words of 8 bytes.",
        1e-9 / per_byte, *times[1] / value_of(shapes[1], point) / (8 * per_byte)));
  }
  if (times[2]) {
    model.notes.push_back(fmt::format(
        "At the machine's latency of {}, the latency term means Cm/NB = {:.3g}.",
        seconds_text(per_message), *times[2] / value_of(shapes[2], point) / per_message));
  }
}

void price_on_machine(Model& model, const Request& request) {
  const machine::Curve* curve = message_curve(*request.machine);
  if (curve == nullptr) {
    model.notes.emplace_back(
        "The machine file has no times of messages of 32 KiB or more. Probe with all tests, on two "
        "ranks or more.");
    return;
  }
  const double per_byte = 1 / curve->bandwidth().median;
  const double per_message = curve->latency().median;
  if (!model.amounts) {
    if (model.terms) note_constants(model, per_byte, per_message);
    return;
  }
  if (!model.study.facts[model.study.largest()].tells_amounts) {
    model.notes.emplace_back("The runs do not show their messages, so these have no price.");
    return;
  }
  Terms& terms =
      model.on_machine.emplace(price_at(model.study, *model.amounts, per_byte, per_message));
  const std::optional<double> dgemm = request.machine->dgemm.busy();
  if (model.flop_rate && dgemm) {
    terms.per_flop = 1 / *dgemm;
    terms.laws[0] = Law{{flops_of(model, *request.flops / *dgemm)}};
    for (std::size_t point = 0; point < terms.measured.size(); ++point)
      terms.measured[point][0] = (*terms.laws[0])(model.study.points[point]);
  }
  terms.crossings = find_crossings(model.study, terms);
}

}  // namespace

void add_rates(Model& model, const Request& request) {
  const Study& study = model.study;
  if (request.flops && study.size && study.processes) {
    model.flop_rate = flop_rate_of(model, request);
    if (model.terms) {
      const std::size_t last = study.largest();
      if (const std::optional<double> computing = model.terms->measured[last][0])
        model.terms->per_flop = *computing / flops_of(model, *request.flops)(study.points[last]);
    }
  } else if (request.flops) {
    model.notes.emplace_back("The flop rate needs both the size and the number of processes.");
  } else if (request.machine != nullptr) {
    model.notes.emplace_back(
        "For the share of the flop rate, say how many operations a run does: --flops 2/3 for LU.");
  }
  if (request.machine != nullptr) price_on_machine(model, request);
}

}  // namespace parallax::model
