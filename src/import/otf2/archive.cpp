#include "import/otf2/archive.h"

#include <fmt/core.h>
#include <otf2/OTF2_Pthread_Locks.h>

#include <strings.h>

namespace parallax::import::otf2 {
namespace {

// Every file is a series of chunks. A chunk starts with a mark, its byte order, and the numbers of
// its first and last event.
constexpr char kChunkMark = '\x03';
constexpr char kLittleEndian = '\x42';
constexpr std::size_t kChunkHeaderSize = 18;
constexpr std::string_view kEndOfFile = "\x02\x01";

/// `chunk` starts with its header.
template <class Number>
Number number_at(std::string_view chunk, std::size_t place) {
  std::array<char, sizeof(Number)> bytes{};
  chunk.copy(bytes.data(), bytes.size(), place);
  if (chunk[1] != kLittleEndian) std::ranges::reverse(bytes);
  return std::bit_cast<Number>(bytes);
}

bool starts_like_anchor(const Path& path) {
  std::string start;
  File::open(path).read(0, 6, start);
  return start.size() == 6 && start[0] == kChunkMark && start.ends_with("OTF2");
}

/// libotf2 believes the number of properties, and would work through billions of them.
void check_property_count(const Path& anchor) {
  constexpr std::size_t kFixedPart = 46;  // the machine, the creator and a description follow
  constexpr std::size_t kVersionPlace = 7;
  const File file = File::open(anchor);
  if (file.size() > OTF2_CHUNK_SIZE_MAX) throw DamagedData("it is too large for an anchor file");
  std::string bytes;
  file.read(0, file.size(), bytes);
  std::size_t place = kFixedPart;
  for (int text = 0; text < 3; ++text) place = std::min(bytes.size(), bytes.find('\0', place)) + 1;
  if (place > bytes.size()) throw DamagedData("it is cut short");
  if (bytes[kVersionPlace] == 1) return;  // the first version had none
  if (place + sizeof(std::uint32_t) > bytes.size() ||
      number_at<std::uint32_t>(bytes, place) > bytes.size()) {
    throw DamagedData("it claims more properties than it can hold");
  }
}

void check(OTF2_ErrorCode code) {
  if (code == OTF2_SUCCESS) return;
  const std::string complaint = foreign::take_otf2_complaint();
  throw DamagedData(complaint.empty() ? OTF2_Error_GetDescription(code) : complaint);
}

template <class Handle>
Handle* check(Handle* handle) {
  if (handle == nullptr) check(OTF2_ERROR_INVALID_DATA);
  return handle;
}

template <class Work>
void blame(const Path& file, Work work) {
  try {
    work();
  } catch (const DamagedData& cause) {
    Archive::fail(file, cause.what());
  }
}

/// libotf2 does not notice the end of a file: it reads on in whatever its buffer holds.
File open_whole(const Path& path) {
  File file = File::open(path);
  std::string end;
  if (file.size() > kChunkHeaderSize) file.read(file.size() - 2, 2, end);
  if (end != kEndOfFile) Archive::fail(path, "it is cut short, or is not an OTF2 file");
  return file;
}

/// A file cannot hold as many records as bytes.
void expect_end(std::uint64_t read, std::uint64_t limit) {
  if (read >= limit) throw DamagedData("it has no end");
}

}  // namespace

bool is_anchor(const Path& path) {
  std::error_code ignored;
  return is_regular_file(path, ignored) &&
         (strcasecmp(path.extension().c_str(), ".otf2") == 0 || starts_like_anchor(path));
}

std::vector<Path> archive_files(const Path& anchor) {
  std::vector<Path> files{anchor, Path(anchor).replace_extension(".def")};
  std::error_code absent;
  const Path folder = Path(anchor).replace_extension();
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    files.push_back(entry.path());
  }
  std::ranges::sort(files, {}, &Path::native);
  return files;
}

Archive::Archive(const Path& anchor) : anchor_(anchor), reader_(nullptr, OTF2_Reader_Close) {
  foreign::silence_otf2();
  if (!starts_like_anchor(anchor)) throw Error(anchor.string() + " is not an OTF2 anchor file");
  if (anchor.extension() != ".otf2") {
    throw Error(anchor.string() + " is an OTF2 anchor file, and its name must end in .otf2");
  }
  blame(anchor, [&] {
    check_property_count(anchor);
    reader_ = open_reader();
    std::uint64_t definition_chunk_size = 0;
    check(OTF2_Reader_GetChunkSize(reader_.get(), &event_chunk_size_, &definition_chunk_size));
    for (const std::uint64_t size : {event_chunk_size_, definition_chunk_size}) {
      if (size < OTF2_CHUNK_SIZE_MIN || size > OTF2_CHUNK_SIZE_MAX) {
        throw DamagedData(fmt::format("it claims chunks of {} bytes", size));
      }
    }
    char* name = nullptr;
    check(OTF2_Reader_GetCreator(reader_.get(), &name));
    const std::unique_ptr<char, void (*)(void*)> owned(name, std::free);
    if (owned) creator_ = owned.get();
  });
}

