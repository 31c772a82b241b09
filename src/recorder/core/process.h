// What the threads of a recorded process share.
#pragma once

#include "format/settings.h"
#include "recorder/core/definitions.h"
#include "recorder/core/kept_time.h"

namespace parallax::recorder {

struct RecordedProcess {
  RecordedProcess(const format::Settings& given, std::string path, bool maps)
      : settings(given), file(std::move(path)), kept(given.totals_only), may_map(maps) {}

  /// Tells the run's reader. Equal texts are shown once for the whole job.
  void note(const std::string& text, const format::Unrecorded& unrecorded = {}) {
    file.define(format::encode(format::NoteRecord{text, false, unrecorded}));
  }

  const format::Settings& settings;
  ProcessFile file;
  Definitions definitions{file};
  KeptTime kept;
  bool may_map;  ///< a write to a mapped file in the run's folder cannot raise SIGBUS
  std::atomic<bool> has_devices = false;
};

}  // namespace parallax::recorder
