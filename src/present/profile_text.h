// The views of `parallax profile` for the terminal.
#pragma once

#include "analysis/line_choice.h"
#include "analysis/user_events.h"
#include "present/terminal.h"

namespace parallax {

enum class ProfileView { functions, sites, tree, lines };

struct ProfilePage {
  ProfileView view = ProfileView::functions;
  LinesLeftOut exact, sampled;
  bool filtered = false;  ///< then the time outside all regions is not shown
};

/// It holds the serious warnings; the caller prints the others.
std::string profile_text(const Breakdown& breakdown, const ProfilePage& page, const Style& style);

/// The title and the serious warnings.
std::string profile_head(const Breakdown& breakdown, const Style& style);
/// A time, or an amount of the breakdown's other metric.
std::string amount_text(const Breakdown& breakdown, double value);

std::string events_text(const std::vector<UserEvent>& events, const Style& style);

}  // namespace parallax
