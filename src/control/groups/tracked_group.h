#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "control/groups/census.h"
#include "control/groups/forecast.h"
#include "control/groups/subtotal.h"
#include "control/memory.h"
#include "control/settings.h"
#include "plan/price.h"

namespace bellows {

// Everything that the core knows of one group.
struct TrackedGroup {
  Group report;
  ResolvedSettings settings;  // As its schedule has them now.
  Census census;
  Forecast forecast;
  Subtotal subtotal;

  Hold hold = Hold::kFrozen;  // The provider's, or a stricter one of our own.
  std::string hold_reason;
  Instant frozen_at;  // Or stopped.
  bool is_healthy = true;

  std::optional<Backoff> backoff;  // Kept after it ends, since the next one is longer.
  std::optional<Instant> grown_at;
  std::optional<Instant> emptied_at;
  std::set<InstanceId> parked;

  // Capacity ahead of need.
  ResolvedSettings unscheduled;
  Instant schedule_changes_at = kNever;
  int headroom_floor = 0;  // Below this size, removals would eat into its headroom.
  std::vector<Addition> additions;

  // Our own writes.
  std::optional<int> ordered;     // The target that a growth or withdrawal under way will leave.
  std::set<InstanceId> removing;  // Named in a removal that is under way.
  std::set<InstanceId> drained;   // Tainted by this process, and not ordered away since.
  int tries = 0;                  // Growths in a row that failed for a passing cause.
  Instant next_growth;            // After such a failure.
  Instant next_cleanup;           // After a failure to clear away dead instances.
  Duration cleanup_pause = 0s;
  NodeName spared_for;  // The last Node that was named as the reason to keep an overdue instance.

  // Other writers.
  struct Write {
    int from = 0;
    Instant at;
  };
  std::optional<int> known_target;  // What it is if nobody else writes.
  std::optional<Write> last_write;
  int reverts = 0;
  Instant unsure_until;  // A removal of ours that got no answer may yet land.

  const GroupId& id() const { return report.id; }
  ObjectRef ref() const { return {.name = report.id.str()}; }
  bool is_managed() const { return settings.managed; }
  bool is_writable() const { return is_managed() && hold < Hold::kFrozen; }
  bool is_writing() const { return ordered || !removing.empty(); }
  bool is_backed_off(Instant now) const { return backoff && now < backoff->until(); }

  int target() const { return std::max(report.target, ordered.value_or(0)); }

  // Of one node.
  Price price() const;

  // What its bounds apply to. An instance that someone else stopped may be started at any time.
  int size() const;

  // The target once the removals under way have ended. Some may have left it already.
  int staying() const;

  // Machines on their way that have no Node yet.
  int awaited() const;

  // The least that draining may leave it with.
  int floor() const;

  // When it is certain that a removal which might have landed until then has not.
  Instant known_by(Instant latest_landing) const;

  // It runs machines that we did not order, and none has ever been a node here.
  bool may_serve_another_cluster() const;

  bool has_instance_stopped_by_other() const;
  std::vector<InstanceId> restartable() const;
  GroupMemory memory() const;
  void recall(GroupMemory memory);
};

}  // namespace bellows
