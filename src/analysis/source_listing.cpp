#include "analysis/source_listing.h"

#include <sys/stat.h>

#include <cstring>
#include <fstream>
#include <map>

#include "store/words.h"

namespace parallax {
namespace {

using State = SourceListing::State;
using Lines = std::map<std::uint32_t, SourceListing::Line>;

std::optional<Nanos> modified_at(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

State add_text(const std::string& file, Lines& lines) {
  constexpr std::uint32_t kContext = 2;
  std::ifstream stream(file);
  if (!stream) return State::missing;
  Lines with_text = lines;
  std::uint32_t number = 0;
  for (std::string text; std::getline(stream, text);) {
    ++number;
    const auto near = lines.lower_bound(std::max(number, kContext) - kContext);
    if (near == lines.end()) break;
    if (text.ends_with('\r')) text.pop_back();
    if (near->first <= number + kContext) with_text[number].text = text;
  }
  if (number < lines.rbegin()->first) return State::changed;
  lines = std::move(with_text);
  return State::intact;
}

}  // namespace

// Line numbers hold for the file as it was compiled. That was before the run, and before the
// binary was written.
State source_state(const Run& run, const std::string& file, const Path& path) {
  const std::optional<Nanos> modified = modified_at(path);
  if (!modified) return State::missing;
  Nanos compiled = run.recording.ended_at ? *run.recording.ended_at - run.span.length()
                                          : modified_at(run.sources.back().path).value_or(kNever);
  const auto site = std::ranges::find(run.sites, file, &Site::file);
  if (site != run.sites.end()) {
    compiled = std::min(compiled, modified_at(site->module).value_or(kNever));
  }
  return *modified > compiled ? State::changed : State::intact;
}

std::vector<SourceListing> list_sources(const Breakdown& breakdown, const std::string& name) {
  std::map<std::string, Lines> files;
  for (const bool exactly : {true, false}) {
    const auto fits = [&](const std::string& text) {
      return exactly ? text == name : strcasestr(text.c_str(), name.c_str()) != nullptr;
    };
    if (!files.empty() || !breakdown.sampled) break;
    for (const CostLine& cost : breakdown.sampled->sites) {
      const SourceLocation place = sampled_line(*breakdown.run, cost);
      if (place.line == 0 || !cost.self) continue;
      if (!fits(place.function) && !fits(Path(place.file).filename()) &&
          !("/" + place.file).ends_with("/" + name) && name != "all") {
        continue;
      }
      SourceListing::Line& line = files[place.file][place.line];
      line.self += cost.self->sum;
      // Functions that share a line, such as a lambda and its caller, may be inside each other.
      line.total = std::max({line.total, cost.total.sum, line.self});
    }
  }
  if (files.empty()) {
    throw UsageError("no sample fell on a known line of a file or function '" + printable(name) +
                     "'. --lines shows where they fell; lines need a program compiled with -g");
  }
  std::vector<SourceListing> listings;
  for (auto& [file, lines] : files) {
    SourceListing listing{file, source_state(*breakdown.run, file, file)};
    if (listing.state == State::intact) listing.state = add_text(file, lines);
    for (auto& [number, line] : lines) {
      line.number = number;
      listing.self += line.self;
      listing.lines.push_back(std::move(line));
    }
    listings.push_back(std::move(listing));
  }
  std::ranges::stable_sort(listings, std::greater(), &SourceListing::self);
  return listings;
}

}  // namespace parallax
