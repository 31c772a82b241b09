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

/// libgfortran has a routine for each type and kind, such as "matmul_r8", and several for the
/// parts of an I/O statement.
std::string intrinsic_name(const std::string& routine) {
  if (routine.starts_with("st_") || routine.starts_with("transfer_")) return "Fortran I/O";
  if (routine.starts_with("arandom_")) return "random_number";
  const std::size_t last = routine.rfind('_');
  const bool has_kind = last != std::string::npos && routine.size() > last + 2 &&
                        routine.find_first_not_of("0123456789", last + 2) == std::string::npos;
  return has_kind ? routine.substr(0, last) : routine;
}

}  // namespace

bool is_outlined_symbol(std::string_view symbol) {
  return symbol.find("._omp_") != std::string_view::npos ||
         symbol.find(".omp_") != std::string_view::npos;
}

std::string readable_name(const std::string& symbol) {
  if (symbol.starts_with(".omp")) return kOutlinedName;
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
  if (name == "MAIN__") return "main program";
  if (constexpr std::string_view kPrefix = "_gfortran_"; name.starts_with(kPrefix)) {
    return intrinsic_name(name.substr(kPrefix.size()));
  }
  const bool is_fortran = name.ends_with('_') && !name.ends_with("__") && !name.starts_with('_') &&
                          std::ranges::none_of(name, [](char c) { return c >= 'A' && c <= 'Z'; });
  return is_fortran ? name.substr(0, name.size() - 1) : name;
}

}  // namespace parallax::store
