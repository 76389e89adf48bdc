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

    // This list cannot show power states, so they are asked for where they decide something.
    std::set<std::string> still_off;
    for (Vm& vm : reading.vms) {
      if (vm.provisioning != "failed" && !seen_off_.contains(vm.instance_id)) continue;
      const auto viewed = co_await view(vm.instance_id);
      if (!viewed) co_return std::unexpected(viewed.error());
      vm = *viewed;
      if (vm.is_off()) still_off.insert(vm.instance_id);
    }
    seen_off_ = std::move(still_off);

    const auto reply = co_await arm_.send({.kind = CallKind::kCluster, .url = url()});
    if (!reply) co_return std::unexpected(reply.error());
    properties_ = value_at(reply->body, {"properties"});
    for (Definition& size : parse_agent_pool(pool_, properties_, location_).sizes) {
      if (lower(size.size) == size_) reading.definition = std::move(size);
    }
    co_return reading;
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
      if (viewed->is_off() && seen_off_.insert(name).second) {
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

 private:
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
  std::set<std::string> seen_off_;
};

}  // namespace

std::unique_ptr<Backend> vm_pool_backend(ArmClient& arm, const Definition& definition,
                                         const ClusterWatch& cluster) {
  return std::make_unique<VmPool>(arm, definition, cluster);
}

}  // namespace bellows::azure
