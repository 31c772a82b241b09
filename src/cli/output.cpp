#include "cli/output.h"

#include <cstdio>
#include <cstring>

#include "store/words.h"

namespace parallax::cli {

void print(std::string_view result) {
  if (std::fwrite(result.data(), 1, result.size(), stdout) != result.size() ||
      std::fflush(stdout) != 0) {
    throw Error(std::string("cannot write the output: ") + std::strerror(errno));
  }
}

void say(std::string_view message) {
  std::fputs(("parallax: " + printable(message) + "\n").c_str(), stderr);
}

void warn(const std::vector<Warning>& warnings, bool serious_too) {
  for (const Warning& warning : warnings) {
    if (serious_too || !warning.serious) say("warning: " + warning.text);
  }
}

}  // namespace parallax::cli
