// Decides what a thread is doing inside each region of an archive.
#include "import/otf2/definitions.h"
#include "store/symbolizer.h"
#include "store/typed_text.h"

namespace parallax::import::otf2 {
namespace {

using Raw = RawDefinitions;

bool has(std::string_view text, std::string_view word) {
  return text.find(word) != std::string_view::npos;
}

/// "mpi_send_", "MPI_SEND" and "MPI_Send()" all become "MPI_Send".
std::string standard_mpi_name(const std::string& name) {
  std::string plain = lower_case(name.substr(0, name.find_first_of("( ")));
  plain.erase(plain.find_last_not_of('_') + 1);
  if (!plain.starts_with("mpi_")) return name;
  for (char& letter : std::span(plain).first(5))
    letter = static_cast<char>(std::toupper(letter & 0xFF));
  return plain;
}

bool is_device_paradigm(OTF2_Paradigm paradigm) {
  return paradigm == OTF2_PARADIGM_CUDA || paradigm == OTF2_PARADIGM_HIP ||
         paradigm == OTF2_PARADIGM_OPENCL || paradigm == OTF2_PARADIGM_OPENACC;
}

/// The bodies of constructs are the program's own work; the rest is the runtime's.
Activity openmp_activity(OTF2_RegionRole role, const std::string& name) {
  switch (role) {
    case OTF2_REGION_ROLE_BARRIER:
    case OTF2_REGION_ROLE_IMPLICIT_BARRIER:
    case OTF2_REGION_ROLE_CRITICAL:
    case OTF2_REGION_ROLE_ATOMIC:
    case OTF2_REGION_ROLE_ORDERED:
    case OTF2_REGION_ROLE_FLUSH:
    case OTF2_REGION_ROLE_TASK_CREATE:
    case OTF2_REGION_ROLE_TASK_WAIT:
    case OTF2_REGION_ROLE_WRAPPER:
    case OTF2_REGION_ROLE_UNKNOWN:
      return Activity::openmp;
    case OTF2_REGION_ROLE_ARTIFICIAL:
      return has(name, "idle") ? Activity::idle : Activity::openmp;
    case OTF2_REGION_ROLE_FUNCTION:  // all that EZTrace ever says
      return has(name, "barrier") || has(name, "lock") || has(name, "wait") ? Activity::openmp
                                                                            : Activity::compute;
    default:
      return Activity::compute;
  }
}

/// Tracers that use OMPT give the role "parallel" to each thread's share, as Score-P always does.
Construct openmp_construct(OTF2_RegionRole role, const std::string& name) {
  switch (role) {
    case OTF2_REGION_ROLE_PARALLEL:
      return Construct::body;
    case OTF2_REGION_ROLE_BARRIER:
    case OTF2_REGION_ROLE_IMPLICIT_BARRIER:
      return Construct::barrier;
    case OTF2_REGION_ROLE_CRITICAL:
    case OTF2_REGION_ROLE_ATOMIC:
    case OTF2_REGION_ROLE_ORDERED:
      return Construct::acquire;
    case OTF2_REGION_ROLE_TASK:
    case OTF2_REGION_ROLE_TASK_UNTIED:
      return has(name, "implicit") ? Construct::body : Construct::task;
    case OTF2_REGION_ROLE_TASK_CREATE:
      return Construct::spawn;
    case OTF2_REGION_ROLE_TASK_WAIT:
      return Construct::taskwait;
    case OTF2_REGION_ROLE_UNKNOWN:
      return has(name, "parallel") ? Construct::parallel : Construct::none;
    case OTF2_REGION_ROLE_WRAPPER:
    case OTF2_REGION_ROLE_FUNCTION:
      if (has(name, "barrier")) return Construct::barrier;
      if (has(name, "unset_") || has(name, "unlock")) return Construct::release;
      return has(name, "set_") && has(name, "lock") ? Construct::acquire : Construct::none;
    default:
      return Construct::none;
  }
}

class Classifier {
 public:
  Classifier(const Raw& raw, Dialect dialect)
      : raw_(raw),
        dialect_(dialect),
        names_paradigms_(
            std::ranges::count(raw.regions, OTF2_PARADIGM_MPI, &Raw::Region::paradigm) != 0) {}

