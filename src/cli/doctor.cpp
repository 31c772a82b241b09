#include "cli/commands.h"
#include "cli/output.h"
#include "present/checkup_output.h"

namespace parallax::cli {
namespace {

class DoctorCommand : public Command {
 public:
  const char* name() const override { return "doctor"; }
  const char* purpose() const override {
    return "Say what works on this machine, and what to mend";
  }

  void declare(Options& options) override {
    options.flag("--json", json_, "Print one JSON object");
  }

  int run() override {
    const std::vector<launch::Check> checks = launch::check_machine();
    print(json_ ? checkup_json(checks) : checkup_text(checks, Style(stdout)));
    return 0;
  }

 private:
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> doctor_command() {
  return std::make_unique<DoctorCommand>();
}

}  // namespace parallax::cli
