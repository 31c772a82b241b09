#include "export/otf2/writer.h"

#include <otf2/OTF2_Pthread_Locks.h>

#include <atomic>

#include "export/otf2/events.h"
#include "store/parallel.h"

namespace parallax::exporting::otf2 {
namespace {

/// A name ending in .otf2 is the anchor. Any other is a folder, laid out like Score-P's.
std::vector<Path> outputs(const Path& path) {
  const Path anchor = path.extension() == ".otf2" ? path : path / "traces.otf2";
  return {anchor, Path(anchor).replace_extension(".def"), Path(anchor).replace_extension()};
}

bool is_own_anchor(const Path& anchor) {
  if (!is_regular_file(anchor)) return false;
  std::string start;
  File::open(anchor).read(0, 128, start);
  return start.find("OTF2") == 2 &&
         start.find(std::string(foreign::kCreator) + '\0') != std::string::npos;
}

bool wrote(const Path& output) {
  if (!is_directory(output)) return is_own_anchor(Path(output).replace_extension(".otf2"));
  return is_own_anchor(output.string() + ".otf2") &&
         std::ranges::all_of(std::filesystem::directory_iterator(output), [](const auto& entry) {
           const Path& file = entry.path();
           return entry.is_regular_file() &&
                  (file.extension() == ".evt" || file.extension() == ".def");
         });
}

/// Left alone, libotf2 gathers 128 MiB for each writer. Refusing a second chunk makes it flush.
void* allocate_chunk(void* /*data*/, OTF2_FileType /*type*/, OTF2_LocationRef /*location*/,
                     void** chunk, std::uint64_t size) {
  return *chunk == nullptr ? *chunk = std::malloc(size) : nullptr;
}

void free_chunk(void* /*data*/, OTF2_FileType /*type*/, OTF2_LocationRef /*location*/, void** chunk,
                bool /*is_final*/) {
  std::free(*chunk);
  *chunk = nullptr;
}

OTF2_FlushType always_flush(void* /*data*/, OTF2_FileType /*type*/, OTF2_LocationRef /*location*/,
                            void* /*writer*/, bool /*is_final*/) {
  return OTF2_FLUSH;
}

using Archive = std::unique_ptr<OTF2_Archive, OTF2_ErrorCode (*)(OTF2_Archive*)>;

/// `ranks` is the length of the longest list among the definitions that this handle writes.
Archive create_archive(const Path& anchor, std::size_t ranks) {
  static constexpr OTF2_FlushCallbacks kFlush{always_flush, nullptr};
  static constexpr OTF2_MemoryCallbacks kMemory{allocate_chunk, free_chunk};
  const auto definition_chunk =
      std::clamp<std::uint64_t>(10 * ranks, OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MAX);
  foreign::silence_otf2();
  Archive archive(
      check(OTF2_Archive_Open(anchor.parent_path().c_str(), anchor.stem().c_str(),
                              OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN, definition_chunk,
                              OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE)),
      OTF2_Archive_Close);
  check(OTF2_Archive_SetFlushCallbacks(archive.get(), &kFlush, nullptr));
  check(OTF2_Archive_SetMemoryCallbacks(archive.get(), &kMemory, nullptr));
  check(OTF2_Pthread_Archive_SetLockingCallbacks(archive.get(), nullptr));
  check(OTF2_Archive_SetSerialCollectiveCallbacks(archive.get()));
  check(OTF2_Archive_SetCreator(archive.get(), std::string(foreign::kCreator).c_str()));
  check(OTF2_Archive_OpenEvtFiles(archive.get()));
  check(OTF2_Archive_OpenDefFiles(archive.get()));
  return archive;
}

/// libotf2 reports some failures to write, such as a full disk, only to its error callback.
void check_closed(OTF2_ErrorCode code) {
  check(code);
  const std::string complaint = foreign::take_otf2_complaint();
  if (!complaint.empty()) throw Error("cannot write the OTF2 archive: " + complaint);
}

/// `thread` is null for a rank that was not recorded. Returns the number of events.
std::uint64_t write_location(OTF2_Archive* archive, const EventContext& context,
                             OTF2_LocationRef location, const Thread* thread) {
  OTF2_EvtWriter* writer = check(OTF2_Archive_GetEvtWriter(archive, location));
  if (thread != nullptr) write_events(context, *thread, writer);
  std::uint64_t events = 0;
  check(OTF2_EvtWriter_GetNumberOfEvents(writer, &events));
  check_closed(OTF2_Archive_CloseEvtWriter(archive, writer));
  // Some readers need the file of local definitions, even if it holds none.
  check_closed(
      OTF2_Archive_CloseDefWriter(archive, check(OTF2_Archive_GetDefWriter(archive, location))));
  return events;
}

void close_locations(OTF2_Archive* archive) {
  check(OTF2_Archive_CloseEvtFiles(archive));
  check(OTF2_Archive_CloseDefFiles(archive));
}

/// libotf2 makes the folder of the locations itself, so an earlier handle's has to step aside.
Archive reopen_archive(Archive earlier, const Path& anchor, std::size_t ranks) {
  close_locations(earlier.get());
  check_closed(OTF2_Archive_Close(earlier.release()));
  const Path folder = Path(anchor).replace_extension();
  const Path aside = Path(anchor).replace_extension(".earlier");
  rename(folder, aside);
  remove(anchor);
  Archive archive = create_archive(anchor, ranks);
  rename(aside, folder);
  return archive;
}

/// Each thread, and then each rank that was not recorded, with a null thread.
std::vector<std::pair<OTF2_LocationRef, const Thread*>> list_locations(const Selection& selection) {
  std::vector<std::pair<OTF2_LocationRef, const Thread*>> locations;
  for (const Thread* thread : selection.threads())
    locations.emplace_back(location_of(selection.position(thread->rank), thread->number), thread);
  for (const Rank rank : selection.ranks()) {
    if (!selection.run().processes[rank].recorded())
      locations.emplace_back(location_of(selection.position(rank), 0), nullptr);
  }
  return locations;
}

void write(const Selection& selection, const Path& anchor, Progress& progress) {
  const EventContext context(selection);
  const auto locations = list_locations(selection);
  // Only the last handle lists all ranks. libotf2 clears a chunk of that size for each location.
  const auto listed_from = [&](std::size_t first) {
    return first + foreign::kLocationsPerHandle < locations.size() ? 0 : selection.ranks().size();
  };
  Archive archive = create_archive(anchor, listed_from(0));
  std::vector<std::uint64_t> events(locations.size());
  std::atomic<std::size_t> done = 0;
  for (std::size_t first = 0; first < locations.size(); first += foreign::kLocationsPerHandle) {
    if (first != 0) archive = reopen_archive(std::move(archive), anchor, listed_from(first));
    const std::size_t count = std::min(foreign::kLocationsPerHandle, locations.size() - first);
    parallel_for(count, [&](std::size_t index) {
      const auto [location, thread] = locations[first + index];
      events[first + index] = write_location(archive.get(), context, location, thread);
      progress.show(static_cast<double>(++done) / static_cast<double>(events.size()));
    });
  }
  close_locations(archive.get());
  write_definitions(selection, context.inventory, events,
                    check(OTF2_Archive_GetGlobalDefWriter(archive.get())));
  check_closed(OTF2_Archive_Close(archive.release()));
}

}  // namespace

Exporter exporter() {
  return {"otf2", outputs, wrote,
          write,  true,    "Samples are left out. --to parallax keeps them whole."};
}

}  // namespace parallax::exporting::otf2
