#include "store/symbolizer.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/stat.h>

#include <filesystem>
#include <map>
#include <memory>

namespace parallax::store {
namespace {

constexpr Dwfl_Callbacks kCallbacks = {.find_elf = dwfl_build_id_find_elf,
                                       .find_debuginfo = dwfl_standard_find_debuginfo,
                                       .section_address = dwfl_offline_section_address};

std::string text_attribute(Dwarf_Die* die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
  return text == nullptr ? "" : text;
}

/// The innermost function, inlined or not, that holds `address`. libdw's own search does not look
/// inside Fortran's modules and contained procedures.
std::optional<Dwarf_Die> innermost_function(Dwarf_Die* scope, Dwarf_Addr address, int depth = 0) {
  constexpr int kMaxDepth = 200;
  Dwarf_Die child;
  if (depth > kMaxDepth || dwarf_child(scope, &child) != 0) return std::nullopt;
  do {
    const int tag = dwarf_tag(&child);
    const bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
    const bool holds = is_function && dwarf_haspc(&child, address) == 1;
    if (tag == DW_TAG_inlined_subroutine && !holds) continue;
    if (const std::optional<Dwarf_Die> inner = innermost_function(&child, address, depth + 1)) {
      return inner;
    }
    if (holds) return child;
  } while (dwarf_siblingof(&child, &child) == 0);
  return std::nullopt;
}

class Binary {
 public:
  explicit Binary(const std::string& path) : session_(dwfl_begin(&kCallbacks), dwfl_end) {
    module_ = dwfl_report_elf(session_.get(), "", path.c_str(), -1, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
  }

  bool is(const format::Module& recorded) const {
    struct stat status {};
    if (module_ == nullptr || ::stat(recorded.path.c_str(), &status) != 0) return false;
    const unsigned char* id = nullptr;
    GElf_Addr ignored = 0;
    dwfl_module_getelf(module_, &ignored);
    const int length = std::max(0, dwfl_module_build_id(module_, &id, &ignored));
    const format::Module present{
        recorded.path, std::string(id, id + length), static_cast<std::uint64_t>(status.st_size),
        static_cast<std::uint64_t>(status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec)};
    return present.identity() == recorded.identity();
  }

  /// clang writes no table of address ranges, which libdw's own look-up needs.
  void index_units() {
    for (Dwarf_Die* unit = nullptr;
         (unit = dwfl_module_nextcu(module_, unit, &bias_)) != nullptr;) {
      Dwarf_Addr base = 0;
      Dwarf_Addr begin = 0;
      Dwarf_Addr end = 0;
      for (ptrdiff_t next = 0; (next = dwarf_ranges(unit, next, &base, &begin, &end)) > 0;) {
        if (begin != 0) units_.emplace(begin, *unit);
      }
    }
  }

  format::SourceLocation locate(Dwarf_Addr address) {
    format::SourceLocation location{.function = symbol_at(address)};
    const Dwarf_Addr in_dwarf = address - bias_;
    const auto after = units_.upper_bound(in_dwarf);
    if (after == units_.begin()) return location;
    Dwarf_Die* unit = &std::prev(after)->second;
    if (dwarf_haspc(unit, in_dwarf) != 1) return location;

    if (std::optional<Dwarf_Die> function = innermost_function(unit, in_dwarf)) {
      const std::string linkage = text_attribute(&*function, DW_AT_linkage_name);
      const std::string plain = text_attribute(&*function, DW_AT_name);
      const bool qualified = linkage.starts_with("_Z") || linkage.starts_with("__");
      if (qualified || !plain.empty())
        location.function = readable_name(qualified ? linkage : plain);
    }
    Dwarf_Line* line = dwarf_getsrc_die(unit, in_dwarf);
    int number = 0;
    const char* file = line == nullptr ? nullptr : dwarf_linesrc(line, nullptr, nullptr);
    if (file != nullptr && dwarf_lineno(line, &number) == 0 && number > 0) {
      const std::filesystem::path folder = text_attribute(unit, DW_AT_comp_dir);
      location.file = (folder / file).lexically_normal();
      location.line = static_cast<std::uint32_t>(number);
    }
    return location;
  }

 private:
  std::string symbol_at(Dwarf_Addr address) {
    GElf_Off offset = 0;
    GElf_Sym symbol;
    const char* name =
        dwfl_module_addrinfo(module_, address, &offset, &symbol, nullptr, nullptr, nullptr);
    // In a stripped binary the nearest symbol is usually another function's.
    return name != nullptr && offset < symbol.st_size ? readable_name(name) : "";
  }

  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;
  Dwarf_Addr bias_ = 0;
  std::map<Dwarf_Addr, Dwarf_Die> units_;
};

}  // namespace

std::optional<std::vector<format::SourceLocation>> locate(
    const format::Module& module, const std::vector<std::uint64_t>& addresses) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(module.path, ignored)) return std::nullopt;
  Binary binary(module.path);
  if (!binary.is(module)) return std::nullopt;
  binary.index_units();
  std::vector<format::SourceLocation> locations;
  locations.reserve(addresses.size());
  // A return address belongs to the instruction after the call, which may be on the next line.
  for (const std::uint64_t address : addresses) locations.push_back(binary.locate(address - 1));
  return locations;
}

}  // namespace parallax::store
