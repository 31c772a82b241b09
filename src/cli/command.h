// What a command declares about itself. It keeps CLI11, which is slow to compile, in one file.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace parallax::cli {

/// A name without dashes is a required positional argument. Targets must outlive parsing.
class Options {
 public:
  explicit Options(CLI::App& app) : app_(app) {}

  void flag(const char* names, bool& target, const char* help);
  void text(const char* names, const char* label, std::string& target, const char* help);
  void texts(const char* names, const char* label, std::vector<std::string>& target,
             const char* help);
  /// Positional, and none need be given.
  void words(const char* name, std::vector<std::string>& target, const char* help);
  void required_text(const char* names, const char* label, std::string& target, const char* help);
  /// A whole number from 1.
  void count(const char* names, std::optional<std::uint32_t>& target, const char* help);
  /// Bytes, with a unit such as MB or GiB. All units are powers of 1024.
  void size(const char* names, std::uint64_t& target, const char* help);
  /// Seconds, or a number with the unit ns, us, ms, s, min or h.
  void time(const char* names, std::optional<double>& seconds, const char* help);
  /// Everything from the first argument that is not an option, or from "--".
  void command_line(std::vector<std::string>& target, const char* help);

 private:
  CLI::App& app_;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual const char* name() const = 0;
  virtual const char* purpose() const = 0;
  virtual void declare(Options& options) = 0;
  /// Returns the exit status, or throws an Error.
  virtual int run() = 0;
};

/// Parses the arguments and runs the command that they name. Returns the exit status, or
/// throws what the command throws.
int dispatch(const std::vector<std::unique_ptr<Command>>& commands, int argc, char** argv);

}  // namespace parallax::cli
