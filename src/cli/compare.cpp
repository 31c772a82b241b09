#include "cli/commands.h"
#include "cli/compare_options.h"

namespace parallax::cli {
namespace {

class CompareCommand : public Command {
 public:
  const char* name() const override { return "compare"; }
  const char* purpose() const override {
    return "Say why a program does not scale, or what a change did";
  }

  void declare(Options& options) override {
    options.texts("RUN", "", names_, "Runs, folders of repeated runs, or a sweep's folder");
    compare_options_.declare(options);
  }

  int run() override {
    compare_options_.validate();
    compare_options_.print_comparison(names_);
    return 0;
  }

 private:
  std::vector<std::string> names_;
  CompareOptions compare_options_;
};

}  // namespace

std::unique_ptr<Command> compare_command() {
  return std::make_unique<CompareCommand>();
}

}  // namespace parallax::cli
