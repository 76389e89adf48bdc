#pragma once

#include <map>
#include <optional>

#include "cloud/common/admission.h"
#include "cloud/common/listing.h"
#include "cloud/externalgrpc/nodes.h"
#include "cloud/externalgrpc/plugin.h"

namespace bellows::externalgrpc {

// What the groups of one plug-in share.
struct Site {
  Site(EventLoop& loop, GrpcChannel channel, NodeReader read_node, SettingTexts defaults)
      : loop(loop),
        plugin(loop, std::move(channel)),
        nodes(std::move(read_node)),
        defaults(std::move(defaults)) {}

  EventLoop& loop;
  Plugin plugin;
  mutable Nodes nodes;  // Provider::interpret is the only place where Nodes show.
  SettingTexts defaults;
  std::optional<Symbol> gpu_label;
  std::optional<Reporter> reporter;
};

// One group of a plug-in. The protocol has no conditional write, and its sizes are differences, so
// a write that is sent twice counts twice. Orders therefore go one at a time, each after a fresh
// read, and none is sent while an earlier one may be missing from that read.
class NodeGroup {
 public:
  NodeGroup(Site& site, GroupId id) : site_(site), id_(std::move(id)), turn_(site.loop) {}

  Task<> refresh(Listed listed);
  void retire() { is_retired_ = true; }  // It reports no more.

  Task<Result<>> carry_out(const GrowGroup& order);
  Task<Result<>> carry_out(RemoveInstances order);
  Task<Result<>> carry_out(const WithdrawOrders& order);

 private:
  // Writes that were accepted, and that the plug-in's target does not show yet.
  struct Lag {
    int from = 0;
    int to = 0;
    Instant until;
  };
  // A write that got no answer, with the target before it.
  struct Doubt {
    int from = 0;
    Instant until;
  };

  Task<Result<>> read();
  Task<> read_definition();
  void take(int target, std::vector<Instance> instances);
  void report();

  int target() const { return lag_ ? lag_->to : stated_target_; }
  int staying() const;
  bool stays(const Instance& instance) const;
  std::vector<InstanceId> staying_among(const std::vector<InstanceId>& ids) const;

  // Starts the order, alone, once a fresh read can be trusted.
  Task<Result<>> in_turn(bool needs_exact_target, Task<Result<>> order);
  Task<Result<>> resize(int from, int to);
  Task<Result<>> remove(RemoveInstances order, std::vector<Departure> departures);
  InstanceState state_of(const InstanceId& id) const;
  Task<Result<NodeFacts>> node_to_delete(InstanceId id, bool never_ran);
  Task<Result<>> write(Task<Result<>> call, int to, std::vector<InstanceId> leaving);

  Site& site_;
  GroupId id_;
  Listed listed_;
  bool is_retired_ = false;
  Semaphore turn_;
  int orders_ = 0;  // Waiting or under way.

  int stated_target_ = 0;
  std::vector<Instance> instances_;
  bool has_unnamed_instance_ = false;
  std::optional<Error> unreadable_;
  std::optional<Lag> lag_;
  std::optional<Doubt> doubt_;
  std::map<InstanceId, Instant> deleted_;  // Counted as leaving until then, whatever is listed.

  Instant definition_due_;
  NodeTemplate template_;
  std::optional<ChosenOptions> options_;
  std::optional<double> price_;
  std::vector<std::string> problems_;
};

}  // namespace bellows::externalgrpc
