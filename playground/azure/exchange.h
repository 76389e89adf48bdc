#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "playground/azure/aks.h"
#include "playground/azure/calls.h"
#include "playground/azure/compute.h"

namespace bellows::arm {

using Json = nlohmann::json;
using emulation::field;
using emulation::Fields;
using emulation::json_reply;
using emulation::parse_fields;

// Everything behind the API.
struct Cloud {
  explicit Cloud(Options chosen, Timeline& timeline)
      : options(std::move(chosen)), compute(options, timeline), aks(options, timeline, compute) {}

  std::string issue_token();
  std::string node_group_scope() const;
  std::string cluster_scope() const;

  Options options;
  std::string url;
  Compute compute;
  Aks aks;
  std::map<std::string, Instant> tokens;  // When each expires.
};

// One request on its way through a handler.
struct Exchange {
  Cloud& cloud;
  Call& call;
  std::string path;
  Fields query;
  std::vector<std::string> names;  // What the route's wildcards matched.

  std::string header(const std::string& name) const;
  std::string parameter(const std::string& name) const;
  Json body() const { return Json::parse(call.request.body); }  // The gateway answers a throw.
};

enum class Scope {
  kOpen,  // It needs no token, and its pattern is the whole path.
  kOperation,
  kSubscription,
  kNodeGroup,
  kCompute,  // Microsoft.Compute within the node resource group.
  kCluster,
};

struct Route {
  std::string_view method;
  Scope scope;
  std::string_view pattern;  // The path below the scope, in lower case; "*" is one segment.
  Api api;
  Reply (*handle)(Exchange& exchange);
};

std::span<const Route> identity_routes();
std::span<const Route> subscription_routes();
std::span<const Route> compute_routes();
std::span<const Route> aks_routes();

Reply error_reply(int status, const Failure& failure, const std::string& target = "");
Reply not_found(std::string_view type, std::string_view name, std::string_view resource_group);
Reply paged_reply(const Exchange& exchange, const Json& items);

// Adds the headers that lead to the operation. A 202 gets a Location too.
Reply with_operation(Reply reply, const Exchange& exchange, const Operation& operation);

}  // namespace bellows::arm
