#include "analysis/line_choice.h"

#include <strings.h>

#include <array>
#include <cstring>
#include <queue>

namespace parallax {
namespace {

using Order = LineChoice::Order;

double sum_of(const std::optional<Figure>& figure) {
  return figure ? figure->sum : 0;
}

double sort_value(const CostLine& line, Order order) {
  switch (order) {
    case Order::self:
      return sum_of(line.self);
    case Order::total:
      return line.total.sum;
    case Order::calls:
      return sum_of(line.count);
    case Order::max:
      return line.self && line.self->spread ? line.self->spread->most : 0;
    case Order::name:
      break;
  }
  return 0;
}

class Chooser {
 public:
  Chooser(const Run& run, const LineChoice& choice) : run_(run), choice_(choice) {}

  std::size_t choose_flat(std::vector<CostLine>& lines) const {
    std::erase_if(lines, [&](const CostLine& line) { return !matches(line); });
    std::ranges::sort(lines, [&](const CostLine& a, const CostLine& b) {
      return precedes(a, b, choice_.order.value_or(Order::self));
    });
    const std::size_t all = lines.size();
    lines.resize(std::min(all, choice_.limit.value_or(all)));
    return all - lines.size();
  }

  std::size_t choose_tree(std::vector<CostLine>& lines) const {
    const std::size_t top = lines.size();
    const Children children = matching_children(lines);
    std::size_t matching = 0;
    for (const std::vector<std::size_t>& list : children) matching += list.size();

    const auto by = [&](Order order) {
      return
          [&, order](std::size_t a, std::size_t b) { return precedes(lines[b], lines[a], order); };
    };
    Children shown(top + 1);
    std::vector<std::size_t> parents(top);
    std::priority_queue<std::size_t, std::vector<std::size_t>, decltype(by(Order::total))> frontier(
        by(Order::total));
    for (std::size_t next = top, left = choice_.limit.value_or(matching); left > 0; --left) {
      for (const std::size_t child : children[next]) {
        parents[child] = next;
        frontier.push(child);
      }
      if (frontier.empty()) break;
      next = frontier.top();
      frontier.pop();
      shown[parents[next]].push_back(next);
    }

    std::vector<CostLine> chosen;
    for (std::vector<std::size_t> pending{top}; !pending.empty();) {
      const std::size_t next = pending.back();
      pending.pop_back();
      if (next != top) chosen.push_back(std::move(lines[next]));
      std::ranges::sort(shown[next], by(choice_.order.value_or(Order::total)));
      pending.insert(pending.end(), shown[next].begin(), shown[next].end());
    }
    lines = std::move(chosen);
    return matching - lines.size();
  }

 private:
  /// By line; the last entry is for the top of the tree.
  using Children = std::vector<std::vector<std::size_t>>;

  Children matching_children(const std::vector<CostLine>& lines) const {
    const std::size_t top = lines.size();
    std::vector<std::size_t> parents(top);
    std::vector<bool> kept(top + 1);
    std::vector<std::size_t> path{top};
    for (std::size_t index = 0; index < top; ++index) {
      path.resize(lines[index].depth + 1);
      parents[index] = path.back();
      kept[index] = kept[path.back()] || matches(lines[index]);
      path.push_back(index);
    }
    Children children(top + 1);
    for (std::size_t index = top; index-- > 0;) {
      if (kept[index] || !children[index].empty()) children[parents[index]].push_back(index);
    }
    for (std::vector<std::size_t>& list : children) {
      std::ranges::sort(list, [&](std::size_t a, std::size_t b) {
        return precedes(lines[a], lines[b], Order::total);
      });
    }
    return children;
  }

  bool matches(const CostLine& line) const {
    return choice_.accepts(line.function.function) || choice_.accepts(file_name(line.function)) ||
           (line.site != kUnknownSite && choice_.accepts(site_text(run_.sites[line.site])));
  }

  static std::string file_name(const SourceLocation& location) {
    return Path(location.file).filename();
  }

  /// A total order that does not depend on how the lines were found.
  bool precedes(const CostLine& a, const CostLine& b, Order order) const {
    const double first = sort_value(a, order);
    const double second = sort_value(b, order);
    if (first != second) return first > second;
    if (const int sign = strcasecmp(a.function.function.c_str(), b.function.function.c_str())) {
      return sign < 0;
    }
    if (a.function != b.function) return a.function < b.function;
    return std::pair(a.site, a.self.has_value()) < std::pair(b.site, b.self.has_value());
  }

  const Run& run_;
  const LineChoice& choice_;
};

}  // namespace

std::optional<Order> LineChoice::parse_order(const std::string& text) {
  constexpr std::array<std::string_view, 5> kNames = {"self", "total", "calls", "max", "name"};
  if (text.empty()) return std::nullopt;
  const auto* found = std::ranges::find(kNames, text);
  if (found == kNames.end()) {
    throw UsageError("--sort takes self, total, calls, max or name, not '" + text + "'");
  }
  return static_cast<Order>(found - kNames.begin());
}

bool LineChoice::accepts(const std::string& name) const {
  return strcasestr(name.c_str(), filter.c_str()) != nullptr;
}

LinesLeftOut choose_lines(const Run& run, const LineChoice& choice, Costs& costs) {
  const Chooser chooser(run, choice);
  return {chooser.choose_flat(costs.functions), chooser.choose_flat(costs.sites),
          chooser.choose_tree(costs.tree)};
}

}  // namespace parallax
