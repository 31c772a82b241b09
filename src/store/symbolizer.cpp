#include "store/symbolizer.h"

#include <sys/stat.h>

#include <filesystem>
#include <memory>

#include "store/dwarf_unit.h"
#include "store/elf_names.h"
#include "store/libraries.h"

namespace parallax::store {
namespace {

constexpr Dwfl_Callbacks kWithDebugFiles = {.find_elf = dwfl_build_id_find_elf,
                                            .find_debuginfo = dwfl_standard_find_debuginfo,
                                            .section_address = dwfl_offline_section_address};
constexpr Dwfl_Callbacks kWithoutDebugFiles = {.find_elf = dwfl_build_id_find_elf,
                                               .find_debuginfo = [](auto...) { return -1; },
                                               .section_address = dwfl_offline_section_address};

class Binary {
 public:
  Binary(const std::string& path, const Dwfl_Callbacks& callbacks)
      : session_(dwfl_begin(&callbacks), dwfl_end) {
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

  void add_names(std::vector<Symbol>& symbols) const {
    const ElfNames names(module_);
    for (Symbol& symbol : symbols) {
      symbol.location.function = names.function_at(symbol.address - 1);
      symbol.callee = names.import_called_before(symbol.address);
    }
  }

  /// Goes through the units itself: clang writes no table of addresses, which libdw's search needs.
  void add_lines(std::vector<Symbol>& symbols) const {
    Dwarf_Addr bias = 0;
    std::vector<WantedAddress> wanted;
    for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module_, unit, &bias)) != nullptr;) {
      Dwarf_Addr base = 0;
      Dwarf_Addr begin = 0;
      Dwarf_Addr end = 0;
      wanted.clear();
      for (ptrdiff_t next = 0; (next = dwarf_ranges(unit, next, &base, &begin, &end)) > 0;) {
        // A return address belongs to the instruction after the call, perhaps on the next line.
        for (auto at = std::ranges::upper_bound(symbols, begin + bias, {}, &Symbol::address);
             begin != 0 && at != symbols.end() && at->address <= end + bias; ++at) {
          // Every unit that uses a C++ template claims the one copy that the linker kept.
          if (at->location.line == 0) wanted.push_back({at->address - 1 - bias, &*at});
        }
      }
      std::ranges::sort(wanted, {}, &WantedAddress::address);
      if (!wanted.empty()) describe_in_unit(*unit, wanted);
    }
  }

 private:
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;
};

}  // namespace

std::optional<std::vector<Symbol>> locate(const format::Module& module,
                                          const std::vector<std::uint64_t>& addresses) {
  std::vector<Symbol> symbols;
  symbols.reserve(addresses.size());
  for (const std::uint64_t address : addresses) symbols.push_back({address});
  // The lines of other code are never shown, and its debug files are slow to unpack or download.
  const bool needs_lines = kind_of_module(module.path) == CodeKind::program;
  std::error_code ignored;
  if (std::filesystem::is_regular_file(module.path, ignored)) {
    const Binary binary(module.path, needs_lines ? kWithDebugFiles : kWithoutDebugFiles);
    if (binary.is(module)) {
      binary.add_names(symbols);
      if (needs_lines) binary.add_lines(symbols);
      return symbols;
    }
  }
  // The kernel's vDSO has no file, and a compute node's libc may not be this host's.
  return needs_lines ? std::nullopt : std::optional(symbols);
}

}  // namespace parallax::store
