// A piece of one thread's timeline that decodes alone.
#pragma once

#include <span>
#include <vector>

#include "format/columns.h"
#include "format/frame.h"
#include "format/op.h"

namespace parallax {

/// Rows are in time order and do not overlap. Row i is `ops[op[i]]` from `begin[i]` to `end[i]`.
struct CallChunk {
  /// What a row of Form::polls stands for. The rest of its span is the program's own work.
  struct Polls {
    std::uint32_t row = 0;
    std::uint64_t count = 0;
    Nanos inside = 0;
    bool operator==(const Polls&) const = default;
  };
  struct OpenRegion {
    RegionId region = 0;
    SiteId site = kUnknownSite;
    bool operator==(const OpenRegion&) const = default;
  };

  /// Starts where the thread's previous chunk ends, so a missing chunk shows as a hole.
  Span span;
  std::vector<OpenRegion> open;  ///< the regions open at `span.begin`, outermost first
  std::vector<Op> ops;
  std::vector<Part> parts;
  std::vector<std::uint32_t> op;
  std::vector<Nanos> begin;
  std::vector<Nanos> end;
  std::vector<Polls> polls;  ///< one for each row of Form::polls, in order

  std::size_t rows() const { return op.size(); }
  std::span<const Part> parts_of(const Op& of) const {
    return std::span(parts).subspan(of.first_part, of.part_count);
  }
  bool operator==(const CallChunk&) const = default;
};

namespace format {

Frame encode_calls(const CallChunk& chunk, std::uint32_t thread, ColumnWriter& columns);

/// Checks every index and time, so that users of `chunk` need not. Throws DamagedData.
void decode_calls(const Frame& frame, ColumnReader& columns, CallChunk& chunk);

}  // namespace format
}  // namespace parallax
