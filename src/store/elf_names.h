// What a binary tells of its addresses without debugging information.
#pragma once

#include <elfutils/libdwfl.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace parallax::store {

class ElfNames {
 public:
  /// `module` must outlive it.
  explicit ElfNames(Dwfl_Module* module);

  /// Empty unless a symbol spans `address`: in a stripped binary the nearest is another function's.
  std::string function_at(Dwarf_Addr address) const;

  /// The function of another module that the call before `return_address` asks for, if any.
  /// Libraries pass memcpy, exp or matmul on to a variant without a name, so only the call tells.
  /// Known on x86-64 alone.
  std::string import_called_before(Dwarf_Addr return_address) const;

 private:
  struct Function {
    Dwarf_Addr begin = 0;
    Dwarf_Addr end = 0;
    std::string_view name;
  };

  void read_imports(Elf* elf, Elf_Scn* section, const GElf_Shdr& header);
  /// From `address` to the end of its section.
  std::string_view code_at(Dwarf_Addr address) const;

  std::vector<Function> functions_;              ///< by address
  std::map<Dwarf_Addr, std::string_view> code_;  ///< sections, by address
  std::map<Dwarf_Addr, const char*> imports_;    ///< by the slot that gets their address
};

}  // namespace parallax::store
