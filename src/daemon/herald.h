#pragma once

#include <map>

#include "control/notice.h"
#include "kube/events.h"
#include "model/group.h"

namespace bellows {

// Makes the core's notices known: in the log, and as events on the objects that they concern.
class Herald {
 public:
  // The ConfigMaps are null when they are not in use. Otherwise they must outlive this.
  Herald(KubeClient& client, bool only_logs, bool keep_repeats, const ObjectRef* status,
         const ObjectRef* priorities)
      : only_logs_(only_logs),
        events_(client, keep_repeats),
        status_(status),
        priorities_(priorities) {}

  void group_seen(const Group& group);
  void group_gone(const GroupId& id) { group_objects_.erase(id); }

  void announce(const Notice& notice);
  Task<> flush() { return events_.flush(); }

 private:
  bool only_logs_;
  EventRecorder events_;
  const ObjectRef* status_;
  const ObjectRef* priorities_;
  std::map<GroupId, Group::Object> group_objects_;
};

}  // namespace bellows
