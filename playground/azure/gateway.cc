#include "playground/azure/gateway.h"

#include "base/text.h"

namespace bellows::arm {
namespace {

using Names = std::vector<std::string>;

std::string_view pattern_of(Scope scope) {
  switch (scope) {
    case Scope::kOpen:
      return "";
    case Scope::kOperation:
    case Scope::kSubscription:
      return "/subscriptions/*";
    case Scope::kNodeGroup:
      return "/subscriptions/*/resourcegroups/*";
    case Scope::kCompute:
      return "/subscriptions/*/resourcegroups/*/providers/microsoft.compute";
    case Scope::kCluster:
      return "/subscriptions/*/resourcegroups/*/providers/microsoft.containerservice/"
             "managedclusters/*";
  }
  std::unreachable();
}

// What the wildcards of the route's own pattern match.
std::optional<Names> match(const Route& route, const std::string& path) {
  const std::string_view scope = pattern_of(route.scope);
  const std::string pattern = fmt::format("{}{}", scope, route.pattern);
  const std::vector<std::string_view> wanted = split(pattern, '/');
  const std::vector<std::string_view> given = split(path, '/');
  if (wanted.size() != given.size()) return std::nullopt;
  Names names;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i] == "*" && !given[i].empty()) {
      names.emplace_back(given[i]);
    } else if (wanted[i] != lower(given[i])) {
      return std::nullopt;
    }
  }
  names.erase(names.begin(), names.begin() + std::ranges::count(scope, '*'));
  return names;
}

const Route* find_route(Exchange& exchange) {
  for (const auto routes :
       {identity_routes(), subscription_routes(), compute_routes(), aks_routes()}) {
    for (const Route& route : routes) {
      if (route.method != exchange.call.request.method) continue;
      if (auto names = match(route, exchange.path)) {
        exchange.names = std::move(*names);
        return &route;
      }
    }
  }
  return nullptr;
}

bool is_within(const std::string& path, const std::string& scope) {
  return lower(path + "/").starts_with(lower(scope + "/"));
}

// Logged before any refusal, so that tests see what a refused write asked for.
void note_order(Call& call) {
  if (!is_write(call.api) || call.request.body.empty()) return;
  const Json body = Json::parse(call.request.body);
  const Json::json_pointer capacity("/sku/capacity");
  if (body.contains(capacity)) call.capacity = body.at(capacity).get<int>();
  call.instances = body.value("instanceIds", body.value("machineNames", Names()));
}

Reply fault_reply(const Fault& fault) {
  Json error = {{"code", fault.code}, {"message", fault.message}};
  if (fault.status == 429) {
    error["details"].push_back(
        {{"code", "TooManyRequests"}, {"target", "HighCostGet"}, {"message", "{}"}});
  }
  // Microsoft's example of a 429 has no wrapper.
  Reply reply = json_reply(fault.status == 429 ? error : Json{{"error", error}}, fault.status);
  if (fault.retry_after_seconds) {
    reply.headers["retry-after"] = std::to_string(*fault.retry_after_seconds);
  }
  return reply;
}

}  // namespace

Fault throttling(std::vector<Api> apis, int retry_after_seconds) {
  return {.apis = std::move(apis),
          .status = 429,
          .code = "OperationNotAllowed",
          .message = "Too many requests have been received for this subscription.",
          .retry_after_seconds = retry_after_seconds};
}

Reply Gateway::handle(const Request& request) {
  Call call{.time = Timeline::now(), .request = request};
  Reply reply;
  try {
    reply = answer(call);
  } catch (const Json::exception& error) {
    reply = error_reply(400, {"InvalidRequestContent", error.what()});
  }
  call.status = reply.status;
  log.push_back(std::move(call));
  return reply;
}

