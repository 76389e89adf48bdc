#pragma once

#include <functional>
#include <memory>

#include "base/result.h"
#include "kube/client.h"
#include "kube/resource.h"

namespace bellows {

enum class WatchState {
  kStale,      // Not listed yet, or broken. A watch starts so. A routine reconnection is not this.
  kFresh,      // Every object has been handed over, and changes are arriving.
  kForbidden,  // Tried again slowly. The objects that were handed over are not taken back.
  kNotServed,  // The server has no such resource, so there are no objects. Tried again slowly.
};

// Called on the loop, never from the constructor. They may start requests and other watches, but
// must not destroy this one.
struct WatchHandlers {
  // The object is new or has changed. After a relist, only those that did are handed over again.
  std::function<void(const RawObject& object)> seen;

  // It was deleted, left the selection, or was missing from a relist.
  std::function<void(Uid uid)> gone;

  // On the first failure, and each change of state or kind of error. There is none for kFresh.
  std::function<void(WatchState state, const Error& why)> state;
};

// Lists and watches a selection until it is destroyed, through any failure. It keeps no object.
class Watch {
 public:
  Watch(KubeClient& client, ApiSelection selection, WatchHandlers handlers);
  ~Watch();

  WatchState state() const;
  bool synced() const;  // It has been fresh, or not served, at least once.

 private:
  class Reflector;
  std::unique_ptr<Reflector> reflector_;
};

}  // namespace bellows