  /// Sets the activity, and the flags that do not follow from it.
  RegionInfo classify(const Raw::Region& region) const {
    if (dialect_ == Dialect::parallax) {
      if (const auto kind = foreign::region_kind(raw_.text(region.description)))
        return {.activity = kind->first, .construct = kind->second};
    }
    const std::string name = lower_case(raw_.text(region.name));
    const bool eztrace = dialect_ == Dialect::eztrace;
    if (is_mpi(region, name)) return {.activity = Activity::mpi};
    if (eztrace && name == "working") return {.is_ignored = true};
    if (is_tracer(region, name)) return {.activity = Activity::recorder};
    if (region.paradigm == OTF2_PARADIGM_OPENMP || name.starts_with("!$omp") ||
        (eztrace && name.starts_with("openmp "))) {
      return {.activity = openmp_activity(region.role, name),
              .construct = openmp_construct(region.role, name),
              .is_openmp = true};
    }
    if (is_device_paradigm(region.paradigm) && region.role != OTF2_REGION_ROLE_FUNCTION) {
      return {.activity = Activity::other, .is_device_call = true};
    }
    const bool synchronises =
        region.paradigm == OTF2_PARADIGM_PTHREAD || region.paradigm == OTF2_PARADIGM_SHMEM ||
        region.paradigm == OTF2_PARADIGM_GASPI ||
        (eztrace && (name.starts_with("pthread_") || name.starts_with("sem_")));
    return {.activity = synchronises ? Activity::other : Activity::compute};
  }

 private:
  bool is_mpi(const Raw::Region& region, const std::string& name) const {
    if (region.paradigm == OTF2_PARADIGM_MPI) return region.role != OTF2_REGION_ROLE_ARTIFICIAL;
    if (names_paradigms_ || !name.starts_with("mpi_")) return false;
    // A program may have a function "mpi_setup", but "MPI_" is reserved.
    return raw_.text(region.name).starts_with("MPI_") ||
           mpi_role(standard_mpi_name(name)) != MpiRole::other;
  }

  bool is_tracer(const Raw::Region& region, const std::string& name) const {
    if (dialect_ == Dialect::eztrace) return name.starts_with("eztrace ");
    const bool artificial = region.paradigm == OTF2_PARADIGM_MEASUREMENT_SYSTEM ||
                            region.role == OTF2_REGION_ROLE_ARTIFICIAL;
    return artificial && has(name, "flush");
  }

  const Raw& raw_;
  Dialect dialect_;
  bool names_paradigms_;
};

void define_contexts(const Raw& raw, const RefMap<std::string>& names, RunWriter& writer,
                     Definitions& definitions) {
  const auto site = [&](const Raw::Context* context) {
    const std::string* function = context == nullptr ? nullptr : find(names, context->region);
    if (function == nullptr) return kUnknownSite;
    const auto* place = find(raw.places, context->place);
    return place == nullptr ? writer.site({*function})
                            : writer.site({*function, raw.text(place->first), place->second});
  };
  for (const auto& [ref, context] : raw.contexts) {
    definitions.contexts[ref] = {context.region, site(&context),
                                 site(find(raw.contexts, context.parent))};
  }
}

}  // namespace

void define_regions(const RawDefinitions& raw, RunWriter& writer, Definitions& definitions) {
  const Classifier classifier(raw, definitions.dialect);
  const bool foreign_names = definitions.dialect != Dialect::parallax;
  RefMap<std::string> names;
  for (const Raw::Region& region : raw.regions) {
    RegionInfo info = classifier.classify(region);
    format::RegionDefinition definition{
        .name = raw.text(region.name), .activity = info.activity, .construct = info.construct};
    if (info.activity == Activity::mpi) {
      if (foreign_names) definition.name = standard_mpi_name(definition.name);
      info.role = mpi_role(definition.name);
      info.mode = send_mode(definition.name);
      info.is_poll = info.role == MpiRole::probe && definition.name.starts_with("MPI_I");
      info.frees_request = definition.name == "MPI_Request_free";
    } else if (foreign_names && definition.name.starts_with("_Z")) {
      definition.name = store::readable_name(definition.name);
    }
    // Without a line, the "file" is the name of a library or of the program.
    if (region.line != 0 || !foreign_names) {
      definition.file = raw.text(region.file);
      definition.line = region.line;
    }
    info.id = writer.region(definition);
    // The region's line is where it starts, not where it makes a call.
    if (info.activity == Activity::compute) {
      info.as_caller = writer.site({definition.name, definition.file});
    }
    definitions.regions[region.ref] = info;
    names[region.ref] = std::move(definition.name);
  }
  define_contexts(raw, names, writer, definitions);
  definitions.team = {
      .id = writer.region({"OpenMP parallel", Activity::openmp, "", 0, Construct::parallel}),
      .activity = Activity::openmp,
      .construct = Construct::parallel,
      .is_openmp = true};
  definitions.made = {.idle = writer.region({"idle", Activity::idle, "", 0, Construct::asleep}),
                      .flush = writer.region({"trace buffer flush", Activity::recorder}),
                      .stray_mpi = writer.region({"unnamed MPI call", Activity::mpi}),
                      .copy_in = writer.region({"copy to the device", Activity::other}),
                      .copy_out = writer.region({"copy from the device", Activity::other})};
}

}  // namespace parallax::import::otf2
