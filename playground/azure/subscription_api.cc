#include "base/text.h"
#include "playground/azure/exchange.h"

namespace bellows::arm {
namespace {

Reply get_resource_group(Exchange& exchange) {
  const Options& options = exchange.cloud.options;
  Json group = {{"id", exchange.cloud.node_group_scope()},
                {"name", options.resource_group},
                {"type", "Microsoft.Resources/resourceGroups"},
                {"location", options.location},
                {"properties", {{"provisioningState", "Succeeded"}}}};
  if (!options.cluster.empty()) {
    group["managedBy"] = exchange.cloud.cluster_scope();
    group["tags"] = Tags{{"aks-managed-cluster-name", options.cluster},
                         {"aks-managed-cluster-rg", options.cluster_resource_group}};
  }
  return json_reply(group);
}

Json sku_document(const VmSize& size, const std::string& location) {
  Tags facts = {{"vCPUs", std::to_string(size.vcpus)},
                {"vCPUsAvailable", std::to_string(size.vcpus_available.value_or(size.vcpus))},
                {"MemoryGB", fmt::format("{:g}", size.memory_gib)},
                {"MaxDataDiskCount", std::to_string(size.max_data_disks)},
                {"CpuArchitectureType", size.is_arm ? "Arm64" : "x64"},
                {"LowPriorityCapable", "True"}};
  if (size.gpus > 0) facts["GPUs"] = std::to_string(size.gpus);
  const Json here = Json::array({location});
  Json sku = {{"resourceType", "virtualMachines"},
              {"name", size.name},
              {"tier", "Standard"},
              {"size", size.name.substr(size.name.find('_') + 1)},
              {"family", size.family},
              {"locations", here},
              {"restrictions", Json::array()}};
  sku["locationInfo"].push_back({{"location", location},
                                 {"zones", Json::array({"2", "3", "1"})},
                                 {"zoneDetails", Json::array()}});
  for (const auto& [name, value] : facts) {
    sku["capabilities"].push_back({{"name", name}, {"value", value}});
  }
  if (size.is_restricted) {
    sku["restrictions"].push_back({{"type", "Location"},
                                   {"values", here},
                                   {"restrictionInfo", {{"locations", here}}},
                                   {"reasonCode", "NotAvailableForSubscription"}});
  }
  return sku;
}

Reply list_skus(Exchange& exchange) {
  const Options& options = exchange.cloud.options;
  const std::string filter = lower(exchange.parameter("$filter"));
  Json skus = Json::array();
  if (filter.empty() || filter == fmt::format("location eq '{}'", lower(options.location))) {
    // The real list has other kinds of resource among the sizes.
    skus.push_back({{"resourceType", "availabilitySets"},
                    {"name", "Aligned"},
                    {"locations", Json::array({options.location})}});
    for (const VmSize& size : options.sizes) skus.push_back(sku_document(size, options.location));
  }
  return paged_reply(exchange, skus);
}

Reply list_usages(Exchange& exchange) {
  if (lower(exchange.names[0]) != lower(exchange.cloud.options.location)) {
    return error_reply(400, {"NoRegisteredProviderFound", "The location is not known."});
  }
  Json usages = Json::array();
  for (const auto& [name, usage] : exchange.cloud.compute.usages()) {
    usages.push_back({{"limit", usage.limit},
                      {"unit", "Count"},
                      {"currentValue", usage.used},
                      {"name", {{"value", name}, {"localizedValue", name + " vCPUs"}}}});
  }
  return paged_reply(exchange, usages);
}

std::string_view status_of(const Operation& operation) {
  if (!operation.ended) return "InProgress";
  if (operation.is_canceled) return "Canceled";
  return operation.failure ? "Failed" : "Succeeded";
}

Json operation_document(const Operation& operation, bool is_aks) {
  Json document = {{"name", operation.id},
                   {"status", status_of(operation)},
                   {"startTime", format_time(operation.started)}};
  if (operation.ended) document["endTime"] = format_time(*operation.ended);
  if (operation.ended && operation.failure) {
    document["error"] = {{"code", operation.failure->code},
                         {"message", operation.failure->message}};
  } else if (is_aks) {
    // AKS sends this beside any status, and it means nothing.
    document["error"] = {{"code", "NotLatestOperation"},
                         {"message", "Cannot proceed with the operation."}};
  }
  return document;
}

Reply poll_operation(Exchange& exchange) {
  const Operation* operation = exchange.cloud.compute.find_operation(exchange.names[3]);
  if (operation == nullptr) return error_reply(404, {"NotFound", "The operation was not found."});
  const bool is_aks = lower(exchange.names[0]) == "microsoft.containerservice";
  const bool is_location =
      lower(exchange.names[2]) == "operationresults" || exchange.parameter("monitor") == "true";

  Reply reply;
  if (!is_location) {
    reply = json_reply(operation_document(*operation, is_aks));
  } else if (!operation->ended) {
    reply = {202, {{"location", exchange.cloud.url + exchange.call.request.target}}};
  } else if (operation->failure) {
    reply = error_reply(409, *operation->failure);
  } else {
    reply.status = is_aks ? 204 : 200;
  }
  if (const auto wait = exchange.cloud.options.poll_after_seconds; wait && !operation->ended) {
    reply.headers["retry-after"] = std::to_string(*wait);
  }
  return reply;
}

constexpr Route kRoutes[] = {
    {"GET", Scope::kNodeGroup, "", Api::kGetResourceGroup, get_resource_group},
    {"GET", Scope::kSubscription, "/providers/microsoft.compute/skus", Api::kListSkus, list_skus},
    {"GET", Scope::kSubscription, "/providers/microsoft.compute/locations/*/usages",
     Api::kListUsages, list_usages},
    {"GET", Scope::kOperation, "/providers/*/locations/*/*/*", Api::kPollOperation, poll_operation},
};

}  // namespace

std::span<const Route> subscription_routes() { return kRoutes; }

}  // namespace bellows::arm
