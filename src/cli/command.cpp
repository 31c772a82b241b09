#include "cli/command.h"

#include <CLI/CLI.hpp>

#include "cli/output.h"
#include "cli/usage.h"
#include "store/parallel.h"

namespace parallax::cli {
namespace {

Usage usage_of(const CLI::App& app) {
  Usage usage{app.get_name(), app.get_description()};
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_group().empty()) continue;
    Usage::Argument argument{.help = option->get_description(),
                             .required = option->get_required(),
                             .repeats = option->get_items_expected_max() > 1};
    for (const std::string& name : option->get_snames()) argument.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) argument.names.push_back("--" + name);
    if (argument.names.empty()) {
      argument.label = option->get_name();
      usage.operands.push_back(argument);
    } else {
      if (option->get_items_expected_max() > 0) argument.label = option->get_type_name();
      usage.options.push_back(argument);
    }
  }
  for (const CLI::App* command : app.get_subcommands({}))
    usage.commands.push_back(usage_of(*command));
  return usage;
}

}  // namespace

void Options::flag(const char* names, bool& target, const char* help) {
  app_.add_flag(names, target, help);
}

void Options::text(const char* names, const char* label, std::string& target, const char* help) {
  app_.add_option(names, target, help)->type_name(label)->required(names[0] != '-');
}

void Options::texts(const char* names, const char* label, std::vector<std::string>& target,
                    const char* help) {
  const bool positional = names[0] != '-';
  app_.add_option(names, target, help)
      ->type_name(label)
      ->required(positional)
      ->allow_extra_args(positional);
}

void Options::words(const char* name, std::vector<std::string>& target, const char* help) {
  app_.add_option(name, target, help)->type_name("");
}

void Options::required_text(const char* names, const char* label, std::string& target,
                            const char* help) {
  app_.add_option(names, target, help)->type_name(label)->required();
}

void Options::count(const char* names, std::optional<std::uint32_t>& target, const char* help) {
  app_.add_option_function<std::uint32_t>(
          names, [&target](std::uint32_t value) { target = value; }, help)
      ->check(CLI::Range(1, 1 << 30).description(""))
      ->type_name("N");
}

void Options::size(const char* names, std::uint64_t& target, const char* help) {
  app_.add_option(names, target, help)
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE");
}

void Options::time(const char* names, std::optional<double>& seconds, const char* help) {
  const std::map<std::string, double> nanos{{"ns", 1},  {"us", 1e3},   {"ms", 1e6},
                                            {"s", 1e9}, {"min", 6e10}, {"h", 36e11}};
  const auto parse = [&seconds, nanos, names](const std::string& text) {
    char* rest = nullptr;
    const double number = std::strtod(text.c_str(), &rest);
    const auto unit = nanos.find(*rest == '\0' ? "s" : CLI::detail::trim_copy(rest));
    if (rest == text.c_str() || unit == nanos.end() || !(number >= 0) ||
        number * unit->second > 1e18) {
      throw CLI::ValidationError(names, "'" + text + "' is not a time such as 90, 2.5ms or 10min");
    }
    seconds = number * unit->second / 1e9;
  };
  app_.add_option_function<std::string>(names, parse, help)->type_name("TIME");
}

void Options::command_line(std::vector<std::string>& target, const char* help) {
  app_.add_option("COMMAND", target, help)->type_name("")->required();
  app_.positionals_at_end();
}

int dispatch(const std::vector<std::unique_ptr<Command>>& commands, int argc, char** argv) {
  CLI::App app("Parallax tells you why your parallel program does not scale.", "parallax");
  app.set_version_flag("--version", "parallax " PARALLAX_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Start with: parallax record -- mpirun -n 4 ./app");
  std::string share_folder;
  app.add_option("--write-manual", share_folder)->group("");  // hidden: the build uses it
  std::optional<std::uint32_t> jobs;
  for (const std::unique_ptr<Command>& command : commands) {
    Options options(*app.add_subcommand(command->name(), command->purpose())->footer(""));
    command->declare(options);
    options.count("-j,--jobs", jobs, "Use at most N threads (default: one for each core, up to 8)");
  }
  try {
    app.parse(argc, argv);
    if (!share_folder.empty()) {
      write_man_pages(usage_of(app), share_folder);
      write_completions(usage_of(app), share_folder);
      return 0;
    }
    constexpr std::uint32_t kPoliteJobs = 8;  // login nodes are shared
    limit_workers(jobs.value_or(kPoliteJobs));
    for (const std::unique_ptr<Command>& command : commands) {
      if (app.got_subcommand(command->name())) return command->run();
    }
    std::cerr << app.help();
    return kWrongUsage;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongUsage;
  }
}

}  // namespace parallax::cli
