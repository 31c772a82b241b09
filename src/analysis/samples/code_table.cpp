#include "analysis/samples/code_table.h"

namespace parallax {
namespace {

/// The standard library's template arguments fill lines, and the calling line says more.
std::string shortened(const std::string& function) {
  if (!function.starts_with("std::")) return function;
  std::string name;
  int depth = 0;
  for (std::size_t at = 0; at < function.size(); ++at) {
    const char letter = function[at];
    if (depth == 0 && name.ends_with("::operator")) {
      return name + function.substr(at, function.find(" <", at) - at);
    }
    depth += letter == '<' ? 1 : 0;
    if (depth == 0) name += letter;
    depth -= letter == '>' && depth > 0 ? 1 : 0;
  }
  return name;
}

}  // namespace

CodeTable::CodeTable(const Run& run) : code_(1), sites_(1) {
  for (const char* name : {"(in MPI)", "(in OpenMP's runtime)", "(unknown callers)"}) {
    add_function(name);
  }
  if (!has_samples(run)) return;
  std::map<std::string_view, store::CodeKind> kinds;
  for (const Site& site : std::span(run.sites).subspan(1)) {
    const auto [kind, is_new] = kinds.try_emplace(site.module);
    if (is_new) kind->second = store::kind_of_module(site.module);
    SiteCode& code = sites_.emplace_back(SiteCode{kind->second});
    code.starts_program = site.function.starts_with("__libc_start_main");
    if (!site.callee.empty()) code.callee = add_function(shortened(site.callee));
    const auto add = [&](SourceLocation location) {
      if (location.function.empty()) {
        const std::string module = Path(site.module).filename();
        location.function = module.empty() ? "(unknown)" : "[" + module + "]";
      }
      location.function = shortened(location.function);
      const bool of_program =
          code.kind == store::CodeKind::program && !store::is_system_source(location.file);
      const bool inlined = !code.frames.empty();
      code.frames.push_back({add_line(std::move(location), of_program, inlined), inlined});
    };
    std::for_each(site.inlined_into.rbegin(), site.inlined_into.rend(), add);
    add(site);
  }
}

CodeId CodeTable::add_function(const std::string& name) {
  const auto [known, is_new] = functions_.try_emplace(name, code_.size());
  if (is_new) code_.push_back({{name}, known->second, false, known->second});
  return known->second;
}

CodeId CodeTable::add_line(SourceLocation location, bool of_program, bool inlined) {
  const CodeId function = add_function(location.function);
  if (of_program && code_[function].location.file.empty()) {
    code_[function].location.file = location.file;
  }
  code_[function].of_program |= of_program;
  const bool helper = inlined && Path(location.file).extension().string().starts_with(".h");
  const CodeId plain = helper ? add_line(location, of_program, false) : kNoCode;
  const auto [known, is_new] = lines_.try_emplace({location, of_program, helper}, code_.size());
  if (is_new) {
    code_.push_back(
        {std::move(location), function, of_program, helper ? plain : known->second, helper});
  }
  return known->second;
}

bool has_samples(const Run& run) {
  return std::ranges::any_of(run.threads,
                             [](const Thread& thread) { return !thread.samples.empty(); });
}

}  // namespace parallax
