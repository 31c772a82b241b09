// Writes a run for bench/samples.py: samples_run PATH RANKS SAMPLES BINARY < ADDRESSES
// Ranks compute between barriers, in 2,000 stacks of 12 of the addresses, which are left unnamed.
#include <sys/stat.h>

#include <iostream>
#include <random>

#include "format/archive.h"
#include "store/parallel.h"
#include "store/run_writer.h"

namespace parallax {
namespace {

constexpr Nanos kPeriod = 4'000'000;
constexpr std::uint32_t kStacks = 2000;
constexpr std::uint32_t kDepth = 12;
constexpr std::uint64_t kChunkSamples = 4096;

/// Returns how many there are. The binary must have no build id.
SiteId write_sites(const std::string& binary, RunWriter& writer) {
  struct stat status {};
  if (::stat(binary.c_str(), &status) != 0) throw Error("cannot read " + binary);
  writer.add(format::encode(
      format::ModuleRecord{1,
                           {binary, "", static_cast<std::uint64_t>(status.st_size),
                            static_cast<std::uint64_t>(status.st_mtim.tv_sec * 1'000'000'000 +
                                                       status.st_mtim.tv_nsec)}}));
  format::SitesRecord record;
  for (std::uint64_t address = 0; std::cin >> address;) record.sites.push_back({1, address});
  if (record.sites.empty()) throw Error("no addresses were given");
  writer.add(format::encode(record));
  return static_cast<SiteId>(record.sites.size());
}

void write_run(const Path& path, Rank ranks, std::uint64_t samples, const std::string& binary) {
  RunWriter writer(path, {.source = "Parallax"});
  const SiteId sites = write_sites(binary, writer);
  const RegionId barrier = writer.region({"MPI_Barrier", Activity::mpi});
  const Part part{.kind = PartKind::collective, .tag = ranks, .comm = kWorldComm};
  parallel_for(ranks, [&](std::size_t index) {
    ThreadWriter& thread = writer.add_thread(
        {.process = writer.add_process({.rank = static_cast<Rank>(index), .world_size = ranks})});
    std::minstd_rand random(index + 1);
    SampleChunk chunk;
    std::map<std::uint32_t, std::uint32_t> leaves;
    for (std::uint64_t left = samples / ranks; left-- > 0;) {
      const auto [leaf, is_new] = leaves.try_emplace(random() % kStacks);
      for (std::uint32_t depth = 0; is_new && depth < kDepth; ++depth) {
        // Stacks share their outer frames.
        const std::uint64_t branch = leaf->first >> (kDepth - 1 - depth);
        chunk.frames.push_back({leaf->second, static_cast<SiteId>(1 + mix(branch, depth) % sites)});
        leaf->second = static_cast<std::uint32_t>(chunk.frames.size());
      }
      const Nanos end = thread.time() + kPeriod;
      chunk.samples.push_back({end - kPeriod / 2, leaf->second, 1, kPeriod});
      thread.call(barrier, kUnknownSite, {end, end + 1000}, {&part, 1});
      if (chunk.samples.size() < kChunkSamples && left > 0) continue;
      thread.add(chunk);
      chunk = {};
      leaves.clear();
    }
    thread.end(thread.time());
  });
  writer.finish();
}

}  // namespace
}  // namespace parallax

int main(int argc, char** argv) try {
  if (argc != 5) throw parallax::Error("usage: samples_run PATH RANKS SAMPLES BINARY < ADDRESSES");
  parallax::write_run(argv[1], std::stoi(argv[2]), std::stoull(argv[3]), argv[4]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
