#pragma once

#include <functional>
#include <map>

#include "cloud/provider.h"
#include "net/event_loop.h"

namespace bellows {

// How a provider that has no watch reads its cloud.
struct Polling {
  std::function<Task<Result<>>()> refresh;  // Reads and reports every group.
  std::function<Task<>()> pause;            // Waits after a refresh that worked.
  Duration longest_retry = 1min;
  std::function<bool()> is_throttled = [] { return false; };  // No retry is made while it is.
};

// Refreshes for ever, and tells the sink whenever the outcome changes.
Task<> keep_listing(EventLoop& loop, GroupSink& sink, Polling polling);

// Passes on to a sink only what has changed.
class Reporter {
 public:
  explicit Reporter(GroupSink& sink) : sink_(sink) {}

  void seen(Group group);
  void gone(const GroupId& id);

  const std::map<GroupId, Group>& reported() const { return reported_; }

 private:
  GroupSink& sink_;
  std::map<GroupId, Group> reported_;
};

}  // namespace bellows
