// Connects libotf2's event callbacks to C++ objects.
#pragma once

#include "import/otf2/archive.h"

namespace parallax::import::otf2 {

/// `Target` derives from CallbackTarget.
template <class Target>
class EventCallbacks {
 public:
  template <class... Fields>
  using Setter = OTF2_ErrorCode (*)(OTF2_EvtReaderCallbacks*,
                                    OTF2_CallbackCode (*)(OTF2_LocationRef, OTF2_TimeStamp,
                                                          std::uint64_t, void*, OTF2_AttributeList*,
                                                          Fields...));

  /// For each event, calls `target.begin_event(ticks, attributes)` and then `Handler`, a lambda
  /// without captures, with the target and the event's own fields.
  template <class Handler, class... Fields>
  void on(Setter<Fields...> set, Handler /*handler*/) {
    set(table_.get(), [](OTF2_LocationRef, OTF2_TimeStamp ticks, std::uint64_t, void* data,
                         OTF2_AttributeList* attributes, Fields... fields) {
      Target& target = *static_cast<Target*>(static_cast<CallbackTarget*>(data));
      return target.guard([&] {
        target.begin_event(ticks, attributes);
        Handler()(target, fields...);
      });
    });
  }

  /// Gives several kinds of event one handler.
  template <class Handler, class... Setters>
  void on_each(Handler handler, Setters... setters) {
    (on(setters, handler), ...);
  }

  const OTF2_EvtReaderCallbacks* table() const { return table_.get(); }

 private:
  std::unique_ptr<OTF2_EvtReaderCallbacks, void (*)(OTF2_EvtReaderCallbacks*)> table_{
      OTF2_EvtReaderCallbacks_New(), OTF2_EvtReaderCallbacks_Delete};
};

#define PARALLAX_EVENT(name) OTF2_EvtReaderCallbacks_Set##name##Callback

}  // namespace parallax::import::otf2
