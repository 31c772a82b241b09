#include "recorder/core/definitions.h"

#include <link.h>
#include <sys/stat.h>

#include <cstring>

#include "format/small_file.h"

namespace parallax::recorder {
namespace {

struct LoadedModule {
  std::uintptr_t wanted = 0;
  std::uintptr_t bias = 0;
  std::string name;
  std::string build_id;
};

std::string_view build_id_in(const dl_phdr_info& module, const ElfW(Phdr) & segment) {
  std::string_view notes(reinterpret_cast<const char*>(module.dlpi_addr + segment.p_vaddr),
                         segment.p_memsz);
  const std::size_t unit = segment.p_align == 8 ? 8 : 4;
  const auto padded = [unit](std::size_t size) { return (size + unit - 1) / unit * unit; };
  ElfW(Nhdr) note;
  while (notes.size() >= sizeof note) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t content = padded(sizeof note + note.n_namesz);
    if (content + note.n_descsz > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with("GNU")) {
      return notes.substr(content, note.n_descsz);
    }
    notes.remove_prefix(std::min(notes.size(), padded(content + note.n_descsz)));
  }
  return {};
}

int match_module(dl_phdr_info* module, std::size_t /*size*/, void* result) {
  auto& found = *static_cast<LoadedModule*>(result);
  const std::span segments(module->dlpi_phdr, module->dlpi_phnum);
  if (std::ranges::none_of(segments, [&](const ElfW(Phdr) & segment) {
        return segment.p_type == PT_LOAD &&
               found.wanted - module->dlpi_addr - segment.p_vaddr < segment.p_memsz;
      })) {
    return 0;
  }
  // An exception must not cross the loader, which holds its lock.
  try {
    found.bias = module->dlpi_addr;
    found.name = module->dlpi_name;
    for (const ElfW(Phdr) & segment : segments) {
      if (segment.p_type == PT_NOTE && found.build_id.empty()) {
        found.build_id = build_id_in(*module, segment);
      }
    }
  } catch (const std::bad_alloc&) {
    return -1;
  }
  return 1;
}

/// The kernel's name for the file: absolute, whatever the program passed to dlopen.
std::string path_mapped_at(std::uintptr_t address) {
  const std::string maps = format::read_small_file("/proc/self/maps");
  for (std::size_t line = 0, end = 0; (end = maps.find('\n', line)) != std::string::npos;
       line = end + 1) {
    char* rest = nullptr;
    const std::uintptr_t first = std::strtoull(maps.c_str() + line, &rest, 16);
    if (address < first || address >= std::strtoull(rest + 1, nullptr, 16)) continue;
    const std::size_t path = maps.find('/', line);
    return path < end ? maps.substr(path, end - path) : "";
  }
  return "";
}

format::Module describe(const LoadedModule& loaded) {
  format::Module module{path_mapped_at(loaded.wanted), loaded.build_id};
  struct stat status {};
  if (::stat(module.path.c_str(), &status) == 0) {
    module.size = static_cast<std::uint64_t>(status.st_size);
    module.modified_ns = status.st_mtim.tv_sec * 1'000'000'000UL + status.st_mtim.tv_nsec;
  }
  return module;
}

bool is_binding(std::string_view path) {
  constexpr std::array kPrefixes = {"libmpi_mpifh", "libmpi_usempi", "libmpi_cxx",    "libmpi_java",
                                    "libmpifort",   "libmpichfort",  "libmpichf90",   "libfmpich",
                                    "libmpicxx",    "libmpichcxx",   "libparallax.so"};
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return std::ranges::any_of(kPrefixes, [&](const char* start) { return name.starts_with(start); });
}

}  // namespace

void Definitions::define_region(RegionId region) {
  const std::lock_guard lock(mutex_);
  if (!regions_.insert(region).second) return;
  const RegionKind kind =
      region < kWritingRegion
          ? RegionKind{mpi_name(static_cast<MpiFunction>(region)), Activity::mpi, Construct::none}
          : kFixedRegions[region - kWritingRegion];
  file_.define(format::encode(format::RegionsRecord{
      region, {{.name = kind.name, .activity = kind.activity, .construct = kind.construct}}}));
}

RegionId Definitions::own_region(const format::RegionDefinition& definition) {
  constexpr std::size_t kMostRegions = 1 << 16;
  define_region(kOtherNames);
  const std::lock_guard lock(mutex_);
  if (own_regions_.size() == kMostRegions && !own_regions_.contains(definition)) return kOtherNames;
  const auto [known, is_new] =
      own_regions_.try_emplace(definition, kFirstOwnRegion + own_regions_.size());
  if (is_new) file_.define(format::encode(format::RegionsRecord{known->second, {definition}}));
  return known->second;
}

RegionId Definitions::named_region(std::string_view name) {
  return own_region({.name = std::string(name), .construct = Construct::named});
}

RegionId Definitions::function_region(std::uintptr_t function) {
  const SiteId site = site_at(function + 1).value_or(kUnknownSite);
  return own_region({.name = site == kUnknownSite ? "(unknown function)" : "",
                     .construct = Construct::function,
                     .named_by = site});
}

std::optional<SiteId> Definitions::site_at(std::uintptr_t address) {
  LoadedModule loaded{.wanted = address};
  if (::dl_iterate_phdr(match_module, &loaded) != 1) return kUnknownSite;

  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = modules_.try_emplace(
      {loaded.bias, loaded.name, loaded.build_id},
      KnownModule{static_cast<std::uint32_t>(modules_.size() + 1), is_binding(loaded.name)});
  const KnownModule module = entry->second;
  if (module.is_binding) return std::nullopt;
  if (is_new) file_.define(format::encode(format::ModuleRecord{module.number, describe(loaded)}));

  const std::uint64_t offset = address - loaded.bias;
  const auto [site, is_new_site] = sites_.try_emplace({module.number, offset}, sites_.size() + 1);
  if (is_new_site) {
    file_.define(format::encode(format::SitesRecord{site->second, {{module.number, offset}}}));
  }
  return site->second;
}

}  // namespace parallax::recorder
