#include "analysis/samples/sampled_costs.h"

#include "analysis/samples/stacks.h"

namespace parallax {
namespace {

constexpr std::uint32_t kAnyDepth = ~std::uint32_t{0};

Amount scaled(Amount amount, double factor) {
  return static_cast<Amount>(static_cast<double>(amount) * factor);
}

}  // namespace

SampledCostsMaker::SampledCostsMaker(const Run& run, const FunctionTable& timed,
                                     const BreakdownOptions& options)
    : run_(run), options_(options), code_(run) {
  for (RegionId id = 0; id < run.regions.size(); ++id) {
    const Region& region = run.regions[id];
    if (region.activity == Activity::compute && !is_timed_code(region)) {
      bodies_.insert(timed.of_region(id));
    } else {
      timed_names_.insert(region.name);
    }
  }
}

void SampledCostsMaker::add_functions(const SampledStack& stack, PathTree& paths, const Cost& cost,
                                      std::uint32_t depth) const {
  PathTree::Index node = PathTree::kRoot;
  for (const CodeId line : stack.lines) {
    if (depth-- == 0) return;
    node = paths.child(node, {code_[line].function});
    paths[node].cost.total += cost.total;
  }
  paths[node].cost += {cost.count, cost.self};
}

CodeId SampledCostsMaker::add_lines(const SampledStack& stack, PathTree& paths) const {
  const std::size_t charged = charged_line(code_, stack.lines);
  if (!CodeTable::computes(stack.lines[charged])) return kNoCode;
  PathTree::Index node = PathTree::kRoot;
  for (std::size_t index = 0; index <= charged; ++index) {
    if (index != charged && !code_[stack.lines[index]].of_program) continue;
    node = paths.child(node, {code_[stack.lines[index]].plain});
    paths[node].cost.total += stack.cost.time;
  }
  if (stack.computes()) paths[node].cost += {stack.cost.samples, stack.cost.time};
  return paths[node].place.function;
}

bool SampledCostsMaker::is_listed_besides(CodeId function) const {
  return function > CodeTable::kLostCallers &&
         !timed_names_.contains(code_[function].location.function);
}

/// Samples are an estimate, and may come to more than there was. Returns the factor that mends it.
double SampledCostsMaker::share_out(Amount sampled, RankCosts& timed) const {
  std::vector<Cost*> bodies;
  Amount room = timed.outside;
  for (const FunctionId body : bodies_) {
    const auto found = timed.exact.functions.find({body});
    if (found != timed.exact.functions.end()) room += bodies.emplace_back(&found.value())->self;
  }
  const double explained = static_cast<double>(sampled) / std::max(1.0, static_cast<double>(room));
  const double left = std::max(0.0, 1 - explained);
  timed.unsampled = static_cast<Nanos>(scaled(timed.outside, left));
  for (Cost* body : bodies) body->self = scaled(body->self, left);
  // Calls in a hole of the timeline are lost, but not the samples.
  const Amount in_holes = std::clamp<Amount>(sampled - room, 0, timed.unrecorded);
  timed.unseen = timed.unrecorded - static_cast<Nanos>(in_holes);
  if (sampled <= room + in_holes) return 1;
  return static_cast<double>(room + in_holes) / static_cast<double>(sampled);
}

SampledCosts SampledCostsMaker::make(Rank rank, Span window, RankCosts& timed) const {
  SampledCosts costs;
  const std::vector<SampledStack> stacks = sample_rank(run_, code_, rank, window);
  const auto untimed = [&](const SampledStack& stack) {
    const bool listed = is_listed_besides(code_[stack.lines.back()].function);
    return listed ? stack.cost.time - stack.cost.in_regions : 0;
  };
  Amount on_processors = 0;
  for (const SampledStack& stack : stacks) {
    if (run_.threads[stack.thread].is_cpu) {
      on_processors += untimed(stack);
    } else {
      timed.lived += untimed(stack);
    }
  }
  const double factor = share_out(on_processors, timed);

  PathTree functions;
  PathTree besides;
  PathTree lines;
  for (const SampledStack& stack : stacks) {
    const Cost cost{stack.cost.samples, stack.cost.time, stack.cost.time};
    costs.all.self += cost.self;
    add_functions(stack, functions, cost, kAnyDepth);
    if (options_.tree)
      add_functions(stack, costs.all.tree, cost, options_.depth.value_or(kAnyDepth));
    const double own = run_.threads[stack.thread].is_cpu ? factor : 1;
    const Amount self = scaled(untimed(stack), own);
    add_functions(stack, besides, {0, self, self + cost.total - untimed(stack)}, kAnyDepth);
    const CodeId line = add_lines(stack, lines);
    if (!stack.computes()) continue;
    costs.in_regions += stack.cost.in_regions;
    const CodeId function = code_[stack.lines.back()].function;
    costs.self[function] += stack.cost;
    if (line != function) costs.self[line] += stack.cost;
  }
  check_size(costs.all.tree);
  functions.flatten(false, costs.all.functions);
  lines.flatten(false, costs.all.sites);
  FlatCosts flat;
  besides.flatten(false, flat);
  for (const auto& [place, cost] : flat) {
    if (is_listed_besides(place.function)) costs.besides_timed.functions[place] = cost;
  }
  return costs;
}

}  // namespace parallax
