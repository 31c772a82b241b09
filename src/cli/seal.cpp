#include "store/seal.h"

#include "cli/commands.h"
#include "cli/output.h"
#include "store/words.h"

namespace parallax::cli {
namespace {

class SealCommand : public Command {
 public:
  const char* name() const override { return "seal"; }
  const char* purpose() const override {
    return "Embed the symbols in a run whose `record` was killed, before moving it";
  }

  void declare(Options& options) override { options.text("RUN", "", path_, "The run's folder"); }

  int run() override {
    const store::SealResult result = store::seal(path_);
    print("Embedded " + count_text(result.sites, "call site") + ", " +
          count_text(result.sites_with_lines) + " of them with a source line.\n");
    for (const std::string& path : result.unavailable) {
      say(path + " is missing or was rebuilt. Put back the recorded binary and seal again.");
    }
    return result.unavailable.empty() ? 0 : kFailed;
  }

 private:
  std::string path_;
};

}  // namespace

std::unique_ptr<Command> seal_command() {
  return std::make_unique<SealCommand>();
}

}  // namespace parallax::cli
