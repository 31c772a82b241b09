// The two ways to a trace's records.
#pragma once

#include "export/paraver/body.h"
#include "export/paraver/pcf.h"

namespace parallax::exporting::paraver {

struct Draft {
  const Selection& selection;
  Layout& layout;
  Body& body;
  Pcf& pcf;
  Progress& progress;

  /// Collecting the records fills the first half of the progress bar.
  void show_thread(std::size_t index) const {
    progress.show(0.5 * static_cast<double>(index) / static_cast<double>(layout.objects().size()));
  }
};

/// For a run that was another tool's Paraver trace: its own records, as they were.
void copy_records(const Draft& draft);

/// For any other run: its rows, as Extrae would have written them.
void translate_rows(const Draft& draft);

}  // namespace parallax::exporting::paraver
