// What the parts of calls are called in other tools' files.
#pragma once

#include <array>

#include "format/op.h"

namespace parallax::exporting {

constexpr std::string_view part_name(PartKind kind) {
  constexpr std::array<std::string_view, kPartKindCount> kNames = {
      "send",     "send_done",  "receive_post",    "receive",    "probe",     "cancelled",
      "released", "collective", "collective_gets", "done",       "neighbour", "joined",
      "put",      "get",        "file_read",       "file_write", "awaited",   "team"};
  return kNames[static_cast<std::size_t>(kind)];
}

constexpr std::string_view activity_name(Activity activity) {
  constexpr std::array<std::string_view, kActivityCount> kNames = {"compute", "mpi",      "openmp",
                                                                   "idle",    "recorder", "other"};
  return kNames[static_cast<std::size_t>(activity)];
}

/// Whether the part's `tag` is a message's tag.
constexpr bool has_tag(const Part& part) {
  return part.tag != kAny && (part.kind == PartKind::send || part.kind == PartKind::receive ||
                              part.kind == PartKind::receive_post || part.kind == PartKind::probe);
}

/// Whether the part's `peer` is a rank of the run.
constexpr bool has_peer(const Part& part) {
  return part.peer >= 0 && part.kind != PartKind::joined;
}

/// Whether the part's `bytes` were measured, even if they are 0.
constexpr bool has_size(const Part& part) {
  return part.bytes != 0 || part.kind == PartKind::send || part.kind == PartKind::receive;
}

}  // namespace parallax::exporting
