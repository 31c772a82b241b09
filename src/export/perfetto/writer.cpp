#include "export/perfetto/writer.h"

#include <map>

#include "export/output.h"
#include "export/part_names.h"
#include "export/perfetto/protobuf.h"
#include "export/sample_walk.h"
#include "export/walk.h"
#include "format/totals.h"
#include "store/messages.h"

namespace parallax::exporting::perfetto {
namespace {

// The numbers of the fields in Perfetto's perfetto_trace.proto, by message.
constexpr int kPacket = 1;
namespace packet {
constexpr int kTime = 8, kSequence = 10, kEvent = 11, kInterned = 12, kFlags = 13, kTrack = 60;
constexpr int kStateCleared = 1, kNeedsState = 2;
}  // namespace packet
namespace track {
constexpr int kUuid = 1, kName = 2, kProcess = 3, kThread = 4, kParent = 5, kCounter = 8;
constexpr int kPid = 1, kTid = 2, kThreadName = 5, kProcessName = 6;
}  // namespace track
namespace event {
constexpr int kCategory = 3, kArgument = 4, kType = 9, kName = 10, kTrack = 11, kOwnName = 23,
              kCounterValue = 30, kSource = 34, kRealValue = 44, kFlow = 47, kFlowEnd = 48;
constexpr int kArgumentName = 1, kArgumentValue = 3, kArgumentText = 6;
enum Type { begin = 1, end = 2, instant = 3, counter = 4 };
}  // namespace event
namespace interned {
constexpr int kCategories = 1, kNames = 2, kArgumentNames = 3, kSources = 4;
constexpr int kId = 1, kText = 2, kFunction = 3, kLine = 4;
}  // namespace interned

/// Interned numbers count from 1. The names of regions follow these.
enum Name : std::uint8_t { kSend = 1, kReceive, kNotRecorded, kFirstRegion };
enum Argument : std::uint8_t { kPeer = 1, kTag, kBytes, kPolls, kPollingTime, kUnfinished, kStack };

constexpr std::uint64_t kNotesTrack = 1;

/// The first packet of every export.
std::string signature() {
  std::string bytes;
  Protobuf out(bytes);
  out.message(kPacket, [&] {
    out.message(packet::kTrack, [&] {
      out.number(track::kUuid, kNotesTrack);
      out.text(track::kName, "Notes from Parallax");
    });
  });
  return bytes;
}

class Trace {
 public:
  Trace(const Selection& selection, const Path& path)
      : selection_(selection),
        run_(selection.run()),
        reader_(run_),
        output_(path),
        out_(output_.buffer()),
        next_track_(thread_track(run_.threads.size())) {
    output_.buffer() = signature();
    add_packet(packet::kStateCleared, packet::kInterned, [this] { intern_everything(); });
    for (const Warning& warning : selection.warnings()) {
      add_event(selection.window().begin, kNotesTrack, event::instant,
                [&] { out_.text(event::kOwnName, warning.text); });
    }
    for (const EventType& type : run_.event_types) {
      if (type.meaning != format::Meaning::state) types_[type.id] = &type;
    }
  }

  void add_thread(const Thread& thread) {
    describe(thread);
    const std::uint64_t track = thread_track(&thread - run_.threads.data());
    CallWalk calls(selection_, thread, reader_);
    while (const Step* step = calls.next()) {
      if (step->kind != Step::Kind::leave) {
        add_event(step->span.begin, track, event::begin, [&] { describe(*step); });
      }
      if (step->kind != Step::Kind::enter) add_event(step->span.end, track, event::end, [] {});
    }
    add_values(thread, track);
    add_samples(thread, track);
  }

  /// An arrow from a mark in the sending call to one in the call that completes the receive.
  void add_message(const MatchedMessage& message) {
    const Span window = selection_.window();
    if (selection_.position(message.sender) < 0 || selection_.position(message.receiver) < 0 ||
        !window.touches(message.send.start) || !window.touches(message.receive.done)) {
      return;
    }
    const Nanos sent = selection_.clip(message.send.start).begin;
    const Span done = selection_.clip(message.receive.done);
    // Perfetto takes the earlier mark for the arrow's start.
    const Nanos received = std::max({done.begin, done.end - 1, sent});
    const auto mark = [&](Name name, int flow, Rank peer) {
      out_.number(event::kName, name);
      out_.fixed64(flow, flows_);
      add_argument(kPeer, peer);
      add_argument(kTag, static_cast<std::uint32_t>(message.tag));
      add_argument(kBytes, message.bytes);
    };
    ++flows_;
    add_event(sent, thread_track(message.send.start_thread), event::instant,
              [&] { mark(kSend, event::kFlow, message.receiver); });
    add_event(received, thread_track(message.receive.done_thread), event::instant,
              [&] { mark(kReceive, event::kFlowEnd, message.sender); });
  }

