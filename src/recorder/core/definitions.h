// Numbers the regions, modules and call sites of a process, and writes each down at first use.
#pragma once

#include <map>
#include <set>

#include "format/mpi_functions.h"
#include "recorder/core/output_file.h"

namespace parallax::recorder {

/// An MPI function's region is its MpiFunction. This one follows them.
constexpr RegionId kWritingRegion = kMpiFunctionCount;

class Definitions {
 public:
  explicit Definitions(ProcessFile& file) : file_(file) {}

  void define_region(RegionId region);

  /// The site of a return address. Nothing if it lies in MPI's own Fortran, C++ or Java bindings.
  std::optional<SiteId> site_at(std::uintptr_t address);

 private:
  struct KnownModule {
    std::uint32_t number;
    bool is_binding;
  };

  ProcessFile& file_;
  std::mutex mutex_;
  std::set<RegionId> regions_;
  /// By load address, name and build id: another library may later be loaded at the same address.
  std::map<std::tuple<std::uintptr_t, std::string, std::string>, KnownModule> modules_;
  std::map<std::pair<std::uint32_t, std::uint64_t>, SiteId> sites_;
};

}  // namespace parallax::recorder
