// --html, which report and compare share.
#pragma once

#include "cli/command.h"

namespace parallax::cli {

class HtmlOption {
 public:
  void declare(Options& options);
  bool wanted() const { return !path_.empty(); }
  /// Refuses a mistake before the slow part.
  void validate() const;
  void write(std::string_view page) const;

 private:
  std::string path_;
  bool force_ = false;
};

}  // namespace parallax::cli
