#include "daemon/config_map_watch.h"

#include <spdlog/spdlog.h>

#include "daemon/objects.h"

namespace bellows {

ConfigMapWatch::ConfigMapWatch(KubeClient& client, const std::string& ns, std::string_view name,
                               Observer observe)
    : ref_{.ns = Symbol(ns), .name = std::string(name)},
      observe_(std::move(observe)),
      changed_(client.loop()),
      watch_(client, {.resource = kConfigMaps, .ns = ns, .fields = "metadata.name=" + ref_.name},
             {.seen = std::bind_front(&ConfigMapWatch::seen, this),
              .gone = std::bind_front(&ConfigMapWatch::gone, this),
              .state = std::bind_front(&ConfigMapWatch::state_changed, this)}) {}

Task<> ConfigMapWatch::settled() {
  while (!watch_.synced() && watch_.state() != WatchState::kForbidden) co_await changed_.wait();
}

void ConfigMapWatch::seen(const RawObject& object) {
  ref_.uid = object.uid;
  if (const auto map = parse_json(object.bytes)) observe_(strings_at(*map, {"data"}));
}

void ConfigMapWatch::gone(Uid uid) {
  if (uid != ref_.uid) return;  // A relist tells of the new one first.
  ref_.uid = {};
  observe_(std::nullopt);
}

void ConfigMapWatch::state_changed(WatchState state, const Error& why) {
  problem_.clear();
  if (state == WatchState::kForbidden) {
    problem_ = fmt::format("cannot watch the ConfigMap {}: {}", ref_.text(), why.message);
    spdlog::error("Cannot watch the ConfigMap {}: {}", ref_.text(), why.message);
  } else if (state != WatchState::kStale && ref_.uid == Uid()) {
    observe_(std::nullopt);
  }
  changed_.notify();
}

}  // namespace bellows
