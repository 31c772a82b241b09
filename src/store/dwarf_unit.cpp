#include "store/dwarf_unit.h"

#include <dwarf.h>

#include <filesystem>
#include <map>

namespace parallax::store {
namespace {

std::string text_attribute(Dwarf_Die* die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
  return text == nullptr ? "" : text;
}

std::optional<Dwarf_Word> number_attribute(Dwarf_Die* die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) != 0) return {};
  return number;
}

class UnitWalk {
 public:
  UnitWalk(Dwarf_Die unit, std::span<const WantedAddress> wanted)
      : unit_(unit),
        wanted_(wanted),
        innermost_(wanted.size(), kNone),
        folder_(text_attribute(&unit_, DW_AT_comp_dir)) {
    std::size_t count = 0;
    if (dwarf_getsrcfiles(&unit_, &files_, &count) != 0) files_ = nullptr;
    walk(&unit_, kNone, kNone, 0);
  }

  void describe() {
    for (std::size_t index = 0; index < wanted_.size(); ++index) {
      Symbol& symbol = *wanted_[index].symbol;
      const Dwarf_Addr address = wanted_[index].address;
      // A function's first address stands for the function, and not for its first statement.
      const std::size_t entered = function_starting_at(address, innermost_[index]);
      Dwarf_Line* line =
          entered != kNone ? first_line_at(address) : dwarf_getsrc_die(&unit_, address);
      if (int number = 0; line != nullptr && dwarf_lineno(line, &number) == 0) {
        set_line(symbol.location, dwarf_linesrc(line, nullptr, nullptr), number);
      }
      symbol.inlined_into.clear();
      std::size_t scope = entered != kNone ? entered : innermost_[index];
      if (scope == kNone) continue;
      if (!name_of(scope).empty()) symbol.location.function = name_of(scope);
      for (; scopes_[scope].inlined && scopes_[scope].outer != kNone;
           scope = scopes_[scope].outer) {
        // clang wraps the body of a parallel region in a second function.
        if (is_outlined(scope) && is_outlined(scopes_[scope].outer)) continue;
        format::SourceLocation& call = symbol.inlined_into.emplace_back();
        call.function = name_of(scopes_[scope].outer);
        Dwarf_Die* die = &scopes_[scope].die;
        set_line(call, file_in(die, DW_AT_call_file),
                 number_attribute(die, DW_AT_call_line).value_or(0));
      }
      // gfortran wraps the main program in a function that it puts on the program's last line.
      format::SourceLocation& outermost =
          symbol.inlined_into.empty() ? symbol.location : symbol.inlined_into.back();
      if (outermost.function == "main" && is_fortran() && !is_main_program(scope))
        outermost = {"main"};
    }
  }

 private:
  static constexpr std::size_t kNone = ~std::size_t{0};
  /// A function, or an inlined call of one.
  struct Scope {
    Dwarf_Die die;
    std::size_t outer = kNone;
    bool inlined = false;
    std::optional<std::string> name;
  };

  /// libdw's own search does not look inside Fortran's modules and contained procedures.
  void walk(Dwarf_Die* parent, std::size_t outer, std::size_t owner, int depth) {
    constexpr int kMaxDepth = 200;
    Dwarf_Die die;
    if (depth > kMaxDepth || dwarf_child(parent, &die) != 0) return;
    do {
      const int tag = dwarf_tag(&die);
      const bool inlined = tag == DW_TAG_inlined_subroutine;
      if (tag == DW_TAG_subprogram && owner != kNone)
        members_.emplace_back(dwarf_dieoffset(&die), owner);
      if (tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type) {
        owners_.push_back({die, owner});
        walk(&die, outer, owners_.size() - 1, depth + 1);
      } else if (!inlined && tag != DW_TAG_subprogram) {
        walk(&die, outer, kNone, depth + 1);
      } else if (dwarf_hasattr(&die, DW_AT_declaration) == 0 &&
                 (claim(&die, scopes_.size()) || !inlined)) {
        scopes_.push_back({die, outer, inlined});
        walk(&die, scopes_.size() - 1, kNone, depth + 1);
      }
    } while (dwarf_siblingof(&die, &die) == 0);
  }

