#include "cloud/aws/aws.h"
#include "playground/aws/front.h"
#include "tests/cloud/contract.h"

namespace bellows::contract {
namespace {

class AwsCloud : public Cloud {
 public:
  std::unique_ptr<Provider> connect(EventLoop&, HttpClient& http) override {
    return aws::make_provider(http, {{.environment = aws_.environment(),
                                      .discovery = {"asg:tag=k8s.io/cluster-autoscaler/enabled"}},
                                     300ms})
        .value();
  }

  GroupId add_group(const std::string& name, int size) override {
    aws_.add({.name = name, .size = size});
    return GroupId(name);
  }
  void delete_group(const std::string& name) override { aws_.remove(name); }
  void resize(const std::string& name, int size) override { aws_.resize(name, size); }
  void fail_new_machines(const std::string& name) override { aws_.set_stock(name, 0); }

  int size(const std::string& name) override { return aws_.desired(name); }
  std::map<std::string, std::string> machines(const std::string& name) override {
    return aws_.machines(name);
  }

 private:
  playground::AwsFront aws_;
};

std::vector<CloudMaker> makers() {
  if (!playground::Moto::is_installed()) return {};
  return {{"Moto", [] { return std::make_unique<AwsCloud>(); }}};
}

INSTANTIATE_TEST_SUITE_P(Aws, Contract, testing::ValuesIn(makers()), cloud_name);

}  // namespace
}  // namespace bellows::contract
