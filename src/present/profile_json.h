#pragma once

#include "analysis/breakdown.h"
#include "analysis/user_events.h"

namespace parallax {

std::string profile_json(const Breakdown& breakdown, const std::vector<UserEvent>& events,
                         bool with_tree);

}  // namespace parallax
