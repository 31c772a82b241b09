#include "present/profile_details.h"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "present/profile_text.h"
#include "store/words.h"

namespace parallax {
namespace {

std::string neighbours_text(const Breakdown& breakdown, const Neighbours& found,
                            const Style& style) {
  std::vector<std::vector<std::string>> rows;
  const auto add = [&](const std::string& name, double amount) {
    rows.push_back({percent_text(found.total > 0 ? amount / found.total : 0),
                    amount_text(breakdown, amount), fitted(name, 80)});
  };
  rows.push_back({"share", "total", style(Ink::bold, "Called from")});
  for (const auto& [function, total] : found.callers) add(function, total);
  if (found.callers.empty()) rows.push_back({"", "", "(the top of the stack)"});
  rows.emplace_back();
  rows.push_back({"share", "total", style(Ink::bold, "Calls")});
  add("(itself)", found.self);
  for (const auto& [function, total] : found.callees) add(function, total);
  return fmt::format("{}: {} in all\n\n{}", style(Ink::bold, printable(found.function)),
                     amount_text(breakdown, found.total), joined_lines(table_lines("rrl", rows)));
}

std::string without_tabs(const std::string& line) {
  std::string text;
  for (const char letter : line) {
    text.append(letter == '\t' ? 8 - text.size() % 8 : 1, letter == '\t' ? ' ' : letter);
  }
  return text;
}

std::string listing_text(const Breakdown& breakdown, const SourceListing& listing,
                         const Style& style) {
  constexpr double kHot = 0.05;
  std::string text = style(Ink::bold, printable(listing.file)) + "\n";
  if (listing.state != SourceListing::State::intact) {
    text += wrapped(listing.state == SourceListing::State::missing
                        ? "This file cannot be read here, so only the line numbers are shown."
                        : "This file has changed since the program was built, so only the line "
                          "numbers of that time are shown.",
                    style(Ink::red, "! ")) +
            "\n";
  }
  std::vector<std::vector<std::string>> rows{{"share", "self", "total", "line", ""}};
  std::uint32_t next = listing.lines.front().number;
  for (const SourceListing::Line& line : listing.lines) {
    if (line.number != next && line.text) rows.push_back({"", "", "", "...", ""});
    next = line.number + 1;
    const double share = line.self / breakdown.sampled->whole;
    rows.push_back({line.self > 0 ? percent_text(share) : "",
                    line.self > 0 ? amount_text(breakdown, line.self) : "",
                    line.total > 0 ? amount_text(breakdown, line.total) : "",
                    std::to_string(line.number),
                    style(share >= kHot ? Ink::red : Ink::plain,
                          fitted(without_tabs(line.text.value_or("")), 200))});
  }
  return text + joined_lines(table_lines("rrrrl", rows));
}

}  // namespace

std::string details_text(const Breakdown& breakdown, const ProfileDetails& details,
                         const Style& style) {
  std::string text = profile_head(breakdown, style);
  if (details.neighbours) text += "\n" + neighbours_text(breakdown, *details.neighbours, style);
  for (const SourceListing& listing : details.sources) {
    text += "\n" + listing_text(breakdown, listing, style);
  }
  return text;
}

std::string folded_text(const Breakdown& breakdown) {
  std::map<std::string, double> stacks;
  std::vector<std::string> path;
  for (const CostLine& line : (breakdown.has_stacks ? *breakdown.sampled : breakdown.exact).tree) {
    std::string name = printable(line.function.function);
    std::ranges::replace(name, ';', ':');
    path.resize(line.depth);
    path.push_back(path.empty() ? name : path.back() + ";" + name);
    if (line.self) stacks[path.back()] += line.self->sum;
  }
  if (!breakdown.has_stacks && breakdown.outside) {
    stacks["(outside any measured region)"] += breakdown.outside->sum;
  }
  std::string text;
  for (const auto& [stack, self] : stacks) {
    const double amount = std::round(breakdown.metric.empty() ? self / 1000 : self);
    if (amount > 0) text += fmt::format("{} {:.0f}\n", stack, amount);
  }
  return text;
}

}  // namespace parallax
