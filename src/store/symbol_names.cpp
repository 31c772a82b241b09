#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "store/symbolizer.h"

namespace parallax::store {
namespace {

void erase_all(std::string& text, std::string_view unwanted) {
  for (std::size_t at = 0; (at = text.find(unwanted, at)) != std::string::npos;) {
    text.erase(at, unwanted.size());
  }
}

/// "void a::f<int>(int) const" becomes "a::f<int>".
std::string without_signature(std::string name) {
  erase_all(name, "(anonymous namespace)::");
  erase_all(name, "[abi:cxx11]");
  int depth = 0;
  for (std::size_t at = name.rfind(')') + 1; at-- > 0;) {
    depth += name[at] == ')' ? 1 : name[at] == '(' ? -1 : 0;
    if (depth != 0) continue;
    name.resize(at);
    break;
  }
  std::size_t start = 0;
  depth = 0;
  for (std::size_t at = 0, end = std::min(name.size(), name.find("operator")); at < end; ++at) {
    if (name[at] == '<' || name[at] == '(' || name[at] == '{') ++depth;
    if (name[at] == '>' || name[at] == ')' || name[at] == '}') --depth;
    if (name[at] == ' ' && depth == 0) start = at + 1;
  }
  return name.substr(start);
}

}  // namespace

std::string readable_name(const std::string& symbol) {
  // Compilers name their copies of a function "f.constprop.0" or "f._omp_fn.1".
  const std::string name = symbol.substr(0, symbol.find_first_of(".@", 1));
  if (name.starts_with("_Z")) {
    const std::unique_ptr<char, void (*)(void*)> demangled(
        abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
    return demangled ? without_signature(demangled.get()) : name;
  }
  if (const std::size_t at = name.find("_MOD_");
      name.starts_with("__") && at > 2 && at < name.size()) {
    return name.substr(2, at - 2) + "::" + name.substr(at + 5);
  }
  return name == "MAIN__" ? "main program" : name;
}

}  // namespace parallax::store
