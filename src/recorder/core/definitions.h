// Numbers the regions, modules and call sites of a process, and writes each down at first use.
#pragma once

#include <map>
#include <set>

#include "recorder/core/output_file.h"
#include "recorder/core/regions.h"

namespace parallax::recorder {

class Definitions {
 public:
  explicit Definitions(ProcessFile& file) : file_(file) {}

  /// For those below kFirstOwnRegion.
  void define_region(RegionId region);
  /// These two give kOtherNames once the program has brought too many.
  RegionId named_region(std::string_view name);
  RegionId function_region(std::uintptr_t function);

  /// The site of a return address. Nothing if it lies in MPI's own Fortran, C++ or Java bindings.
  std::optional<SiteId> site_at(std::uintptr_t address);

 private:
  RegionId own_region(const format::RegionDefinition& definition);

  struct KnownModule {
    std::uint32_t number;
    bool is_binding;
  };

  ProcessFile& file_;
  std::mutex mutex_;
  std::set<RegionId> regions_;
  std::map<format::RegionDefinition, RegionId> own_regions_;
  /// By load address, name and build id: another library may later be loaded at the same address.
  std::map<std::tuple<std::uintptr_t, std::string, std::string>, KnownModule> modules_;
  std::map<std::pair<std::uint32_t, std::uint64_t>, SiteId> sites_;
};

}  // namespace parallax::recorder
