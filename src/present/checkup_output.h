#pragma once

#include "launch/checkup.h"
#include "present/terminal.h"

namespace parallax {

std::string checkup_text(const std::vector<launch::Check>& checks, const Style& style);
std::string checkup_json(const std::vector<launch::Check>& checks);

}  // namespace parallax
