// The result of `parallax check`.
#pragma once

#include "analysis/compare/check.h"
#include "present/terminal.h"

namespace parallax {

std::string check_text(const compare::Check& check, const Style& style);
std::string check_markdown(const compare::Check& check);
std::string check_json(const compare::Check& check);

}  // namespace parallax