  void finish() { output_.finish(); }

 private:
  static std::uint64_t thread_track(std::size_t thread) { return kNotesTrack + 1 + thread; }

  template <class Fill>
  void add_packet(int flags, int field, Fill fill, std::optional<Nanos> time = {}) {
    out_.message(kPacket, [&] {
      if (time) out_.number(packet::kTime, *time);
      out_.number(packet::kSequence, 1);
      if (flags != 0) out_.number(packet::kFlags, flags);
      out_.message(field, fill);
    });
    output_.spill();
  }

  template <class Fill>
  void add_event(Nanos time, std::uint64_t track, event::Type type, Fill fill) {
    const auto fill_event = [&] {
      out_.number(event::kType, type);
      out_.number(event::kTrack, track);
      fill();
    };
    add_packet(packet::kNeedsState, packet::kEvent, fill_event, time);
  }

  void add_argument(Argument name, std::uint64_t value) {
    out_.message(event::kArgument, [&] {
      out_.number(event::kArgumentName, name);
      out_.number(event::kArgumentValue, value);
    });
  }

  void intern_everything() {
    std::map<int, std::uint64_t> counts;
    const auto intern = [&](int table, std::string_view text) {
      out_.message(table, [&] {
        out_.number(interned::kId, ++counts[table]);
        out_.text(interned::kText, text);
      });
    };
    for (std::size_t activity = 0; activity < kActivityCount; ++activity) {
      intern(interned::kCategories, activity_name(static_cast<Activity>(activity)));
    }
    for (const char* name : {"send", "receive", "not recorded"}) intern(interned::kNames, name);
    for (const Region& region : run_.regions) intern(interned::kNames, region.name);
    for (const char* name :
         {"peer", "tag", "bytes", "failed_polls", "polling_ns", "unfinished", "stack"}) {
      intern(interned::kArgumentNames, name);
    }
    for (SiteId id = 1; id < run_.sites.size(); ++id) {
      const Site& site = run_.sites[id];
      out_.message(interned::kSources, [&] {
        out_.number(interned::kId, id);
        out_.text(interned::kText, site.file.empty() ? site.module : site.file);
        out_.text(interned::kFunction, site.function);
        if (site.line != 0) out_.number(interned::kLine, site.line);
      });
    }
  }

  /// A process's id is that of its first thread, as on Linux. Id 0 is the kernel's.
  void describe(const Thread& thread) {
    const Process& process = run_.processes[thread.rank];
    const std::uint64_t pid = process.first_thread + 1;
    if (thread.number == 0) {
      const std::string host = process.host.empty() ? "" : " on " + process.host;
      add_packet(0, packet::kTrack, [&] {
        out_.number(track::kUuid, next_track_++);
        out_.message(track::kProcess, [&] {
          out_.number(track::kPid, pid);
          out_.text(track::kProcessName, "rank " + std::to_string(thread.rank) + host);
        });
      });
    }
    add_packet(0, packet::kTrack, [&] {
      out_.number(track::kUuid, thread_track(process.first_thread + thread.number));
      out_.message(track::kThread, [&] {
        out_.number(track::kPid, pid);
        out_.number(track::kTid, pid + thread.number);
        out_.text(track::kThreadName,
                  thread.name.empty() ? "thread " + std::to_string(thread.number) : thread.name);
      });
    });
  }

