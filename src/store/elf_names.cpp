#include "store/elf_names.h"

#include <cstring>

#include "store/symbolizer.h"

namespace parallax::store {

ElfNames::ElfNames(Dwfl_Module* module) {
  for (int index = 1, count = dwfl_module_getsymtab(module); index < count; ++index) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    const char* name =
        dwfl_module_getsym_info(module, index, &symbol, &address, nullptr, nullptr, nullptr);
    if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size != 0) {
      functions_.push_back({address, address + symbol.st_size, name});
    }
  }
  // Of a function's several names the shortest is the public one. It comes last, and so is found.
  std::ranges::sort(functions_, {}, [](const Function& function) {
    return std::tuple(function.begin, ~function.name.size(), function.name);
  });

  GElf_Addr bias = 0;
  Elf* elf = dwfl_module_getelf(module, &bias);
  GElf_Ehdr file;
  if (gelf_getehdr(elf, &file) == nullptr || file.e_machine != EM_X86_64) return;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) continue;
    if (header.sh_type == SHT_RELA) read_imports(elf, section, header);
    if (header.sh_type != SHT_PROGBITS || (header.sh_flags & SHF_EXECINSTR) == 0) continue;
    if (const Elf_Data* data = elf_rawdata(section, nullptr)) {
      code_[header.sh_addr] = {static_cast<const char*>(data->d_buf), data->d_size};
    }
  }
}

void ElfNames::read_imports(Elf* elf, Elf_Scn* section, const GElf_Shdr& header) {
  Elf_Scn* table = elf_getscn(elf, header.sh_link);
  GElf_Shdr table_header;
  if (gelf_getshdr(table, &table_header) == nullptr) return;
  Elf_Data* symbols = elf_getdata(table, nullptr);
  Elf_Data* relocations = elf_getdata(section, nullptr);
  GElf_Rela relocation;
  for (int index = 0; gelf_getrela(relocations, index, &relocation) != nullptr; ++index) {
    const auto type = GELF_R_TYPE(relocation.r_info);
    GElf_Sym symbol;
    if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
        gelf_getsym(symbols, static_cast<int>(GELF_R_SYM(relocation.r_info)), &symbol) != nullptr &&
        GELF_ST_TYPE(symbol.st_info) != STT_OBJECT) {
      imports_[relocation.r_offset] = elf_strptr(elf, table_header.sh_link, symbol.st_name);
    }
  }
}

std::string ElfNames::function_at(Dwarf_Addr address) const {
  const auto after = std::ranges::upper_bound(functions_, address, {}, &Function::begin);
  if (after == functions_.begin() || address >= std::prev(after)->end) return "";
  return readable_name(std::string(std::prev(after)->name));
}

std::string_view ElfNames::code_at(Dwarf_Addr address) const {
  const auto after = code_.upper_bound(address);
  if (after == code_.begin()) return {};
  const auto [begin, bytes] = *std::prev(after);
  return bytes.substr(std::min<std::size_t>(address - begin, bytes.size()));
}

std::string ElfNames::import_called_before(Dwarf_Addr return_address) const {
  // The address that an instruction names relative to its own end, or 0 if it is another one.
  const auto operand = [this](Dwarf_Addr address, std::string_view opcode) -> Dwarf_Addr {
    const std::string_view code = code_at(address);
    std::int32_t distance = 0;
    if (!code.starts_with(opcode) || code.size() < opcode.size() + sizeof distance) return 0;
    std::memcpy(&distance, &code[opcode.size()], sizeof distance);
    return address + opcode.size() + sizeof distance + distance;
  };
  Dwarf_Addr slot = operand(return_address - 6, "\xff\x15");  // call *slot(%rip)
  if (const Dwarf_Addr stub = operand(return_address - 5, "\xe8")) {
    // jmp *slot(%rip), perhaps after endbr64 and bnd
    for (const char* jump :
         {"\xff\x25", "\xf3\x0f\x1e\xfa\xff\x25", "\xf3\x0f\x1e\xfa\xf2\xff\x25"})
      slot = std::max(slot, operand(stub, jump));
  }
  const auto import = imports_.find(slot);
  return import == imports_.end() || import->second == nullptr ? "" : readable_name(import->second);
}

}  // namespace parallax::store
