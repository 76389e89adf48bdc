#include "playground/azure/exchange.h"

#include <httplib.h>

#include "base/text.h"

namespace bellows::arm {

std::string Cloud::issue_token() {
  std::string token = fmt::format("emulated-token-{}", tokens.size());
  tokens[token] = after(Timeline::now(), options.token_lifetime);
  return token;
}

std::string Cloud::node_group_scope() const {
  return fmt::format("/subscriptions/{}/resourceGroups/{}", options.subscription,
                     options.resource_group);
}

std::string Cloud::cluster_scope() const {
  return fmt::format(
      "/subscriptions/{}/resourcegroups/{}/providers/Microsoft.ContainerService/managedClusters/{}",
      options.subscription, options.cluster_resource_group, options.cluster);
}

std::string Exchange::header(const std::string& name) const {
  return field(call.request.headers, name);
}

std::string Exchange::parameter(const std::string& name) const { return field(query, name); }

Reply error_reply(int status, const Failure& failure, const std::string& target) {
  Json error = {{"code", failure.code}, {"message", failure.message}};
  if (!target.empty()) error["target"] = target;
  return json_reply({{"error", error}}, status);
}

Reply not_found(std::string_view type, std::string_view name, std::string_view resource_group) {
  return error_reply(
      404, {"ResourceNotFound",
            fmt::format("The Resource '{}/{}' under resource group '{}' was not found.", type, name,
                        resource_group)});
}

Reply paged_reply(const Exchange& exchange, const Json& items) {
  const std::int64_t count = std::ssize(items);
  const std::int64_t first = std::clamp<std::int64_t>(
      parse_integer(exchange.parameter("$skiptoken")).value_or(0), 0, count);
  const std::int64_t last = std::min(first + exchange.cloud.options.page_size, count);
  Json page = {{"value", Json::array_t(items.begin() + first, items.begin() + last)}};
  if (last < count) {
    Fields query = exchange.query;
    query["$skiptoken"] = std::to_string(last);
    page["nextLink"] = exchange.cloud.url +
                       httplib::append_query_params(exchange.path, {query.begin(), query.end()});
  }
  return json_reply(page);
}

Reply with_operation(Reply reply, const Exchange& exchange, const Operation& operation) {
  const Options& options = exchange.cloud.options;
  const bool is_aks = exchange.call.api >= Api::kUpdateAgentPool;
  const auto link = [&](std::string_view collection, std::string_view flags) {
    return fmt::format(
        "{}/subscriptions/{}/providers/Microsoft.{}/locations/{}/{}/{}?{}api-version={}",
        exchange.cloud.url, options.subscription, is_aks ? "ContainerService" : "Compute",
        options.location, collection, operation.id, flags, exchange.parameter("api-version"));
  };
  // The published example of deleteMachines has a Location alone.
  if (exchange.call.api != Api::kDeleteMachines) {
    reply.headers["azure-asyncoperation"] = link("operations", "");
  }
  if (reply.status == 202) {
    reply.headers["location"] =
        is_aks ? link("operationresults", "") : link("operations", "monitor=true&");
  }
  if (options.poll_after_seconds) {
    reply.headers["retry-after"] = std::to_string(*options.poll_after_seconds);
  }
  return reply;
}

}  // namespace bellows::arm