Archive::Reader Archive::open_reader() const {
  Reader reader(check(OTF2_Reader_Open(anchor_.c_str())), OTF2_Reader_Close);
  check(OTF2_Pthread_Reader_SetLockingCallbacks(reader.get(), nullptr));
  check(OTF2_Reader_SetSerialCollectiveCallbacks(reader.get()));
  return reader;
}

void Archive::fail(const Path& file, const std::string& cause) {
  throw Error(fmt::format("{} is damaged: {}", file.string(), cause));
}

Path Archive::definitions_file() const {
  return Path(anchor_).replace_extension(".def");
}

Path Archive::file_of(OTF2_LocationRef location, const char* suffix) const {
  return Path(anchor_).replace_extension() / (std::to_string(location) + suffix);
}

void Archive::read_definitions(const OTF2_GlobalDefReaderCallbacks* callbacks,
                               CallbackTarget& target) {
  const std::uint64_t limit = open_whole(definitions_file()).size();
  blame(definitions_file(), [&] {
    OTF2_GlobalDefReader* definitions = check(OTF2_Reader_GetGlobalDefReader(reader_.get()));
    check(OTF2_GlobalDefReader_SetCallbacks(definitions, callbacks, &target));
    std::uint64_t read = 0;
    const OTF2_ErrorCode code = OTF2_GlobalDefReader_ReadDefinitions(definitions, limit, &read);
    target.rethrow();
    check(code);
    expect_end(read, limit);
    check(OTF2_Reader_CloseGlobalDefReader(reader_.get(), definitions));
  });
}

void Archive::select(const std::vector<OTF2_LocationRef>& locations) {
  blame(definitions_file(), [&] {
    for (std::size_t index = 0; index < locations.size(); ++index) {
      if (index % foreign::kLocationsPerHandle == 0) location_readers_.push_back(open_reader());
      OTF2_Reader* reader = location_readers_.back().get();
      check(OTF2_Reader_SelectLocation(reader, locations[index]));
      reader_of_[locations[index]] = reader;
    }
    for (const Reader& reader : location_readers_) {
      check(OTF2_Reader_OpenDefFiles(reader.get()));
      check(OTF2_Reader_OpenEvtFiles(reader.get()));
    }
  });
}

std::uint64_t Archive::count_events(OTF2_LocationRef location) const {
  const File file = open_whole(file_of(location));
  std::string header;
  file.read((file.size() - 1) / event_chunk_size_ * event_chunk_size_, kChunkHeaderSize, header);
  std::uint64_t count = ~std::uint64_t{0};
  if (header.size() == kChunkHeaderSize && header[0] == kChunkMark) {
    count = number_at<std::uint64_t>(header, kChunkHeaderSize - sizeof count);
  }
  if (count > file.size()) fail(file.path(), "its last chunk has no valid header");
  return count;
}

std::uint64_t Archive::prepare(OTF2_LocationRef location, bool with_definitions) {
  const std::uint64_t count = count_events(location);
  const Path path = file_of(location, ".def");
  if (!with_definitions || (count == 0 && !exists(path))) return count;
  const std::uint64_t limit = open_whole(path).size();
  blame(path, [&] {
    OTF2_Reader* reader = reader_of_.at(location);
    OTF2_DefReader* definitions = check(OTF2_Reader_GetDefReader(reader, location));
    std::uint64_t read = 0;
    check(OTF2_DefReader_ReadDefinitions(definitions, limit, &read));
    expect_end(read, limit);
    check(OTF2_Reader_CloseDefReader(reader, definitions));
  });
  return count;
}

void Archive::read_events(OTF2_LocationRef location, const OTF2_EvtReaderCallbacks* callbacks,
                          CallbackTarget& target,
                          const std::function<void(std::uint64_t)>& advance) {
  constexpr std::uint64_t kBatch = 1 << 16;
  const std::uint64_t expected = count_events(location);
  blame(file_of(location), [&] {
    OTF2_Reader* reader = reader_of_.at(location);
    OTF2_EvtReader* events = check(OTF2_Reader_GetEvtReader(reader, location));
    check(OTF2_EvtReader_SetCallbacks(events, callbacks, &target));
    std::uint64_t total = 0;
    for (std::uint64_t read = kBatch; read == kBatch && total <= expected && !target.stopped();) {
      const OTF2_ErrorCode code = OTF2_EvtReader_ReadEvents(events, kBatch, &read);
      target.rethrow();
      if (!target.stopped()) check(code);
      total += read;
      advance(read);
    }
    if (total != expected && !target.stopped()) {
      throw DamagedData(fmt::format("it should hold {} events, and does not", expected));
    }
    check(OTF2_Reader_CloseEvtReader(reader, events));
  });
}

}  // namespace parallax::import::otf2
