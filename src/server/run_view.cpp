#include "server/run_view.h"

#include "analysis/samples/stacks.h"
#include "analysis/timeline/bursts.h"
#include "analysis/timeline/links.h"
#include "analysis/timeline/sampled_steps.h"
#include "server/overview.h"
#include "store/parallel.h"

namespace parallax::server {
namespace {

/// Of all that an index depends on. A file's date would not do: using an imported run touches it.
std::uint64_t identity_of(const Run& run) {
  std::uint64_t key = mix(fingerprint("/proc/self/exe"), checksum(run.recording.id));
  const auto add = [&](auto... values) { ((key = mix(key, values)), ...); };
  add(checksum(absolute(run.path).lexically_normal().string()), fingerprint(run.path));
  for (const Thread& thread : run.threads) {
    add(thread.life.begin, thread.life.end, thread.holes.size());
    for (const auto* track : {&thread.calls, &thread.values, &thread.samples}) {
      for (const ChunkRef& chunk : *track) add(chunk.span.end, chunk.offset, chunk.size);
    }
  }
  for (const Region& region : run.regions) add(checksum(region.name));
  for (const Site& site : run.sites) add(checksum(site.function), checksum(site.file), site.line);
  return key;
}

bool has_sampled_timeline(const Run& run) {
  return !run.unrecorded.timeline && has_samples(run);
}

}  // namespace

RunView::RunView(Run run, Window window, std::string label, Cache cache)
    : run_(std::move(run)),
      window_(std::move(window)),
      label_(std::move(label)),
      cache_(std::move(cache)),
      key_(identity_of(run_)),
      code_(has_sampled_timeline(run_) ? std::make_unique<CodeTable>(run_) : nullptr),
      metrics_(timeline::list_metrics(run_)),
      stretches_("Indexing the timeline",
                 [this](const zoom::OnProgress& progress) {
                   return index("stretches", [&](const Path& path) {
                     return zoom::index_stretches(run_, path, progress);
                   });
                 }),
      samples_("Indexing the samples",
               index_steps("samples",
                           [this](const Thread& thread, const auto& add) {
                             const auto visit = [&](Span span, std::span<const CodeId> lines) {
                               add({span.begin, span.length(), (*code_)[lines.back()].function});
                             };
                             timeline::for_each_sampled_step(run_, *code_, thread, run_.span,
                                                             visit);
                           })),
      bursts_("Indexing the regions",
              index_steps("bursts",
                          [this](const Thread& thread, const auto& add) {
                            if (!thread.is_cpu) return;
                            const auto visit = [&](const timeline::Burst& one) {
                              add({one.span.begin, one.span.length(), one.region, one.polling});
                            };
                            timeline::for_each_burst(run_, thread, run_.span, visit);
                          })),
      links_("Matching messages", std::bind_front(&RunView::make_links, this)),
      overview_("Finding out where the time went", [this](const zoom::OnProgress&) {
        let_timeline_go_first();
        return remember("overview", [&] { return overview_json(make_report(run_, window_)); });
      }) {
  for (const auto& owner : metrics_) {
    const timeline::Metric* metric = owner.get();
    const auto add_steps = [this, metric](const Thread& thread, const auto& add) {
      metric->for_each(thread, run_.span, [&](const timeline::Measure& one) {
        add({one.span.begin, one.span.length(), timeline::class_of(one.amount / one.per),
             one.absent});
      });
    };
    const std::string& id = metric->description().id;
    gradients_.try_emplace(id, "Indexing the bursts", index_steps("metric " + id, add_steps));
  }
}

const timeline::Metric& RunView::metric(const std::string& id) const {
  for (const auto& metric : metrics_) {
    if (metric->description().id == id) return *metric;
  }
  throw UsageError("this run has not measured " + id);
}

const zoom::StepIndex& RunView::gradient(const std::string& id) const {
  return *gradients_.at(metric(id).description().id).get();
}

bool RunView::has_links() const {
  return !run_.unrecorded.timeline && !run_.unrecorded.partners && run_.ranks() > 1;
}

std::uint64_t RunView::window_key(std::string_view name) const {
  const std::uint64_t span = mix(window_.span.begin, window_.span.end);
  return mix(mix(key_, checksum(name)), mix(span, checksum(window_.description)));
}

std::string RunView::remember(std::string_view name,
                              const std::function<std::string()>& make) const {
  const std::uint64_t key = window_key(name);
  if (const std::optional<zoom::PieceFile> kept = find(key))
    return kept->read(kept->pieces(0, 0).front().items);
  std::string result = make();
  const Path path = cache_.place(key, "zoom");
  static std::mutex one_writer;
  const std::lock_guard lock(one_writer);
  zoom::PieceWriter file(path);
  file.add({.items = file.write(result)});
  file.finish();
  return result;
}

std::optional<zoom::PieceFile> RunView::find(std::uint64_t key) const {
  const std::optional<Path> path = cache_.find(key, "zoom");
  return path ? zoom::PieceFile::open(*path) : std::nullopt;
}

RunView::Index RunView::index(std::string_view name,
                              const std::function<zoom::PieceFile(const Path&)>& make) const {
  const std::uint64_t key = mix(key_, checksum(name));
  if (std::optional<zoom::PieceFile> kept = find(key))
    return std::make_unique<zoom::StepIndex>(run_, std::move(*kept));
  const Path path = cache_.place(key, "zoom");
  Index made = std::make_unique<zoom::StepIndex>(run_, make(path));
  cache_.trim(path);
  return made;
}

Background<RunView::Index>::Make RunView::index_steps(std::string name, AddSteps add_steps) const {
  return [this, name = std::move(name),
          add_steps = std::move(add_steps)](const zoom::OnProgress& progress) {
    return index(name, [&](const Path& path) {
      const std::size_t threads = run_.threads.size();
      zoom::StepWriter writer(path, threads);
      std::atomic<std::size_t> done = 0;
      parallel_for(threads, [&](std::uint32_t thread) {
        add_steps(run_.threads[thread], [&](const zoom::Step& step) { writer.add(thread, step); });
        writer.end(thread);
        progress(static_cast<double>(++done) / static_cast<double>(threads));
      });
      return writer.finish();
    });
  };
}

void RunView::let_timeline_go_first() const {
  if (!run_.unrecorded.timeline) wait_for([this] { stretches(); });
}

Links RunView::make_links(const zoom::OnProgress& progress) const {
  let_timeline_go_first();
  const auto links_of = [this](timeline::LinkSet<zoom::PieceFile> files) {
    return Links{std::make_unique<zoom::StepIndex>(run_, std::move(files.waits)),
                 std::make_unique<zoom::StepIndex>(run_, std::move(files.path)),
                 zoom::MessageIndex(std::move(files.messages))};
  };
  const timeline::LinkSet<std::uint64_t> keys{mix(key_, checksum("waits")), window_key("path"),
                                              mix(key_, checksum("messages"))};
  auto waits = find(keys.waits), path = find(keys.path), messages = find(keys.messages);
  if (waits && path && messages)
    return links_of({std::move(*waits), std::move(*path), std::move(*messages)});
  const timeline::LinkSet<Path> paths{cache_.place(keys.waits, "zoom"),
                                      cache_.place(keys.path, "zoom"),
                                      cache_.place(keys.messages, "zoom")};
  Links links = links_of(timeline::index_links(run_, window_.span, paths, progress));
  cache_.trim(paths.messages);
  return links;
}

}  // namespace parallax::server
