// What the name of a column or of a metric says about its values.
#pragma once

#include <optional>
#include <string>

namespace parallax::model {

/// The seconds in a column's unit, if its heading names a time: "seconds", "Wall time (ms)".
std::optional<double> unit_of_heading(std::string heading);

bool is_time_metric(const std::string& name);
/// "visits", "bytes_sent". A name that is neither may still be that of a time.
bool is_counted_metric(const std::string& name);

}  // namespace parallax::model
