#include "cloud/azure/cluster_watch.h"

#include <spdlog/spdlog.h>

#include "base/text.h"

namespace bellows::azure {
namespace {

constexpr int kAskAgainAfter = 30;  // Refreshes.

bool is_in_transit(const AksState& state) {
  return state.provisioning == "starting" || state.provisioning == "stopping";
}

Restraint restraint_of(const AksState& state, std::string_view subject) {
  const auto because = [&](Hold hold, std::string_view condition) {
    return Restraint{hold, fmt::format("{} is {}", subject, condition)};
  };
  // A start that failed is over, whatever the power state still says.
  if (state.provisioning == "failed") return {};
  if (is_in_transit(state)) return because(Hold::kStopped, state.provisioning);
  if (state.power == "stopped") return because(Hold::kStopped, "stopped");
  if (state.provisioning == "deleting") return because(Hold::kFrozen, "being deleted");
  if (state.provisioning.starts_with("upgrading")) return because(Hold::kNoShrink, "upgrading");
  return {};
}

bool is_out_of_reach(const Error& error) {
  return error.kind != ErrorKind::kThrottled && error.kind != ErrorKind::kUnavailable;
}

}  // namespace

Restraint restraint_of(const AksState& cluster, const AgentPool* pool) {
  Restraint whole = restraint_of(cluster, "the AKS cluster");
  if (pool == nullptr) return whole;
  if (cluster.provisioning == "failed" && pool->state.provisioning == "starting") return whole;
  Restraint part = restraint_of(pool->state, "the AKS pool " + pool->name);
  return part.hold > whole.hold ? part : whole;
}

ClusterWatch::ClusterWatch(ArmClient& arm, const Config& config, std::function<void()> on_change)
    : arm_(arm),
      refresh_(config.refresh),
      on_change_(std::move(on_change)),
      name_(config.cluster_name),
      group_(config.cluster_resource_group),
      reading_(arm.loop()) {}

std::string ClusterWatch::url(std::string_view below) const {
  return arm_.cluster_url(group_, url_escape(name_) + std::string(below));
}

Task<> ClusterWatch::read_since(Instant earliest) {
  EventLoop& loop = arm_.loop();
  const auto turn = co_await reading_.acquire();
  if (read_at_ >= earliest || loop.now() < ask_again_at_) co_return;
  co_await wait_for_budget(loop, budget_);
  read_at_ = loop.now();
  const auto fetched = co_await fetch();

  const auto before = std::pair(cluster_, error_);
  error_ = fetched ? std::nullopt : std::optional(fetched.error());
  if (fetched || is_out_of_reach(*error_)) {
    cluster_ = fetched.value_or(std::nullopt);
    if (!cluster_) ask_again_at_ = loop.now() + kAskAgainAfter * refresh_;
  }
  if (before == std::pair(cluster_, error_)) co_return;
  if (error_) spdlog::info("The AKS cluster's state cannot be read: {}", error_->message);
  on_change_();
}

Task<Result<std::optional<ManagedCluster>>> ClusterWatch::fetch() {
  if (name_.empty() || group_.empty()) {
    const auto group = co_await arm_.send({.kind = CallKind::kCluster, .url = arm_.group_url()});
    if (!group) co_return std::unexpected(group.error());
    const Tags tags = strings_at(group->body, {"tags"});
    name_ = tag_value(tags, "aks-managed-cluster-name");
    group_ = tag_value(tags, "aks-managed-cluster-rg");
    if (name_.empty() || group_.empty()) co_return std::nullopt;
  }
  const auto reply = co_await arm_.send({.kind = CallKind::kCluster, .url = url()});
  if (!reply) co_return std::unexpected(reply.error());
  ManagedCluster cluster = parse_cluster(reply->body);
  if (cluster.state.provisioning.empty())
    co_return fail(ErrorKind::kUnavailable, "Azure's reply shows no state");
  co_return cluster;
}

const AgentPool* ClusterWatch::pool_of(const Definition& definition) const {
  if (!cluster_) return nullptr;
  const auto found = std::ranges::find(cluster_->pools, lower(definition.agent_pool),
                                       [](const AgentPool& pool) { return lower(pool.name); });
  return found == cluster_->pools.end() ? nullptr : &*found;
}

Restraint ClusterWatch::restraint(const Definition& definition) const {
  Restraint known = cluster_ ? restraint_of(cluster_->state, pool_of(definition)) : Restraint{};
  const bool is_unknown = error_ && !is_out_of_reach(*error_) && (cluster_ || definition.is_aks);
  if (!is_unknown || known.hold == Hold::kStopped) return known;
  return {Hold::kFrozen, "the AKS cluster's state cannot be read: " + error_->message};
}

bool ClusterWatch::is_calm() const {
  if (error_) return false;
  return !cluster_ || std::ranges::all_of(cluster_->pools, [this](const AgentPool& pool) {
    return restraint_of(cluster_->state, &pool).hold == Hold::kNone;
  });
}

bool ClusterWatch::is_changing() const {
  return cluster_ && (is_in_transit(cluster_->state) ||
                      std::ranges::any_of(cluster_->pools, is_in_transit, &AgentPool::state));
}

}  // namespace bellows::azure
