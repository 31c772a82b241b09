#include "cli/output.h"

#include <atomic>
#include <cstdio>
#include <cstring>
#include <thread>

#include "format/settings.h"
#include "store/words.h"

namespace parallax::cli {
namespace {

std::atomic<bool> has_just_printed = false;

}  // namespace

void print(std::string_view result) {
  if (std::fwrite(result.data(), 1, result.size(), stdout) != result.size() ||
      std::fflush(stdout) != 0) {
    throw Error(std::string("cannot write the output: ") + std::strerror(errno));
  }
  has_just_printed = true;
}

void check_output_file(const Path& path, bool force, std::string_view kind,
                       bool (*is_earlier)(const Path&)) {
  const std::string name = path;
  if (!is_directory(absolute(path).parent_path()))
    throw Error("cannot write " + name + ": there is no such folder");
  if (!exists(symlink_status(path))) return;
  if (!is_regular_file(path) || !is_earlier(path))
    throw Error(name + " exists, and is not " + std::string(kind) + ". Choose another name");
  if (!force) throw Error(name + " exists. Use --force to replace it");
}

void say(std::string_view message) {
  // Open MPI 5 moves a half-forwarded line to standard error if a message overtakes it.
  if (has_just_printed.exchange(false) && format::launch_rank())
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  std::fputs(("parallax: " + printable(message) + "\n").c_str(), stderr);
}

void warn(const std::vector<Warning>& warnings, bool serious_too) {
  for (const Warning& warning : warnings) {
    if (serious_too || !warning.serious) say("warning: " + warning.text);
  }
}

int fail_with(const std::exception& error) {
  say(error.what());
  return dynamic_cast<const UsageError*>(&error) != nullptr ? kWrongUsage : kFailed;
}

int reported(const std::function<void()>& work) try {
  work();
  return 0;
} catch (const std::exception& error) {
  return fail_with(error);
}

}  // namespace parallax::cli
