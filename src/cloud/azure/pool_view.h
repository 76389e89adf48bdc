#pragma once

#include <memory>
#include <optional>
#include <set>

#include "cloud/azure/backend.h"
#include "cloud/azure/roster.h"
#include "cloud/azure/subscription.h"

namespace bellows::azure {

// Keeps one group read, and reports it whenever it changes.
class PoolView {
 public:
  PoolView(Subscription& subscription, Definition definition);

  // What the periodic list shows. For a tracked group that is only a reason to read, since the
  // list may be older than our last write.
  void listed(const Definition& definition);

  void track(bool is_managed);
  void node_changed(const ProviderId& id);
  void read_soon();
  void report();
  void retire() { is_retired_ = true; }  // Nothing more is reported.

  // Whoever reads or writes holds the turn, so no older state can follow a newer one.
  Task<Semaphore::Permit> take_turn() { return turn_.acquire(); }
  Task<Result<>> read();

  const Group& group() const { return group_; }  // As last reported.
  const Definition& definition() const { return definition_; }
  std::optional<VmSize> size() const;
  Roster& roster() { return roster_; }
  Backend& backend() { return *backend_; }

  bool is_tracked() const { return is_managed_ || group_.selection == Selection::kSelected; }
  std::optional<Instant> read_at() const { return read_at_; }  // When a read last ended.

 private:
  Task<> keep_reading();
  Duration next_pause();
  void look_for_upgrade(const std::vector<Vm>& vms);
  Restraint restraint();

  Subscription& subscription_;
  Definition definition_;
  Definition last_listed_;
  std::unique_ptr<Backend> backend_;
  Roster roster_;
  Group group_;

  std::optional<Error> error_;
  std::optional<Instant> read_at_;
  std::optional<Restraint> stop_;   // Outlasts a stop until what the start left has been read.
  std::set<std::string> outdated_;  // Instances on another image than the scale set's.
  Instant reimaged_at_;
  bool is_managed_ = false;
  bool is_retired_ = false;
  bool was_reported_ = false;
  bool is_read_wanted_ = false;
  bool is_reading_ = false;
  int second_looks_ = 0;
  Duration pause_{};

  Semaphore turn_;
  Signal wake_;
  Scope scope_;
};

}  // namespace bellows::azure
