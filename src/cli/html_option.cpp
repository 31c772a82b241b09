#include "cli/html_option.h"

#include "cli/output.h"
#include "store/words.h"

namespace parallax::cli {

void HtmlOption::declare(Options& options, const char* help, const char* force_help) {
  options.text("--html", "FILE", path_, help);
  options.flag("--force", force_, force_help);
}

void HtmlOption::validate() const {
  if (!wanted()) return;
  check_output_file(path_, force_, "an earlier HTML file", [](const Path& file) {
    std::string start;
    File::open(file).read(0, 16, start);
    return !is_symlink(file) && (start.empty() || start.starts_with("<!doctype html>"));
  });
}

void HtmlOption::write(std::string_view page) const {
  replace_file(path_, page);
  say("wrote " + path_ + " (" + bytes_text(page.size()) + ")");
}

}  // namespace parallax::cli