  /// Gives `scope` the wanted addresses that `die` holds. Returns whether there are any.
  bool claim(Dwarf_Die* die, std::size_t scope) {
    bool any = false;
    Dwarf_Addr base = 0;
    Dwarf_Addr begin = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &begin, &end)) > 0;) {
      // The linker moves functions that it has discarded to address 0.
      if (begin == 0) continue;
      for (auto at = std::ranges::lower_bound(wanted_, begin, {}, &WantedAddress::address);
           at != wanted_.end() && at->address < end; ++at) {
        innermost_[at - wanted_.begin()] = scope;
        any = true;
      }
    }
    return any;
  }

  std::size_t function_starting_at(Dwarf_Addr address, std::size_t scope) {
    while (scope != kNone && scopes_[scope].inlined) scope = scopes_[scope].outer;
    Dwarf_Addr base = 0;
    Dwarf_Addr begin = 0;
    Dwarf_Addr end = 0;
    const bool starts = scope != kNone &&
                        dwarf_ranges(&scopes_[scope].die, 0, &base, &begin, &end) > 0 &&
                        begin == address;
    return starts ? scope : kNone;
  }

  /// Several rows can share an address, and libdw's own look-up gives the last.
  Dwarf_Line* first_line_at(Dwarf_Addr address) {
    Dwarf_Line* last = dwarf_getsrc_die(&unit_, address);
    Dwarf_Lines* lines = nullptr;
    std::size_t count = 0;
    if (last == nullptr || dwarf_getsrclines(&unit_, &lines, &count) != 0) return last;
    std::size_t low = 0;
    for (std::size_t high = count; low < high;) {
      const std::size_t middle = (low + high) / 2;
      Dwarf_Addr at = 0;
      dwarf_lineaddr(dwarf_onesrcline(lines, middle), &at);
      at < address ? low = middle + 1 : high = middle;
    }
    // The previous function's rows may reach up to this address, and then end there.
    Dwarf_Line* first = nullptr;
    for (; low < count; ++low) {
      Dwarf_Line* line = dwarf_onesrcline(lines, low);
      bool ends = false;
      dwarf_lineendsequence(line, &ends);
      if (!ends && first == nullptr) first = line;
      if (line == last) return first != nullptr ? first : last;
    }
    return last;
  }

  bool is_fortran() { return text_attribute(&unit_, DW_AT_producer).starts_with("GNU Fortran"); }
  bool is_main_program(std::size_t scope) {
    return is_outlined(scope) ||
           dwarf_hasattr_integrate(&scopes_[scope].die, DW_AT_main_subprogram) != 0;
  }

  bool is_outlined(std::size_t scope) {
    return is_outlined_symbol(text_attribute(&scopes_[scope].die, DW_AT_name));
  }

  const std::string& name_of(std::size_t scope) {
    std::optional<std::string>& name = scopes_[scope].name;
    if (name) return *name;
    if (const std::size_t home = is_outlined(scope) ? home_of(scope) : kNone; home != kNone) {
      return name.emplace(name_of(home));
    }
    const std::string linkage = text_attribute(&scopes_[scope].die, DW_AT_linkage_name);
    const std::string plain = text_attribute(&scopes_[scope].die, DW_AT_name);
    if (linkage.starts_with("_Z") || linkage.find("_MOD_") != std::string::npos) {
      return name.emplace(readable_name(linkage));
    }
    if (is_outlined(scope) || plain == "MAIN__") return name.emplace(readable_name(plain));
    const std::string full = plain.empty() ? "" : qualifier_of(scopes_[scope].die) + plain;
    return name.emplace(full == "operator()" ? "{lambda}" : full);
  }

  /// "space::Class::". gcc gives no mangled name to a function that only this unit can call.
  std::string qualifier_of(Dwarf_Die function) {
    for (const unsigned link : {DW_AT_abstract_origin, DW_AT_specification}) {
      Dwarf_Attribute attribute;
      if (dwarf_attr(&function, link, &attribute) != nullptr)
        dwarf_formref_die(&attribute, &function);
    }
    const Dwarf_Off offset = dwarf_dieoffset(&function);
    const auto member = std::ranges::lower_bound(members_, std::pair(offset, std::size_t{0}));
    std::string qualifier;
    if (member == members_.end() || member->first != offset) return qualifier;
    for (std::size_t owner = member->second; owner != kNone; owner = owners_[owner].outer) {
      const std::string name = text_attribute(&owners_[owner].die, DW_AT_name);
      if (!name.empty()) qualifier.insert(0, name + "::");
    }
    return qualifier;
  }

  /// The function out of which the compiler cut an OpenMP region. gcc nests the two. clang 14 tells
  /// only the line, so it is the last function that starts before that.
  std::size_t home_of(std::size_t outlined) {
    const Scope& scope = scopes_[outlined];
    if (scope.outer != kNone && !scope.inlined) return scope.outer;
    const auto start_of = [&](std::size_t index) {
      return std::pair(number_attribute(&scopes_[index].die, DW_AT_decl_file),
                       number_attribute(&scopes_[index].die, DW_AT_decl_line));
    };
    const auto region = start_of(outlined);
    std::size_t home = kNone;
    for (std::size_t index = 0; region.second && index < scopes_.size(); ++index) {
      const auto start = start_of(index);
      if (start.first != region.first || start > region || is_outlined(index)) continue;
      const std::string name = text_attribute(&scopes_[index].die, DW_AT_name);
      if (name.empty() || name == "operator()") continue;
      // A template's instances share their line, and each is followed by its own regions.
      if (home == kNone || start > start_of(home) ||
          (start == start_of(home) && index < outlined)) {
        home = index;
      }
    }
    return home;
  }

  const char* file_in(Dwarf_Die* die, unsigned attribute) const {
    const std::optional<Dwarf_Word> number = number_attribute(die, attribute);
    return number ? dwarf_filesrc(files_, *number, nullptr, nullptr) : nullptr;
  }

  void set_line(format::SourceLocation& location, const char* file, std::uint64_t line) {
    if (file == nullptr || line == 0) return;
    std::string& path = paths_[file];
    if (path.empty()) path = (folder_ / file).lexically_normal();
    location.file = path;
    location.line = static_cast<std::uint32_t>(line);
  }

  Dwarf_Die unit_;
  std::span<const WantedAddress> wanted_;
  std::vector<std::size_t> innermost_;  ///< the scope of each wanted address
  std::vector<Scope> scopes_;
  std::vector<Scope> owners_;                               ///< C++'s namespaces and classes
  std::vector<std::pair<Dwarf_Off, std::size_t>> members_;  ///< their functions, in order
  std::filesystem::path folder_;
  Dwarf_Files* files_ = nullptr;
  std::map<const char*, std::string> paths_;
};

}  // namespace

void describe_in_unit(Dwarf_Die unit, std::span<const WantedAddress> wanted) {
  UnitWalk(unit, wanted).describe();
}

}  // namespace parallax::store
