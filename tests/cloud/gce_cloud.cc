#include "cloud/gce/gce.h"
#include "playground/gce/emulator.h"
#include "tests/cloud/contract.h"

namespace bellows::contract {
namespace {

class GceCloud : public Cloud {
 public:
  std::unique_ptr<Provider> connect(EventLoop&, HttpClient& http) override {
    return gce::make_provider(http, {{.environment = google_.environment(),
                                      .discovery = {"mig:namePrefix=[a-z],max=5"}},
                                     1s})
        .value();
  }

  GroupId add_group(const std::string& name, int size) override {
    return GroupId(google_.add_group(
        {.name = name, .size = size, .variables = "autoscaling_options=min=0,max=10"}));
  }
  void delete_group(const std::string& name) override { google_.remove_group(name); }
  void resize(const std::string& name, int size) override { google_.resize(name, size); }
  void fail_new_machines(const std::string& name) override {
    google_.set_trouble(name, {.of_instances = gcp::stock_out()});
  }

  int size(const std::string& name) override { return google_.group(name).size; }

  std::map<std::string, std::string> machines(const std::string& name) override {
    std::map<std::string, std::string> staying;
    for (const gcp::Vm& vm : google_.vms(name)) {
      if (vm.action != "DELETING") staying[vm.name] = gcp::provider_id(google_.group(name), vm);
    }
    return staying;
  }

 private:
  gcp::Emulator google_{{.page_size = 2}};
};

INSTANTIATE_TEST_SUITE_P(Gce, Contract,
                         testing::Values(CloudMaker{"Zonal", std::make_unique<GceCloud>}),
                         cloud_name);

}  // namespace
}  // namespace bellows::contract
