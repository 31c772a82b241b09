// The views of `parallax profile` that look at one function or file, and its folded stacks.
#pragma once

#include "analysis/call_graph.h"
#include "analysis/source_listing.h"
#include "present/terminal.h"

namespace parallax {

struct ProfileDetails {
  std::optional<Neighbours> neighbours;
  std::vector<SourceListing> sources;
};

std::string details_text(const Breakdown& breakdown, const ProfileDetails& details,
                         const Style& style);

/// "main;solve;exp 1500": each stack with its self time in microseconds, as flame graphs take it.
std::string folded_text(const Breakdown& breakdown);

}  // namespace parallax
