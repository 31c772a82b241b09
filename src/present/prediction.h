// A prediction for the terminal, and as JSON.
#pragma once

#include "analysis/prediction.h"
#include "present/terminal.h"

namespace parallax {

std::string prediction_text(const Prediction& prediction, const Style& style);
std::string prediction_json(const Prediction& prediction);

}  // namespace parallax
