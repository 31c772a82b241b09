#pragma once

#include "analysis/user_events.h"
#include "present/profile_details.h"

namespace parallax {

std::string profile_json(const Breakdown& breakdown, const std::vector<UserEvent>& events,
                         const ProfileDetails& details, bool with_tree);

}  // namespace parallax