  void describe(const Step& step) {
    if (step.kind == Step::Kind::hole) return out_.number(event::kName, kNotRecorded);
    out_.number(event::kName, kFirstRegion + step.region);
    out_.number(event::kCategory, static_cast<int>(run_.regions[step.region].activity) + 1);
    if (step.site != kUnknownSite) out_.number(event::kSource, step.site);
    if (step.kind == Step::Kind::unfinished) add_argument(kUnfinished, 1);
    if (step.kind == Step::Kind::polls) {
      add_argument(kPolls, step.polls);
      add_argument(kPollingTime, step.inside);
    }
    if (std::ranges::count_if(step.parts, has_peer) == 1) {
      const Part& part = *std::ranges::find_if(step.parts, has_peer);
      add_argument(kPeer, part.peer);
      if (has_tag(part)) add_argument(kTag, static_cast<std::uint32_t>(part.tag));
    }
    std::uint64_t bytes = 0;
    for (const Part& part : step.parts) bytes += format::bytes_moved(part);
    if (bytes != 0) add_argument(kBytes, bytes);
  }

  /// Perfetto holds a value until the next, so a counter is shown by its running total.
  void add_values(const Thread& thread, std::uint64_t parent) {
    std::map<std::uint64_t, std::pair<std::uint64_t, std::uint64_t>> series;
    for (TableWalk<ValueRow> rows(selection_, thread, reader_); rows.peek(); rows.pop()) {
      const ValueRow& row = *rows.peek();
      const EventType* type = types_[row.type];
      std::uint64_t& uuid = series[row.type].first;
      std::uint64_t& value = series[row.type].second;
      if (uuid == 0) {
        add_packet(0, packet::kTrack, [&] {
          out_.number(track::kUuid, uuid = next_track_++);
          out_.number(track::kParent, parent);
          out_.text(track::kName,
                    type == nullptr ? "type " + std::to_string(row.type) : type->name);
          out_.message(track::kCounter, [] {});
        });
      }
      const bool is_counter = type != nullptr && type->meaning >= format::Meaning::counter;
      if (is_counter && row.value >= kMaxReading) continue;
      value = is_counter ? value + row.value : row.value;
      add_event(row.time, uuid, event::counter, [&] {
        type != nullptr && type->meaning == format::Meaning::real
            ? out_.fixed64(event::kRealValue, value)
            : out_.number(event::kCounterValue, value);
      });
    }
  }

  void add_samples(const Thread& thread, std::uint64_t parent) {
    if (thread.samples.empty()) return;
    const std::uint64_t uuid = next_track_++;
    add_packet(0, packet::kTrack, [&] {
      out_.number(track::kUuid, uuid);
      out_.number(track::kParent, parent);
      out_.text(track::kName, "samples");
    });
    for_each_sample(selection_, thread, reader_,
                    [&](const SampleChunk::Sample& sample, std::span<const SampledFrame> frames) {
                      std::string stack;
                      for (const SampledFrame& frame : frames)
                        stack += site_text({frame.location(run_)}) + "\n";
                      add_event(sample.time, uuid, event::instant, [&] {
                        out_.text(event::kOwnName, frames.front().location(run_).function);
                        out_.number(event::kCategory,
                                    static_cast<std::uint64_t>(sample.activity) + 1);
                        out_.message(event::kArgument, [&] {
                          out_.number(event::kArgumentName, kStack);
                          out_.text(event::kArgumentText, stack);
                        });
                      });
                    });
  }

  const Selection& selection_;
  const Run& run_;
  ChunkReader reader_;
  Output output_;
  Protobuf out_;
  std::map<std::uint64_t, const EventType*> types_;
  std::uint64_t next_track_;
  std::uint64_t flows_ = 0;
};

void write(const Selection& selection, const Path& path, Progress& progress) {
  Trace trace(selection, path);
  const auto threads = static_cast<double>(selection.threads().size());
  double done = 0;
  for (const Thread* thread : selection.threads()) {
    trace.add_thread(*thread);
    progress.show(++done / threads / 2);
  }
  if (!selection.run().unrecorded.partners) {
    const Span whole = selection.run().span;
    std::uint32_t count = 0;
    for_each_message(selection.run(), [&](const MatchedMessage& message) {
      trace.add_message(message);
      if (++count % 4096 != 0) return;
      progress.show(0.5 + seconds(message.receive.done.end - whole.begin) /
                              seconds(whole.length() + 1) / 2);
    });
  }
  trace.finish();
}

bool wrote(const Path& output) {
  return starts_with(output, signature());
}

}  // namespace

Exporter exporter() {
  return {"perfetto", single_file,
          wrote,      write,
          true,       "Samples are written with their stacks, but without their counters."};
}

}  // namespace parallax::exporting::perfetto
