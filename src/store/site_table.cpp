#include "store/site_table.h"

#include "store/symbolizer.h"

namespace parallax::store {

SiteId SiteTable::add(const format::SiteDefinition& site, const format::Module* module) {
  if (module == nullptr && site.location == SourceLocation{}) return kUnknownSite;
  SiteId* number = nullptr;
  if (module == nullptr) {
    number = &named_[site.location];
  } else {
    ModuleSites& sites = modules_[module->identity()];
    if (sites.numbers.empty()) sites.module = *module;
    number = &sites.numbers[site.address];
  }
  if (*number == kUnknownSite) *number = count_++;
  return *number;
}

void SiteTable::add_symbols(const format::SymbolsRecord& symbols) {
  for (const format::SymbolsRecord::Symbol& symbol : symbols.symbols) {
    modules_[symbols.module_identity].locations[symbol.address] = symbol.location;
  }
}

std::vector<std::string> SiteTable::resolve() {
  std::vector<std::string> unavailable;
  for (auto& [identity, sites] : modules_) {
    std::vector<std::uint64_t> addresses;
    for (const auto& [address, number] : sites.numbers) {
      if (!sites.locations.contains(address)) addresses.push_back(address);
    }
    if (addresses.empty()) continue;
    const std::optional<std::vector<SourceLocation>> found = locate(sites.module, addresses);
    if (!found) unavailable.push_back(sites.module.path);
    for (std::size_t index = 0; found && index < addresses.size(); ++index) {
      sites.locations[addresses[index]] = (*found)[index];
    }
  }
  return unavailable;
}

std::vector<format::SymbolsRecord> SiteTable::symbols() const {
  std::vector<format::SymbolsRecord> records;
  for (const auto& [identity, sites] : modules_) {
    format::SymbolsRecord& record = records.emplace_back();
    record.module_identity = identity;
    for (const auto& [address, location] : sites.locations) {
      record.symbols.push_back({address, location});
    }
  }
  return records;
}

std::vector<SiteId> SiteTable::finish(std::vector<Site>& sites) const {
  sites.assign(1, Site{});
  std::vector<SiteId> final_numbers(count_, kUnknownSite);
  std::map<SourceLocation, SiteId> by_line;
  const auto place = [&](SiteId provisional, const Site& site) {
    auto number = static_cast<SiteId>(sites.size());
    if (site.line != 0) number = by_line.try_emplace(site, number).first->second;
    if (number == sites.size()) sites.push_back(site);
    final_numbers[provisional] = number;
  };
  for (const auto& [location, number] : named_) place(number, Site{location, {}, 0});
  for (const auto& [identity, module] : modules_) {
    for (const auto& [address, number] : module.numbers) {
      const auto known = module.locations.find(address);
      place(number, {known == module.locations.end() ? SourceLocation{} : known->second,
                     module.module.path, address});
    }
  }
  return final_numbers;
}

}  // namespace parallax::store
