#include "present/checkup_output.h"

#include "present/json.h"
#include "store/words.h"

namespace parallax {
namespace {

constexpr std::array kResults = {"ok", "limited", "broken"};

}  // namespace

std::string checkup_text(const std::vector<launch::Check>& checks, const Style& style) {
  constexpr std::array kInks = {Ink::green, Ink::yellow, Ink::red};
  std::vector<std::vector<std::string>> rows;
  for (const launch::Check& check : checks) {
    const auto result = static_cast<std::size_t>(check.result);
    rows.push_back({check.topic, style(kInks[result], kResults[result]), printable(check.finding)});
    if (!check.remedy.empty()) rows.push_back({"", "", check.remedy});
  }
  return joined_lines(table_lines("lll", rows));
}

std::string checkup_json(const std::vector<launch::Check>& checks) {
  Json list = Json::array();
  for (const launch::Check& check : checks) {
    list.push_back({{"topic", check.topic},
                    {"result", kResults[static_cast<std::size_t>(check.result)]},
                    {"finding", check.finding},
                    {"remedy", or_null(check.remedy)}});
  }
  return json_text({{"checks", list}});
}

}  // namespace parallax
