#include <set>

#include "base/text.h"
#include "cloud/azure/backend.h"

namespace bellows::azure {
namespace {

// One size of an AKS VirtualMachines pool. AKS makes and deletes the machines.
class VmPool final : public Backend {
 public:
  VmPool(ArmClient& arm, const Definition& definition, const ClusterWatch& cluster)
      : arm_(arm),
        cluster_(cluster),
        pool_(definition.agent_pool),
        size_(lower(definition.size)),
        location_(definition.location) {}

  Task<Result<Reading>> read() override {
    Reading reading;
    const auto listed = co_await arm_.list(
        CallKind::kRead, arm_.compute_url("virtualMachines"), [&](const Json& vm) {
          if (lower(pool_name(strings_at(vm, {"tags"}))) == lower(pool_) &&
              lower(text_at(vm, {"properties", "hardwareProfile", "vmSize"})) == size_) {
            reading.vms.push_back(parse_vm(vm));
          }
        });
    if (!listed) co_return std::unexpected(listed.error());

    if (auto added = co_await add_power_states(reading.vms); !added)
      co_return std::unexpected(added.error());

    const auto reply = co_await arm_.send({.kind = CallKind::kCluster, .url = url()});
    if (!reply) co_return std::unexpected(reply.error());
    properties_ = value_at(reply->body, {"properties"});
    for (Definition& size : parse_agent_pool(pool_, properties_, location_).sizes) {
      if (lower(size.size) == size_) reading.definition = std::move(size);
    }
    co_return reading;
  }

  Task<Result<int>> recount() override {
    for (const Json& entry : items_at(properties_, {"virtualMachineNodesStatus"})) {
      if (lower(text_at(entry, {"size"})) != size_) continue;
      const auto count = integer_at(entry, {"count"}).value_or(0);
      co_return static_cast<int>(std::clamp<std::int64_t>(count, 0, INT32_MAX));
    }
    co_return 0;
  }

  // AKS resets what a PUT leaves out, so the pool goes back as it was read, with one count changed.
  Task<Result<Reply>> resize(int capacity) override {
    Json properties = properties_;
    for (Json& entry : place_at(properties, {"virtualMachinesProfile", "scale", "manual"})) {
      if (lower(text_at(entry, {"size"})) == size_) place_at(entry, {"count"}) = capacity;
    }
    for (const char* key : {"count", "provisioningState", "virtualMachineNodesStatus", "eTag"})
      erase_at(properties, {key});
    return arm_.send({CallKind::kResize,
                      url(),
                      "PUT",
                      {{"properties", std::move(properties)}},
                      std::string(text_at(properties_, {"eTag"}))});
  }

  Task<Result<Reply>> act(Action action, std::vector<std::string> instances) override {
    if (action != Action::kDelete)
      co_return invalid("a VirtualMachines pool cannot stop or start a machine");
    for (const std::string& name : instances) {
      const auto viewed = co_await view(name);
      if (!viewed) co_return std::unexpected(viewed.error());
      if (viewed->is_off() && seen_running_.erase(viewed->provider_id) > 0) {
        co_return fail(ErrorKind::kConflict, "instance {} has been stopped", name);
      }
    }
    co_return co_await arm_.send(
        {CallKind::kInstanceAction, url("/deleteMachines"), "POST", {{"machineNames", instances}}});
  }

  TokenBucket write_budget() const override { return {1.0 / 60, 20}; }

  bool may_own(std::string_view provider_id) const override {
    return provider_id.contains("/microsoft.compute/virtualmachines/") &&
           provider_id.contains("-" + lower(pool_) + "-");
  }

  void doubt(std::string_view provider_id) override {
    seen_running_.erase(std::string(provider_id));
  }

 private:
  // The list cannot show them. A machine that was seen running is asked again only when in doubt.
  Task<Result<>> add_power_states(std::vector<Vm>& vms) {
    std::vector<std::optional<Result<Vm>>> views(vms.size());
    std::vector<Task<>> reads;
    const auto known = std::exchange(seen_running_, {});
    for (std::size_t i = 0; i < vms.size(); ++i) {
      const Vm& vm = vms[i];
      if (vm.provisioning == "creating" || vm.provisioning == "deleting") continue;
      seen_running_.insert(vm.provider_id);  // Already, so that a doubt meanwhile is not lost.
      if (vm.provisioning != "succeeded" || !known.contains(vm.provider_id))
        reads.push_back(store(view(vm.instance_id), views[i]));
    }
    co_await wait_for_all(arm_.loop(), std::move(reads));

    Result<> outcome;
    for (std::size_t i = 0; i < vms.size(); ++i) {
      const auto& viewed = views[i];
      if (!viewed) continue;
      if (*viewed) {
        vms[i] = **viewed;
      } else if (viewed->error().kind == ErrorKind::kNotFound) {
        vms[i].provisioning = "deleting";
      } else {
        outcome = std::unexpected(viewed->error());
      }
      if (!*viewed || vms[i].is_off()) seen_running_.erase(vms[i].provider_id);
    }
    co_return outcome;
  }

  Task<Result<Vm>> view(std::string name) {
    const auto reply =
        co_await arm_.send({.url = arm_.compute_url("virtualMachines/" + url_escape(name),
                                                    {{"$expand", "instanceView"}})});
    if (!reply) co_return std::unexpected(reply.error());
    co_return parse_vm(reply->body);
  }

  std::string url(std::string_view below = "") const {
    return cluster_.url(fmt::format("/agentPools/{}{}", url_escape(pool_), below));
  }

  ArmClient& arm_;
  const ClusterWatch& cluster_;
  std::string pool_;
  std::string size_;
  std::string location_;
  Json properties_;
  std::set<std::string> seen_running_;  // By provider ID.
};

}  // namespace

std::unique_ptr<Backend> vm_pool_backend(ArmClient& arm, const Definition& definition,
                                         const ClusterWatch& cluster) {
  return std::make_unique<VmPool>(arm, definition, cluster);
}

}  // namespace bellows::azure