Reply Gateway::answer(Call& call) {
  const std::string& target = call.request.target;
  const std::size_t mark = std::min(target.find('?'), target.size());
  Exchange exchange{cloud_, call, target.substr(0, mark)};
  if (mark < target.size()) exchange.query = parse_fields(target.substr(mark + 1));

  const Route* route = find_route(exchange);
  if (route == nullptr) {
    return error_reply(404, {"InvalidResourceType", "The emulator does not serve this request."});
  }
  call.api = route->api;
  const bool names_resource = route->scope == Scope::kCompute || route->scope == Scope::kCluster;
  if (names_resource && !exchange.names.empty()) call.resource = exchange.names[0];
  note_order(call);

  if (auto refusal = refuse_caller(exchange, route->scope)) return *refusal;
  if (auto refusal = refuse_scope(exchange.path, route->scope)) return *refusal;
  const std::optional<Fault> fault = take_fault(call, route->scope);
  if (!fault) return route->handle(exchange);
  if (fault->takes_effect) route->handle(exchange);
  return fault_reply(*fault);
}

std::optional<Reply> Gateway::refuse_caller(const Exchange& exchange, Scope scope) const {
  if (scope == Scope::kOpen) return std::nullopt;
  constexpr std::string_view kBearer = "Bearer ";
  const std::string authorization = exchange.header("authorization");
  if (!authorization.starts_with(kBearer)) {
    return error_reply(401, {"AuthenticationFailed", "The 'Authorization' header is missing."});
  }
  const auto token = cloud_.tokens.find(authorization.substr(kBearer.size()));
  if (token == cloud_.tokens.end()) {
    return error_reply(401, {"InvalidAuthenticationToken", "The access token is invalid."});
  }
  if (token->second <= exchange.call.time) {
    return error_reply(401, {"ExpiredAuthenticationToken", "The access token has expired."});
  }
  if (exchange.parameter("api-version").empty()) {
    return error_reply(400, {"MissingApiVersionParameter", "The api-version is required."});
  }
  const auto covers = [&](const std::string& role) { return is_within(exchange.path, role); };
  if (scope == Scope::kOperation || std::ranges::any_of(granted, covers)) return std::nullopt;
  return error_reply(
      403, {"AuthorizationFailed",
            fmt::format("The client '{}' does not have authorization to perform this action over "
                        "scope '{}' or the scope is invalid.",
                        cloud_.options.client_id, exchange.path)});
}

std::optional<Reply> Gateway::refuse_scope(const std::string& path, Scope scope) const {
  if (scope == Scope::kOpen) return std::nullopt;
  const Options& options = cloud_.options;
  const std::vector<std::string_view> segments = split(path, '/');
  if (lower(segments[2]) != lower(options.subscription)) {
    return error_reply(404,
                       {"SubscriptionNotFound",
                        fmt::format("The subscription '{}' could not be found.", segments[2])});
  }
  if (scope == Scope::kCluster && !is_within(path, cloud_.cluster_scope())) {
    return not_found("Microsoft.ContainerService/managedClusters", segments[8], segments[4]);
  }
  const bool in_node_group = scope == Scope::kNodeGroup || scope == Scope::kCompute;
  if (in_node_group && !is_within(path, cloud_.node_group_scope())) {
    return error_reply(404, {"ResourceGroupNotFound",
                             fmt::format("Resource group '{}' could not be found.", segments[4])});
  }
  return std::nullopt;
}

std::optional<Fault> Gateway::take_fault(const Call& call, Scope scope) {
  const bool is_arm = scope != Scope::kOpen;
  for (Fault& fault : faults) {
    const bool fits = fault.apis.empty() ? is_arm : std::ranges::count(fault.apis, call.api) > 0;
    if (!fits || fault.times == 0) continue;
    if (!fault.resource.empty() && lower(fault.resource) != lower(call.resource)) continue;
    if (fault.times) --*fault.times;
    return fault;
  }
  if (!is_arm || !cloud_.options.enforces_rate_limits) return std::nullopt;
  const std::optional<int> wait = limits_.charge(call);
  return wait ? std::optional(throttling({}, *wait)) : std::nullopt;
}

}  // namespace bellows::arm
