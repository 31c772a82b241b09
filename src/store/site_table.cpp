#include "store/site_table.h"

#include "store/parallel.h"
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
    modules_[symbols.module_identity].symbols[symbol.address] = symbol;
  }
}

std::vector<std::string> SiteTable::resolve() {
  std::vector<ModuleSites*> modules;
  modules.reserve(modules_.size());
  for (auto& [identity, sites] : modules_) modules.push_back(&sites);
  std::vector<std::string> unavailable(modules.size());
  parallel_for(modules.size(), [&](std::size_t index) {
    ModuleSites& sites = *modules[index];
    std::vector<std::uint64_t> addresses;
    for (const auto& [address, number] : sites.numbers) {
      if (!sites.symbols.contains(address)) addresses.push_back(address);
    }
    if (addresses.empty()) return;
    if (std::optional<std::vector<Symbol>> found = locate(sites.module, addresses)) {
      for (Symbol& symbol : *found) sites.symbols.emplace(symbol.address, std::move(symbol));
    } else {
      unavailable[index] = sites.module.path;
    }
  });
  std::erase(unavailable, "");
  return unavailable;
}

std::vector<format::SymbolsRecord> SiteTable::symbols() const {
  std::vector<format::SymbolsRecord> records;
  for (const auto& [identity, sites] : modules_) {
    format::SymbolsRecord& record = records.emplace_back();
    record.module_identity = identity;
    for (const auto& [address, symbol] : sites.symbols) record.symbols.push_back(symbol);
  }
  return records;
}

std::vector<SiteId> SiteTable::finish(std::vector<Site>& sites) const {
  sites.assign(1, Site{});
  std::vector<SiteId> final_numbers(count_, kUnknownSite);
  std::map<std::tuple<SourceLocation, std::vector<SourceLocation>, std::string>, SiteId> by_line;
  const auto place = [&](SiteId provisional, const Site& site) {
    auto number = static_cast<SiteId>(sites.size());
    if (site.line != 0)
      number = by_line.try_emplace({site, site.inlined_into, site.callee}, number).first->second;
    if (number == sites.size()) sites.push_back(site);
    final_numbers[provisional] = number;
  };
  for (const auto& [location, number] : named_) place(number, Site{location, {}, 0});
  for (const auto& [identity, module] : modules_) {
    for (const auto& [address, number] : module.numbers) {
      const auto known = module.symbols.find(address);
      const Symbol symbol = known == module.symbols.end() ? Symbol{} : known->second;
      place(number,
            {symbol.location, module.module.path, address, symbol.inlined_into, symbol.callee});
    }
  }
  return final_numbers;
}

}  // namespace parallax::store
