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
        found.build_id = build_id_in(module->dlpi_addr, segment);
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

std::string_view build_id_in(std::uintptr_t bias, const Elf64_Phdr& segment) {
  std::string_view notes(reinterpret_cast<const char*>(bias + segment.p_vaddr), segment.p_memsz);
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

void Definitions::keep_unwritten_in(format::UnwrittenRegions& regions) {
  const std::lock_guard lock(mutex_);
  unwritten_ = &regions;
}

void Definitions::write_region(RegionId region, const format::RegionDefinition& definition) {
  const format::RegionsRecord record{region, {definition}};
  if (!file_.define(format::encode(record)) && unwritten_ != nullptr) unwritten_->add(record);
}

void Definitions::define_region(RegionId region) {
  const std::lock_guard lock(mutex_);
  if (!regions_.insert(region).second) return;
  const RegionKind kind =
      region < kWritingRegion
          ? RegionKind{mpi_name(static_cast<MpiFunction>(region)), Activity::mpi, Construct::none}
          : kFixedRegions[region - kWritingRegion];
  write_region(region, {.name = kind.name, .activity = kind.activity, .construct = kind.construct});
}

RegionId Definitions::own_region(const format::RegionDefinition& definition) {
  constexpr std::size_t kMostRegions = 1 << 16;
  define_region(kOtherNames);
  const std::lock_guard lock(mutex_);
  if (own_regions_.size() == kMostRegions && !own_regions_.contains(definition)) return kOtherNames;
  const auto [known, is_new] =
      own_regions_.try_emplace(definition, kFirstOwnRegion + own_regions_.size());
  if (is_new) write_region(known->second, definition);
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
  const auto [entry, is_new] = modules_.try_emplace({loaded.bias, loaded.name, loaded.build_id},
                                                    KnownModule{0, is_binding(loaded.name)});
  KnownModule& module = entry->second;
  if (module.is_binding) return std::nullopt;
  if (is_new) module.number = module_number(describe(loaded));
  format::SitesRecord news;
  const SiteId site = site_number({module.number, address - loaded.bias}, news);
  define_sites(news);
  return site;
}

std::vector<SiteId> Definitions::sites_of(const std::vector<format::Module>& modules,
                                          const std::vector<format::SiteDefinition>& sites) {
  const std::lock_guard lock(mutex_);
  std::vector<std::uint32_t> module_numbers(modules.size());
  std::vector<SiteId> numbers;
  format::SitesRecord news;
  for (const format::SiteDefinition& site : sites) {
    std::uint32_t& module = module_numbers[site.module - 1];
    if (module == 0) module = module_number(modules[site.module - 1]);
    numbers.push_back(site_number({module, site.address}, news));
  }
  define_sites(news);
  return numbers;
}

SiteId Definitions::named_site(const format::SourceLocation& location) {
  const std::lock_guard lock(mutex_);
  format::SitesRecord news;
  const SiteId site = site_number({.location = location}, news);
  define_sites(news);
  return site;
}

std::uint32_t Definitions::module_number(const format::Module& module) {
  const auto [known, is_new] =
      module_numbers_.try_emplace(module.identity(), module_numbers_.size() + 1);
  if (is_new) file_.define(format::encode(format::ModuleRecord{known->second, module}));
  return known->second;
}

SiteId Definitions::site_number(const format::SiteDefinition& site, format::SitesRecord& news) {
  SiteId& number =
      site.module == 0 ? named_sites_[site.location] : sites_[{site.module, site.address}];
  if (number != kUnknownSite) return number;
  number = static_cast<SiteId>(sites_.size() + named_sites_.size());
  if (news.sites.empty()) news.first = number;
  news.sites.push_back(site);
  return number;
}

void Definitions::define_sites(const format::SitesRecord& news) {
  if (!news.sites.empty()) file_.define(format::encode(news));
}

void Definitions::define_event_types(std::vector<format::EventType> types) {
  const std::lock_guard lock(mutex_);
  std::erase_if(types, [this](const auto& type) { return !event_types_.insert(type.id).second; });
  if (!types.empty()) file_.define(format::encode(format::EventTypesRecord{std::move(types)}));
}

}  // namespace parallax::recorder
