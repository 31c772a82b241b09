#include "store/catalog.h"

#include <set>

#include "format/archive.h"
#include "format/sample_chunk.h"

namespace parallax::store {
namespace {

using format::decode;
using format::FrameType;

/// Adds the content of one file after another to a catalog.
class Collector {
 public:
  explicit Collector(Catalog& catalog) : catalog_(catalog) {}

  void add(FileContent& file) {
    catalog_.sources.push_back({.path = file.path});
    first_process_ = catalog_.processes.size();
    threads_.clear();
    modules_.clear();
    for (const auto& [frame, offset] : file.scan.frames) {
      try {
        add_frame(frame, {.offset = offset});
      } catch (const DamagedData&) {
        file.scan.damaged = true;
      }
    }
    for (const format::Frame& frame : file.rescued) {
      try {
        add_rescued(frame);
      } catch (const DamagedData&) {
        // The thread's own definition may be what did not fit on the disk.
        file.scan.cut_short = true;
      }
    }
    if (file.scan.damaged) catalog_.damaged.push_back(file.path);
    // A kill in the middle of a write tears the last frame, but the leftover holds the same rows.
    if (file.scan.cut_short && file.rescued.empty()) catalog_.cut_short.push_back(file.path);
    std::ranges::copy(file.damaged_leftovers, std::back_inserter(catalog_.damaged));
    std::ranges::copy(file.leftovers, std::back_inserter(catalog_.leftovers));
  }

 private:
  /// A leftover's samples follow their own modules and sites, which are numbered from 1 again.
  void add_rescued(format::Frame frame) {
    if (frame.header.type == FrameType::sites) {
      auto record = decode<format::SitesRecord>(frame.payload);
      Source& source = catalog_.sources.back();
      record.first = std::max<SiteId>(1, source.sites.size());
      source.first_rescued_site = std::min(source.first_rescued_site, record.first);
      rescued_sites_after_ = record.first - 1;
      return add_sites(record);
    }
    if (frame.header.type == FrameType::samples) {
      format::ColumnReader reader;
      format::ColumnWriter writer;
      SampleChunk chunk;
      format::decode_samples(frame, reader, chunk);
      for (SampleChunk::Frame& each : chunk.frames) {
        if (each.site != kUnknownSite) each.site += rescued_sites_after_;
      }
      frame = format::encode_samples(chunk, frame.header.thread, writer);
    }
    add_frame(frame, {.rescued = std::make_shared<format::Frame>(frame)});
  }

  void add_frame(const format::Frame& frame, ChunkRef where) {
    const std::string_view payload = frame.payload;
    switch (frame.header.type) {
      case FrameType::recording:
        catalog_.recording = decode<format::RecordingRecord>(payload);
        return;
      case FrameType::process:
        return add_process(decode<format::ProcessRecord>(payload));
      case FrameType::thread:
        return add_thread(decode<format::ThreadRecord>(payload));
      case FrameType::thread_state:
        return add_state(decode<format::ThreadStateRecord>(payload));
      case FrameType::regions:
        return add_regions(decode<format::RegionsRecord>(payload));
      case FrameType::module: {
        const auto record = decode<format::ModuleRecord>(payload);
        modules_[record.number] = record.module;
        return;
      }
      case FrameType::sites:
        return add_sites(decode<format::SitesRecord>(payload));
      case FrameType::symbols:
        return catalog_.sites.add_symbols(decode<format::SymbolsRecord>(payload));
      case FrameType::event_types:
        for (EventType& type : decode<format::EventTypesRecord>(payload).types) {
          if (!event_types_.emplace(type.id, type.meaning).second) continue;
          catalog_.event_types.push_back(std::move(type));
        }
        return;
      case FrameType::note: {
        const auto note = decode<format::NoteRecord>(payload);
        if (note_texts_.insert(note.text).second) catalog_.notes.push_back(note);
        return;
      }
      case FrameType::skipped: {
        const auto skipped = decode<format::SkippedRecord>(payload);
        return thread(skipped.thread).skipped.push_back(skipped);
      }
      case FrameType::pause:
        return latest_process().pauses.push_back(decode<format::PauseRecord>(payload));
      case FrameType::calls:
        return add_chunk(frame.header, std::move(where), &Thread::calls);
      case FrameType::states:
        return add_chunk(frame.header, std::move(where), &Thread::states);
      case FrameType::values:
        return add_chunk(frame.header, std::move(where), &Thread::values);
      case FrameType::messages:
        return add_chunk(frame.header, std::move(where), &Thread::messages);
      case FrameType::profile:
        return add_chunk(frame.header, std::move(where), &Thread::profiles);
      case FrameType::samples:
        return add_chunk(frame.header, std::move(where), &Thread::samples);
    }
  }

  static void require(bool holds) {
    if (!holds) throw DamagedData("a definition is out of range");
  }

  StoredThread& thread(std::uint32_t number) {
    const auto found = threads_.find(number);
    require(found != threads_.end());
    return catalog_.processes[found->second.first].threads[found->second.second];
  }

