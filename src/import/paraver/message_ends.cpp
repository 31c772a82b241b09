#include "import/paraver/message_ends.h"

#include "foreign/extrae.h"

namespace parallax::import::paraver {
namespace {

/// A negative tag would be taken for a wildcard.
std::int32_t plain_tag(std::int64_t tag) {
  return static_cast<std::int32_t>(tag & std::numeric_limits<std::int32_t>::max());
}

}  // namespace

MessageEnds::MessageEnds(const Header& header, const Records& records, RunWriter& writer,
                         std::uint32_t thread, Tally& tally)
    : header_(header),
      thread_(thread),
      tally_(tally),
      sent_(records.sent, thread),
      received_(records.received, thread),
      track_(writer, thread) {}

Part MessageEnds::part_for(PartKind kind, std::uint32_t sender, std::uint32_t receiver,
                           std::uint64_t lane) const {
  const std::uint32_t other = kind == PartKind::send ? receiver : sender;
  const bool same_program = header_.program_of(sender) == header_.program_of(receiver);
  // Each pair of threads has its own order of posting.
  const std::uint64_t pair =
      std::uint64_t{header_.number_of(sender)} << 32 | header_.number_of(receiver);
  return {.kind = kind,
          .peer = same_program ? header_.world_rank(header_.task_of[other]) : kNoRank,
          .comm = pair == 0 && lane == 0 ? kWorldComm : mix(~pair, lane)};
}

void MessageEnds::keep(const Communication& message) {
  const auto receiver = static_cast<std::uint32_t>(message.receiver);
  const Nanos physical = message.physical_send;
  const std::int64_t first_task = header_.programs[header_.program_of(thread_)].first_task;
  track_.add({message.time + physical, -physical, message.logical_receive - physical,
              message.physical_receive - physical, header_.task_of[receiver] - first_task,
              header_.number_of(receiver), message.tag, message.bytes});
}

RequestId MessageEnds::new_request() {
  if (free_requests_.empty()) return ++requests_;
  std::ranges::pop_heap(free_requests_, std::greater());
  const RequestId request = free_requests_.back();
  free_requests_.pop_back();
  return request;
}

void MessageEnds::take_sends(Span span, const MpiCall& call, const MpiCall* next,
                             std::vector<Part>& parts) {
  for (bool has_one = false; sent_.time() <= span.end; sent_.advance(), has_one = true) {
    const Communication& message = sent_.row();
    if (next != nullptr && message.time == span.end) {
      const bool fits = span.length() == 0 && message.physical_send == 0;
      if (!call.sends || (has_one && !call.many) || (next->sends && !fits)) return;
    }
    Part& part = parts.emplace_back(part_for(
        PartKind::send, thread_, static_cast<std::uint32_t>(message.receiver), message.lane));
    part.detail = static_cast<std::uint8_t>(call.mode);
    part.tag = plain_tag(message.tag);
    part.bytes = message.bytes;
    keep(message);
    if (call.role == MpiRole::post) tally_.add(Oddity::immediate_send);
    if (message.tag == extrae::kTaskLinkTag && !call.sends) tally_.add(Oddity::task_link);
    if (message.physical_receive < 0) tally_.add(Oddity::backward_message);
    if (part.peer == kNoRank) tally_.add(Oddity::between_programs);
  }
}

void MessageEnds::take_receives(Span span, const MpiCall& call, const MpiCall* next,
                                std::vector<Part>& parts) {
  const bool blocks = call.role == MpiRole::receive || call.role == MpiRole::send_receive;
  for (bool has_one = false; received_.time() <= span.end; received_.advance(), has_one = true) {
    const Reception& message = received_.row();
    if (next != nullptr && message.time == span.end) {
      const bool fits = call.posts || (blocks && message.until_complete == 0);
      if (!fits || (has_one && !call.many)) return;
    }
    Part part = part_for(PartKind::receive, static_cast<std::uint32_t>(message.sender), thread_,
                         message.lane);
    part.tag = plain_tag(message.tag);
    part.bytes = message.bytes;
    const Nanos done = message.time + message.until_complete;
    if (done > span.end || (done == span.end && call.posts && next != nullptr)) {
      part.request = new_request();
      posted_.push_back({done, posts_++, part});
      std::ranges::push_heap(posted_, std::greater());
      part.kind = PartKind::receive_post;
      part.bytes = 0;
    }
    parts.push_back(part);
  }
}

void MessageEnds::take(Span span, const MpiCall& call, const MpiCall* next,
                       std::vector<Part>& parts) {
  if (sent_.time() <= span.end) take_sends(span, call, next, parts);
  if (received_.time() <= span.end) take_receives(span, call, next, parts);
  const bool waits = call.role == MpiRole::wait || call.role == MpiRole::test;
  for (bool has_one = false; !posted_.empty() && posted_[0].done <= span.end; has_one = true) {
    const bool could_be_next = next != nullptr && posted_[0].done == span.end;
    if (could_be_next && (!waits || (has_one && !call.many))) return;
    parts.push_back(posted_[0].part);
    free_requests_.push_back(parts.back().request);
    std::ranges::push_heap(free_requests_, std::greater());
    std::ranges::pop_heap(posted_, std::greater());
    posted_.pop_back();
  }
}

void MessageEnds::finish() {
  for (; !sent_.done(); sent_.advance()) keep(sent_.row());
  track_.flush();
}

}  // namespace parallax::import::paraver
