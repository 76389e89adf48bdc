#include "cloud/azure/azure.h"
#include "playground/azure/emulator.h"
#include "tests/cloud/contract.h"

namespace bellows::contract {
namespace {

constexpr std::string_view kSize = "Standard_D4s_v5";

class AzureCloud : public Cloud {
 public:
  AzureCloud(arm::PoolKind kind, bool capacity_counts_deleting)
      : kind_(kind),
        azure_({.shouts_resource_group = true,
                .capacity_counts_deleting = capacity_counts_deleting,
                .page_size = 2}) {}

  std::unique_ptr<Provider> connect(EventLoop&, HttpClient& http) override {
    azure::Options options{.environment = azure_.environment(),
                           .discovery = {"label:autoscaled=true"}};
    options.environment["AZURE_POD_IDENTITY_AUTHORITY_HOST"] = azure_.url();
    options.environment["AZURE_VMSS_CACHE_TTL"] = "1";
    return azure::make_provider(http, options).value();
  }

  GroupId add_group(const std::string& name, int size) override {
    azure_.add_pool({.name = pool(name),
                     .kind = kind_,
                     .size = std::string(kSize),
                     .capacity = size,
                     .tags = {{"autoscaled", "true"}, {"min", "0"}, {"max", "10"}},
                     .agent_pool = name});
    return GroupId(pool(name));
  }
  void delete_group(const std::string& name) override { azure_.remove_pool(pool(name)); }
  void resize(const std::string& name, int size) override { azure_.resize(pool(name), size); }
  void fail_new_machines(const std::string& name) override {
    azure_.set_trouble(pool(name), {.stock = 0});
  }

  int size(const std::string& name) override { return azure_.pool(pool(name)).capacity; }

  std::map<std::string, std::string> machines(const std::string& name) override {
    std::map<std::string, std::string> staying;
    for (const arm::Vm& vm : azure_.vms(pool(name))) {
      if (vm.provisioning != arm::Provisioning::kDeleting) staying[vm.id] = vm.provider_id;
    }
    return staying;
  }

 private:
  std::string pool(const std::string& name) const {
    return kind_ == arm::PoolKind::kVirtualMachines ? fmt::format("{}/{}", name, kSize) : name;
  }

  arm::PoolKind kind_;
  arm::Emulator azure_;
};

CloudMaker maker(std::string name, arm::PoolKind kind, bool capacity_counts_deleting) {
  return {std::move(name),
          [=] { return std::make_unique<AzureCloud>(kind, capacity_counts_deleting); }};
}

INSTANTIATE_TEST_SUITE_P(Azure, Contract,
                         testing::Values(maker("Uniform", arm::PoolKind::kUniform, false),
                                         maker("Flexible", arm::PoolKind::kFlexible, true),
                                         maker("VirtualMachines", arm::PoolKind::kVirtualMachines,
                                               false)),
                         cloud_name);

}  // namespace
}  // namespace bellows::contract
