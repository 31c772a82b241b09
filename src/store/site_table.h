// Collects the sites of all of a run's files, and names them.
#pragma once

#include <map>

#include "store/run.h"

namespace parallax::store {

class SiteTable {
 public:
  /// A provisional number, the same for the same place. `module` is null for a named place.
  SiteId add(const format::SiteDefinition& site, const format::Module* module);
  void add_symbols(const format::SymbolsRecord& symbols);

  /// Looks up, in the binaries themselves, the addresses that have no embedded symbol.
  /// Returns the paths of the binaries that are missing or have changed.
  std::vector<std::string> resolve();

  /// All that is known of the addresses, for embedding.
  std::vector<format::SymbolsRecord> symbols() const;

  /// Fills `sites`, and returns the final number for each provisional one.
  std::vector<SiteId> finish(std::vector<Site>& sites) const;

 private:
  struct ModuleSites {
    format::Module module;
    std::map<std::uint64_t, SiteId> numbers;
    std::map<std::uint64_t, format::SymbolsRecord::Symbol> symbols;
  };

  std::map<std::uint64_t, ModuleSites> modules_;
  std::map<SourceLocation, SiteId> named_;
  SiteId count_ = 1;
};

}  // namespace parallax::store
