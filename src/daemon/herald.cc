#include "daemon/herald.h"

#include <spdlog/spdlog.h>

namespace bellows {
namespace {

using About = Notice::About;

void log(const Notice& notice) {
  // A burst has a notice for each of thousands of pods, and another for the group that says it all.
  const bool is_detail = notice.reason == "TriggeredScaleUp";
  const auto level = notice.is_warning ? spdlog::level::warn
                     : is_detail       ? spdlog::level::debug
                                       : spdlog::level::info;
  const std::string subject = notice.object.text();
  spdlog::log(level, "{}{}{}: {}", notice.reason, subject.empty() ? "" : " ", subject,
              notice.message);
}

}  // namespace

void Herald::group_seen(const Group& group) {
  if (group.object) {
    group_objects_[group.id] = *group.object;
  } else {
    group_objects_.erase(group.id);
  }
}

void Herald::announce(const Notice& notice) {
  log(notice);
  if (only_logs_) return;
  const auto record = [&](const std::string& api_version, const std::string& kind,
                          const ObjectRef* object) {
    if (object == nullptr) return;
    events_.record({.api_version = api_version,
                    .kind = kind,
                    .object = *object,
                    .is_warning = notice.is_warning,
                    .reason = std::string(notice.reason),
                    .message = notice.message,
                    .message_matters = object != &notice.object});
  };
  switch (notice.about) {
    case About::kPod:
      return record("v1", "Pod", &notice.object);
    case About::kNode:
      return record("v1", "Node", &notice.object);
    case About::kPriorities:
      return record("v1", "ConfigMap", priorities_);
    case About::kGroup:
      if (const auto own = group_objects_.find(GroupId(notice.object.name));
          own != group_objects_.end()) {
        record(own->second.api_version, own->second.kind, &own->second.ref);
      }
      [[fallthrough]];
    case About::kAutoscaler:
      return record("v1", "ConfigMap", status_);
  }
}

}  // namespace bellows
