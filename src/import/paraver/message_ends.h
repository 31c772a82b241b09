// Deals one thread's sends, posted receives and completed receives out to the calls they lie in.
#pragma once

#include "import/paraver/records.h"
#include "import/paraver/side_track.h"
#include "import/paraver/vocabulary.h"

namespace parallax::import::paraver {

class MessageEnds {
 public:
  MessageEnds(const Header& header, const Records& records, RunWriter& writer, std::uint32_t thread,
              Tally& tally);

  /// Of the first end that no call has taken, or kNever.
  Nanos next_time() const {
    return std::min({sent_.time(), received_.time(), posted_.empty() ? kNever : posted_[0].done});
  }

  /// Adds the parts of all ends up to the end of `span`. If another call, `next`, begins at that
  /// very time, it is left the ends that suit it better.
  void take(Span span, const MpiCall& call, const MpiCall* next, std::vector<Part>& parts);

  void finish();

 private:
  struct Posted {
    Nanos done = 0;
    std::uint64_t order = 0;
    Part part;
    bool operator>(const Posted& other) const {
      return std::tie(done, order) > std::tie(other.done, other.order);
    }
  };

  void take_sends(Span span, const MpiCall& call, const MpiCall* next, std::vector<Part>& parts);
  void take_receives(Span span, const MpiCall& call, const MpiCall* next, std::vector<Part>& parts);
  void keep(const Communication& message);
  Part part_for(PartKind kind, std::uint32_t sender, std::uint32_t receiver,
                std::uint64_t lane) const;
  RequestId new_request();

  const Header& header_;
  std::uint32_t thread_;
  Tally& tally_;
  Spill<Communication>::Reader sent_;
  Spill<Reception>::Reader received_;
  SideTrack<MessageRow> track_;
  std::vector<Posted> posted_;  ///< a heap, the first to complete on top
  std::uint64_t posts_ = 0;
  /// A heap. Using the lowest free number makes the ops of a loop repeat.
  std::vector<RequestId> free_requests_;
  RequestId requests_ = 0;
};

}  // namespace parallax::import::paraver
