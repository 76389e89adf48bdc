#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "cloud/azure/arm_client.h"
#include "cloud/azure/cluster_watch.h"
#include "cloud/azure/config.h"
#include "cloud/azure/discovery.h"
#include "cloud/azure/kinship.h"
#include "cloud/azure/quotas.h"
#include "cloud/azure/retail_prices.h"
#include "cloud/azure/sizes.h"
#include "cloud/provider.h"

namespace bellows::azure {

// What all the groups share.
struct Subscription {
  Subscription(HttpClient& http, Config settings, Discovery specs, std::function<void()> report)
      : loop(http.loop()),
        config(std::move(settings)),
        discovery(std::move(specs)),
        report_all(std::move(report)),
        arm(http, config),
        cluster(arm, config, report_all),
        sizes(arm),
        prices(http, config.endpoints.retail_prices),
        quotas(arm, config.refresh) {}

  EventLoop& loop;
  const Config config;
  const Discovery discovery;
  const std::function<void()> report_all;  // For when something below has changed.

  ArmClient arm;
  ClusterWatch cluster;
  SizeCatalog sizes;
  RetailPrices prices;
  Quotas quotas;
  Kinship kinship;
  std::map<std::string, Semaphore> slots;  // By the name of a VirtualMachines pool.
  std::optional<Error> listing_error;
  GroupSink* sink = nullptr;
};

}  // namespace bellows::azure
