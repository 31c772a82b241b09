// What works on this machine, and how to mend what does not.
#pragma once

#include <string>
#include <vector>

namespace parallax::launch {

struct Check {
  enum class Result { fine, limited, broken };
  std::string topic;
  Result result = Result::fine;
  std::string finding;
  std::string remedy;  ///< empty if it is fine
};

std::vector<Check> check_machine();

}  // namespace parallax::launch
