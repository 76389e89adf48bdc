#pragma once

#include <functional>
#include <optional>
#include <string>

#include "daemon/config/live_config.h"
#include "kube/watch.h"

namespace bellows {

// Follows one ConfigMap, which need not exist.
class ConfigMapWatch {
 public:
  // Gets the data, or none if there is no such ConfigMap. Never called while that is unknown.
  using Observer = std::function<void(const std::optional<ConfigData>& data)>;

  ConfigMapWatch(KubeClient& client, const std::string& ns, std::string_view name,
                 Observer observe);

  // Ends once it has been read, or has turned out to be forbidden.
  Task<> settled();

  const ObjectRef& ref() const { return ref_; }
  const std::string& problem() const { return problem_; }  // Why it cannot be read now, if so.

 private:
  void seen(const RawObject& object);
  void gone(Uid uid);
  void state_changed(WatchState state, const Error& why);

  ObjectRef ref_;
  Observer observe_;
  std::string problem_;
  Signal changed_;
  Watch watch_;
};

}  // namespace bellows
