#include "cli/commands.h"
#include "cli/output.h"

int main(int argc, char** argv) try {
  using namespace parallax::cli;
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(record_command());
  commands.push_back(report_command());
  commands.push_back(profile_command());
  commands.push_back(compare_command());
  commands.push_back(sweep_command());
  commands.push_back(check_command());
  commands.push_back(view_command());
  commands.push_back(table_command());
  commands.push_back(export_command());
  commands.push_back(probe_command());
  commands.push_back(predict_command());
  commands.push_back(model_command());
  commands.push_back(seal_command());
  commands.push_back(doctor_command());
  return dispatch(commands, argc, argv);
} catch (const std::exception& error) {
  return parallax::cli::fail_with(error);
}
