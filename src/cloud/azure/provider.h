#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "cloud/azure/pool.h"
#include "cloud/azure/subscription.h"
#include "cloud/common/grouped_provider.h"
#include "cloud/common/provider_ids.h"

namespace bellows::azure {

// Lists the resource group's scale sets and AKS pools, and keeps a Pool for each.
class AzureProvider final : public GroupedProvider<Subscription, Pool> {
 public:
  AzureProvider(HttpClient& http, Config config, Discovery discovery);

  ProviderTraits traits() const override;
  void start(GroupSink& sink) override;
  void track(const std::vector<GroupId>& groups) override;
  void interpret(Node& node) const override;
  void node_changed(const ProviderId& id) override;

 private:
  Task<Result<>> refresh();
  Task<> pause();
  Task<Result<>> list();
  Task<> read_catalogs(std::vector<Definition> definitions);
  Task<> read_sizes(std::string location);
  Task<> read_prices(std::vector<Definition> definitions);
  void adopt(const std::vector<Definition>& definitions);
  void report_missing();
  void report_all();
  void reread_stalest();

  std::map<GroupId, Group> missing_;  // Named by --nodes, but not in Azure.
  std::set<GroupId> managed_;
  mutable MalformedIds malformed_{"azure:// and a machine's resource ID"};

  double spare_calls_ = 0;
  std::int64_t calls_counted_ = 0;
  Scope scope_;
};

}  // namespace bellows::azure
