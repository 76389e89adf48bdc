#pragma once

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "playground/azure/emulator.h"

namespace bellows::arm {

using Json = nlohmann::json;

// An emulator whose time moves only by settle(), and calls to it with a valid token.
struct Client {
  explicit Client(Options options = {}) : azure(std::move(options)) { azure.pause(); }

  Reply send(const std::string& method, std::string target, const Json& body = {},
             std::map<std::string, std::string> headers = {}) {
    if (target.starts_with(azure.url())) target.erase(0, azure.url().size());
    if (!target.contains("api-version")) {
      target += target.contains('?') ? "&api-version=2024-11-01" : "?api-version=2024-11-01";
    }
    headers.emplace("authorization", "Bearer " + token);
    return azure.handle({method, target, headers, body.is_null() ? "" : body.dump()});
  }

  Json get(const std::string& target) { return Json::parse(send("GET", target).body); }

  Reply set_capacity(const std::string& name, int capacity) {
    return send("PATCH", sets + "/" + name, {{"sku", {{"capacity", capacity}}}});
  }

  Reply act(const std::string& name, const std::string& verb, const std::vector<std::string>& ids) {
    return send("POST", fmt::format("{}/{}/{}", sets, name, verb), {{"instanceIds", ids}});
  }

  Json poll(const Reply& accepted) { return get(accepted.headers.at("azure-asyncoperation")); }

  Emulator azure;
  std::string token = azure.issue_token();
  std::string compute = azure.node_group_scope() + "/providers/Microsoft.Compute";
  std::string sets = compute + "/virtualMachineScaleSets";
  std::string cluster = azure.cluster_scope();
};

}  // namespace bellows::arm
