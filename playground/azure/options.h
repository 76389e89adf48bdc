#pragma once

#include <optional>
#include <string>
#include <vector>

#include "playground/azure/resources.h"

namespace bellows::arm {

struct Options {
  std::string subscription = "00000000-0000-0000-0000-000000000000";
  std::string location = "eastus";
  std::string resource_group = "MC_playground_aks_eastus";  // Where the machines are.
  bool shouts_resource_group = false;  // Machines' IDs spell it in capitals, as ARM's may.

  // The managed cluster. The node resource group names it in managedBy and in tags. With an empty
  // name there is none, as for a self-managed cluster.
  std::string cluster = "aks";
  std::string cluster_resource_group = "playground";

  // What the token endpoints accept. A client assertion passes if it equals `federated_token`, or
  // is a JWT from this client for this endpoint; its signature is not checked.
  std::string tenant = "11111111-1111-1111-1111-111111111111";
  std::string client_id = "22222222-2222-2222-2222-222222222222";
  std::string client_secret = "playground-secret";
  std::string federated_token = "playground-federated-token";
  std::string identity_header = "playground-identity";
  Duration token_lifetime = 24h;

  std::vector<VmSize> sizes = common_sizes();
  Timing timing;
  bool capacity_counts_deleting = false;  // When a delete lowers the capacity is not documented.
  int page_size = 100;
  std::optional<int> poll_after_seconds;  // Sent as Retry-After with long operations.
  bool enforces_rate_limits = false;      // Microsoft's published token buckets.

  Guests* guests = nullptr;  // It must outlive the emulator.
};

}  // namespace bellows::arm
