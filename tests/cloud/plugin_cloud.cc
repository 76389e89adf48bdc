#include "tests/cloud/plugin_cloud.h"

#include "playground/plugin/plugin.h"
#include "tests/cloud/contract.h"

namespace bellows::contract {
namespace {

class PluginCloud : public Cloud {
 public:
  std::unique_ptr<Provider> connect(EventLoop&, HttpClient& http) override {
    return connect_plugin(http, plugin_.mutual_config()).value();
  }

  GroupId add_group(const std::string& name, int size) override {
    resize(name, size);
    return GroupId(name);
  }
  void delete_group(const std::string& name) override { plugin_.set(name, nullptr); }
  void resize(const std::string& name, int size) override { plugin_.set(name, {{"size", size}}); }
  void fail_new_machines(const std::string& name) override {
    plugin_.set(name, {{"supply", "sold-out"}});
  }

  int size(const std::string& name) override { return plugin_.size(name); }

  std::map<std::string, std::string> machines(const std::string& name) override {
    const Json groups = plugin_.groups();
    std::map<std::string, std::string> ids;
    for (const Json& instance : items_at(groups, {name, "instances"})) {
      const std::string id(text_at(instance, {"id"}));
      ids[id] = id;
    }
    return ids;
  }

 private:
  playground::Plugin plugin_;
};

INSTANTIATE_TEST_SUITE_P(Plugin, Contract,
                         testing::Values(CloudMaker{"MutualTls", std::make_unique<PluginCloud>}),
                         cloud_name);

}  // namespace
}  // namespace bellows::contract
