// Numbers the regions, modules and call sites of a process, and writes each down at first use.
#pragma once

#include <elf.h>

#include <map>
#include <set>

#include "format/sample_buffer.h"
#include "recorder/core/output_file.h"
#include "recorder/core/regions.h"

namespace parallax::recorder {

/// The build id in a loaded segment of notes, or empty.
std::string_view build_id_in(std::uintptr_t bias, const Elf64_Phdr& segment);

class Definitions {
 public:
  explicit Definitions(ProcessFile& file) : file_(file) {}

  /// From now on, regions that the file has no room for are copied there.
  void keep_unwritten_in(format::UnwrittenRegions& regions);

  /// For those below kFirstOwnRegion.
  void define_region(RegionId region);
  /// These two give kOtherNames once the program has brought too many.
  RegionId named_region(std::string_view name);
  RegionId function_region(std::uintptr_t function);

  /// The site of a return address. Nothing if it lies in MPI's own Fortran, C++ or Java bindings.
  std::optional<SiteId> site_at(std::uintptr_t address);
  /// The numbers of `sites`, which number `modules` from 1.
  std::vector<SiteId> sites_of(const std::vector<format::Module>& modules,
                               const std::vector<format::SiteDefinition>& sites);
  SiteId named_site(const format::SourceLocation& location);

  void define_event_types(std::vector<format::EventType> types);

 private:
  std::uint32_t module_number(const format::Module& module);
  /// Adds the site to `news` if it has no number yet.
  SiteId site_number(const format::SiteDefinition& site, format::SitesRecord& news);
  void define_sites(const format::SitesRecord& news);
  RegionId own_region(const format::RegionDefinition& definition);
  void write_region(RegionId region, const format::RegionDefinition& definition);

  struct KnownModule {
    std::uint32_t number;
    bool is_binding;
  };

  ProcessFile& file_;
  std::mutex mutex_;
  format::UnwrittenRegions* unwritten_ = nullptr;
  std::set<RegionId> regions_;
  std::map<format::RegionDefinition, RegionId> own_regions_;
  /// By load address, name and build id: another library may later be loaded at the same address.
  std::map<std::tuple<std::uintptr_t, std::string, std::string>, KnownModule> modules_;
  std::map<std::uint64_t, std::uint32_t> module_numbers_;  ///< by identity
  std::map<std::pair<std::uint32_t, std::uint64_t>, SiteId> sites_;
  std::map<format::SourceLocation, SiteId> named_sites_;
  std::set<std::uint64_t> event_types_;
};

}  // namespace parallax::recorder