  StoredProcess& latest_process() {
    require(catalog_.processes.size() > first_process_);
    return catalog_.processes.back();
  }

  void add_process(format::ProcessRecord record) {
    require(record.rank >= 0 && record.rank < record.world_size &&
            static_cast<std::size_t>(record.world_size) <= kMaxThreads);
    if (!record.replaces) catalog_.processes.emplace_back();
    latest_process().record = std::move(record);
  }

  void add_thread(const format::ThreadRecord& record) {
    const std::size_t process = first_process_ + record.process;
    require(process < catalog_.processes.size() && record.begin >= 0 &&
            record.origin <= Origin::library);
    std::vector<StoredThread>& threads = catalog_.processes[process].threads;
    if (threads_.try_emplace(record.thread, process, threads.size()).second) {
      threads.push_back({{.is_cpu = record.is_cpu,
                          .life = {record.begin, record.begin},
                          .source = static_cast<std::uint32_t>(catalog_.sources.size() - 1)}});
    }
    Thread& described = thread(record.thread).thread;
    described.name = record.name;
    described.origin = record.origin;
    described.cpus = record.cpus;
  }

  void add_state(format::ThreadStateRecord state) {
    require(state.fate <= Fate::ended);
    std::optional<format::ThreadStateRecord>& latest = thread(state.thread).state;
    if (!latest || std::tie(state.time, state.fate) >= std::tie(latest->time, latest->fate)) {
      latest = std::move(state);
    }
  }

  void add_regions(const format::RegionsRecord& record) {
    std::vector<RegionId>& numbers = grown(catalog_.sources.back().regions, record.first,
                                           record.regions.size(), Source::kUndefined);
    RegionId next = record.first;
    for (format::RegionDefinition region : record.regions) {
      region.named_by = catalog_.sources.back().site_of_call(region.named_by);
      require(static_cast<std::size_t>(region.activity) < kActivityCount &&
              static_cast<std::size_t>(region.construct) < kConstructCount);
      const auto [known, is_new] = region_numbers_.try_emplace(region, catalog_.regions.size());
      if (is_new) {
        catalog_.regions.push_back(
            {region, region.activity == Activity::mpi ? mpi_role(region.name) : MpiRole::other});
      }
      numbers[next++] = known->second;
    }
  }

  void add_sites(const format::SitesRecord& record) {
    require(record.first != kUnknownSite);
    std::vector<SiteId>& numbers =
        grown(catalog_.sources.back().sites, record.first, record.sites.size(), kUnknownSite);
    SiteId next = record.first;
    for (const format::SiteDefinition& site : record.sites) {
      const auto module = modules_.find(site.module);
      numbers[next++] =
          catalog_.sites.add(site, module == modules_.end() ? nullptr : &module->second);
    }
  }

  static std::vector<std::uint32_t>& grown(std::vector<std::uint32_t>& numbers, std::size_t first,
                                           std::size_t count, std::uint32_t filler) {
    constexpr std::size_t kMaxDefinitions = std::size_t{1} << 24;
    require(first + count <= kMaxDefinitions);
    numbers.resize(std::max(numbers.size(), first + count), filler);
    return numbers;
  }

  void add_chunk(const format::FrameHeader& header, ChunkRef where,
                 std::vector<ChunkRef> Thread::*track) {
    std::vector<ChunkRef>& chunks = thread(header.thread).thread.*track;
    const bool overlaps = !chunks.empty() && header.begin < chunks.back().span.end;
    // Its rows may have reached the file after all. Sums of samples overlap other chunks anyway.
    const auto starts_alike = [&](const ChunkRef& known) {
      return !known.rescued && known.span.begin == header.begin;
    };
    if (where.rescued &&
        (track == &Thread::calls ? overlaps : std::ranges::any_of(chunks, starts_alike))) {
      return;
    }
    require(!overlaps || track != &Thread::calls);
    require(header.begin >= 0 && header.begin <= header.end && header.end < kMaxTime);
    where.span = {header.begin, header.end};
    where.rows = header.rows;
    where.size = header.payload_size;
    chunks.push_back(std::move(where));
  }

  Catalog& catalog_;
  std::map<format::RegionDefinition, RegionId> region_numbers_;
  std::set<std::string> note_texts_;
  std::set<std::pair<std::uint64_t, format::Meaning>> event_types_;
  // Of the current file:
  SiteId rescued_sites_after_ = 0;
  std::size_t first_process_ = 0;
  std::map<std::uint32_t, std::pair<std::size_t, std::size_t>> threads_;
  std::map<std::uint32_t, format::Module> modules_;
};

}  // namespace

Catalog read_catalog(const Path& path, Depth depth, const Cache* cache, Crew* crew) {
  Catalog catalog;
  Collector collector(catalog);
  catalog.bytes =
      for_each_file(path, depth, cache, crew, [&](FileContent& file) { collector.add(file); });
  return catalog;
}

}  // namespace parallax::store
