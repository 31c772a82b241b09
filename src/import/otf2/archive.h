// An OTF2 archive open for reading. Every failure is an Error that names the file at fault.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <unordered_map>

#include "foreign/otf2.h"
#include "store/file.h"

namespace parallax::import::otf2 {

/// The base of whatever libotf2's callbacks work on. It carries their exceptions past the C code.
class CallbackTarget {
 public:
  template <class Work>
  OTF2_CallbackCode guard(Work work) {
    try {
      work();
      return stopped_ ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
    } catch (...) {
      failure_ = std::current_exception();
      return OTF2_CALLBACK_INTERRUPT;
    }
  }
  /// Ends the reading after the current record.
  void stop() { stopped_ = true; }
  bool stopped() const { return stopped_; }
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  bool stopped_ = false;
  std::exception_ptr failure_;
};

bool is_anchor(const Path& path);

/// The anchor, the definitions, and the files of the locations.
std::vector<Path> archive_files(const Path& anchor);

/// Different locations may be read by different threads at once.
class Archive {
 public:
  explicit Archive(const Path& anchor);

  const std::string& creator() const { return creator_; }
  Path definitions_file() const;

  void read_definitions(const OTF2_GlobalDefReaderCallbacks* callbacks, CallbackTarget& target);

  /// Call it once, before any of the following.
  void select(const std::vector<OTF2_LocationRef>& locations);
  /// Returns the location's number of events. Its definitions are its clock corrections and its own
  /// numbering.
  std::uint64_t prepare(OTF2_LocationRef location, bool with_definitions);
  /// `advance` is told of every batch of events that has been read.
  void read_events(OTF2_LocationRef location, const OTF2_EvtReaderCallbacks* callbacks,
                   CallbackTarget& target, const std::function<void(std::uint64_t)>& advance);

  /// Throws an Error that gives the cause for which `file` cannot be used.
  [[noreturn]] static void fail(const Path& file, const std::string& cause);
  Path file_of(OTF2_LocationRef location, const char* suffix = ".evt") const;

 private:
  using Reader = std::unique_ptr<OTF2_Reader, OTF2_ErrorCode (*)(OTF2_Reader*)>;

  Reader open_reader() const;
  std::uint64_t count_events(OTF2_LocationRef location) const;

  Path anchor_;
  Reader reader_;  ///< of the global definitions
  std::vector<Reader> location_readers_;
  std::unordered_map<OTF2_LocationRef, OTF2_Reader*> reader_of_;
  std::string creator_;
  std::uint64_t event_chunk_size_ = 0;
};

}  // namespace parallax::import::otf2
