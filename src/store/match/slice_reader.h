// Decodes chunks for many threads that take turns. With very many, each keeps only a slice of its
// chunk in memory. The other slices wait in a nameless file, since decoding the chunk anew for each
// would make a call cost more the more threads there are.
#pragma once

#include "store/chunk_reader.h"

namespace parallax::match {

class SliceReader {
 public:
  /// How far one thread has read in its chunk.
  class Bookmark {
    friend SliceReader;
    struct Parked {
      Nanos begin = 0;
      std::uint32_t rows = 0;
      std::uint32_t size = 0;
    };
    std::size_t row_ = 0;
    std::vector<Parked> parked_;  ///< the next one last
    std::uint64_t next_offset_ = 0;
    std::uint64_t offset_ = 0;  ///< of the thread's room in the file, which each chunk uses again
    std::size_t room_ = 0;
  };

  SliceReader(const Run& run, std::size_t threads_at_once);

  /// Fills `slice` with the chunk's next rows. Returns whether they reach its end. Only the first
  /// slice tells the open regions.
  bool read(const Thread& thread, const ChunkRef& ref, Bookmark& at, CallChunk& slice);

 private:
  void cut(std::size_t first_row, CallChunk& slice) const;
  /// Parks nothing if there is no room for it.
  void park_the_rest(Bookmark& at, CallChunk& scratch);
  void unpark(Bookmark& at, CallChunk& slice);

  ChunkReader reader_;
  std::size_t most_rows_;
  CallChunk whole_;
  format::ColumnWriter packer_{format::Packing::plain};
  format::ColumnReader unpacker_{format::Packing::plain};
  std::optional<File> file_;
  std::uint64_t file_size_ = 0;
  bool has_room_ = true;
};

}  // namespace parallax::match
