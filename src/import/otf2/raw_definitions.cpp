#include "import/otf2/raw_definitions.h"

namespace parallax::import::otf2 {
namespace {

using Raw = RawDefinitions;
using Callbacks = OTF2_GlobalDefReaderCallbacks;

/// Registers `Handler`, a lambda without captures, which gets the definitions and the record.
template <class Handler, class... Fields>
void on(Callbacks* callbacks,
        OTF2_ErrorCode (*set)(Callbacks*, OTF2_CallbackCode (*)(void*, Fields...)), Handler) {
  set(callbacks, [](void* target, Fields... fields) {
    Raw& raw = *static_cast<Raw*>(static_cast<CallbackTarget*>(target));
    return raw.guard([&] { Handler()(raw, fields...); });
  });
}
#define ON(record, ...) \
  on(callbacks, OTF2_GlobalDefReaderCallbacks_Set##record##Callback, __VA_ARGS__)

void on_machine(Callbacks* callbacks) {
  ON(ClockProperties, [](Raw& raw, auto ticks, auto...) { raw.ticks_per_second = ticks; });
  ON(SystemTreeNode, [](Raw& raw, auto ref, auto name, auto kind, auto parent) {
    raw.nodes[ref] = {name, kind, parent};
  });
  ON(SystemTreeNodeDomain, [](Raw& raw, auto ref, auto domain) {
    if (domain != OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY || !raw.nodes.contains(ref)) return;
    raw.nodes[ref].shares_memory = true;
  });
  ON(LocationGroup, [](Raw& raw, auto ref, auto /*name*/, auto /*type*/, auto node, auto creator) {
    raw.location_groups[ref] = {node, creator};
  });
  ON(Location, [](Raw& raw, auto... fields) { raw.locations.push_back({fields...}); });
  ON(LocationProperty, [](Raw& raw, auto... fields) { raw.properties.push_back({fields...}); });
}

void on_program(Callbacks* callbacks) {
  ON(String, [](Raw& raw, auto ref, const char* text) { raw.strings[ref] = text; });
  ON(Region, [](Raw& raw, auto ref, auto name, auto /*symbol*/, auto description, auto role,
                auto paradigm, auto /*flags*/, auto file, auto line, auto /*last_line*/) {
    raw.regions.push_back({ref, name, description, role, paradigm, file, line});
  });
  ON(SourceCodeLocation, [](Raw& raw, auto ref, auto file, auto line) {
    raw.places[ref] = {file, line};
  });
  ON(CallingContext, [](Raw& raw, auto ref, auto... fields) { raw.contexts[ref] = {fields...}; });
  ON(MetricMember, [](Raw& raw, auto ref, auto name, auto description, auto /*source*/, auto mode,
                      auto type, auto...) {
    raw.metric_members.push_back({ref, name, description, mode, type});
  });
  ON(MetricClass, [](Raw& raw, auto ref, auto count, auto* members, auto...) {
    raw.metric_classes[ref].assign(members, members + count);
  });
  ON(MetricInstance, [](Raw& raw, auto ref, auto of, auto...) { raw.metric_instances[ref] = of; });
}

void on_communication(Callbacks* callbacks) {
  // EZTrace gives one number to several groups, so each kind of group has a table of its own.
  ON(Group, [](Raw& raw, auto ref, auto /*name*/, auto type, auto paradigm, auto flags, auto count,
               auto* members) {
    if (paradigm != OTF2_PARADIGM_MPI) return;
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS && raw.mpi_locations.empty()) {
      raw.mpi_locations.assign(members, members + count);
    } else if (type == OTF2_GROUP_TYPE_COMM_GROUP || type == OTF2_GROUP_TYPE_COMM_SELF) {
      raw.mpi_groups[ref] = {type == OTF2_GROUP_TYPE_COMM_SELF,
                             (flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS) != 0,
                             {members, members + count}};
    }
  });
  ON(Comm, [](Raw& raw, auto ref, auto name, auto group, auto parent, auto...) {
    raw.comms.push_back({ref, name, group, OTF2_UNDEFINED_GROUP, parent});
  });
  ON(InterComm, [](Raw& raw, auto ref, auto name, auto group, auto other, auto common, auto...) {
    raw.comms.push_back({ref, name, group, other, common});
  });
  ON(RmaWin,
     [](Raw& raw, auto ref, auto /*name*/, auto comm, auto...) { raw.windows[ref] = comm; });
}

#undef ON

}  // namespace

const std::string& RawDefinitions::text(OTF2_StringRef ref) const {
  static const std::string none;
  const std::string* found = find(strings, ref);
  return found == nullptr ? none : *found;
}

RawDefinitions read_raw_definitions(Archive& archive) {
  const std::unique_ptr<Callbacks, void (*)(Callbacks*)> callbacks(
      OTF2_GlobalDefReaderCallbacks_New(), OTF2_GlobalDefReaderCallbacks_Delete);
  on_machine(callbacks.get());
  on_program(callbacks.get());
  on_communication(callbacks.get());
  RawDefinitions raw;
  archive.read_definitions(callbacks.get(), raw);
  if (raw.ticks_per_second == 0) Archive::fail(archive.definitions_file(), "it defines no clock");
  return raw;
}

}  // namespace parallax::import::otf2
