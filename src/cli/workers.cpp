#include "cli/workers.h"

#include "cli/output.h"
#include "launch/mpi_job.h"
#include "store/crew/crew.h"

namespace parallax::cli {
namespace {

class MpiLink : public crew::Link {
 public:
  explicit MpiLink(launch::Communicator& world) : world_(world) {}

  int worker() const override { return world_.rank(); }
  int workers() const override { return world_.size(); }
  void post(int to, int tag, std::string bytes) override { world_.post(std::move(bytes), to, tag); }
  std::optional<std::string> collect(int from, int tag) override {
    return world_.collect(from, tag);
  }
  void abort(const std::string& cause) override {
    say(cause);
    world_.abort(kFailed);
  }

 private:
  launch::Communicator& world_;
};

}  // namespace

int with_workers(const std::string& run, const std::function<void(Crew*)>& command) {
  const std::unique_ptr<launch::Communicator> world =
      launch::may_have_company() ? launch::join_job() : nullptr;
  if (!world || world->size() == 1) return reported([&] { command(nullptr); });
  MpiLink link(*world);
  crew::Mail mail(link);
  if (mail.worker() != 0) {
    const int status = reported([&] { crew::serve(mail, run); });
    if (status != 0) world->abort(status);
    return status;
  }
  Crew crew(mail);
  return reported([&] {
    crew.muster(run);
    command(&crew);
  });
}

}  // namespace parallax::cli
