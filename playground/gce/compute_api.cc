#include "playground/gce/compute_api.h"

#include <re2/re2.h>

#include "base/text.h"
#include "playground/gce/documents.h"

namespace bellows::gcp {
namespace {

using emulation::field;
using emulation::json_reply;

constexpr std::size_t kMostPerRequest = 1000;

struct Exchange {
  Compute& compute;
  int page_size = 0;
  std::string place;  // The zone or the region.
  std::string name;
  Fields query;
  std::string body;
};

Reply not_found(const Exchange& exchange) {
  return error_reply(404, "notFound",
                     fmt::format("The resource '{}' was not found", exchange.name));
}

// Like Google, it leaves an empty list out.
Reply page_of(const Exchange& exchange, const char* key, const Json::array_t& items) {
  const std::int64_t count = std::ssize(items);
  const auto first = std::clamp<std::int64_t>(
      parse_integer(field(exchange.query, "pageToken")).value_or(0), 0, count);
  const std::int64_t last = std::min(first + exchange.page_size, count);
  Json page = Json::object();
  if (first < last) page[key] = Json::array_t(items.begin() + first, items.begin() + last);
  if (last < count) page["nextPageToken"] = std::to_string(last);
  return json_reply(page);
}

template <Reply (*Handle)(const Exchange&, const GroupState&)>
Reply on_group(const Exchange& exchange) {
  const auto found = exchange.compute.groups.find(exchange.name);
  if (found == exchange.compute.groups.end() || found->second.spec.zone != exchange.place) {
    return not_found(exchange);
  }
  return Handle(exchange, found->second);
}

Reply operate(const Exchange& exchange, const GroupState& group, std::string_view verb,
              Compute::Effect effect) {
  return json_reply(operation_document(
      exchange.compute.operate(group, fmt::format("compute.instanceGroupManagers.{}", verb),
                               field(exchange.query, "requestId"), std::move(effect))));
}

Reply list_groups(const Exchange& exchange) {
  Json::array_t items;
  for (const auto& [name, group] : exchange.compute.groups) {
    if (group.spec.zone == exchange.place) items.push_back(manager_document(group));
  }
  return page_of(exchange, "items", items);
}

Reply get_group(const Exchange&, const GroupState& group) {
  return json_reply(manager_document(group));
}

Reply list_members(const Exchange& exchange, const GroupState& group) {
  Json::array_t items;
  for (const auto& [name, vm] : group.vms) items.push_back(member_document(group, vm));
  return page_of(exchange, "managedInstances", items);
}

Reply create_instances(const Exchange& exchange, const GroupState& group) {
  static const RE2 kName("[a-z]([-a-z0-9]{0,61}[a-z0-9])?");
  const Json body = Json::parse(exchange.body);
  std::vector<std::string> names;
  for (const Json& instance : body.at("instances")) {
    names.push_back(instance.at("name"));
    if (!RE2::FullMatch(names.back(), kName)) return error_reply(400, "invalid", "A bad name");
  }
  if (names.size() > kMostPerRequest) return error_reply(400, "invalid", "Too many instances");
  return operate(exchange, group, "createInstances",
                 [&compute = exchange.compute, names](GroupState& target) {
                   return compute.create(target, names);
                 });
}

Reply delete_instances(const Exchange& exchange, const GroupState& group) {
  const RE2 pattern(fmt::format("(?:.*/)?zones/{}/instances/([^/]+)", group.spec.zone));
  const Json body = Json::parse(exchange.body);
  std::vector<std::string> names;
  for (const Json& url : body.at("instances")) {
    if (!RE2::FullMatch(url.get<std::string>(), pattern, &names.emplace_back())) {
      return error_reply(400, "invalid", "A malformed instance URL");
    }
  }
  if (names.size() > kMostPerRequest) return error_reply(400, "invalid", "Too many instances");
  const bool skips = body.value("skipInstancesOnValidationError", false);
  return operate(exchange, group, "deleteInstances",
                 [&compute = exchange.compute, names, skips](GroupState& target) {
                   return compute.remove(target, names, skips);
                 });
}

Reply resize(const Exchange& exchange, const GroupState& group) {
  const int size = static_cast<int>(parse_integer(field(exchange.query, "size")).value_or(-1));
  if (size < 0) return error_reply(400, "invalid", "Invalid value for field 'size'");
  return operate(exchange, group, "resize",
                 [&compute = exchange.compute, size](GroupState& target) {
                   compute.resize(target, size);
                   return std::nullopt;
                 });
}

// It answers at once, as Google says that it may.
Reply wait_for_operation(const Exchange& exchange) {
  const auto found = exchange.compute.operations.find(exchange.name);
  if (found == exchange.compute.operations.end()) return not_found(exchange);
  return json_reply(operation_document(found->second));
}

Reply get_template(const Exchange& exchange) {
  const auto found =
      exchange.compute.groups.find(exchange.name.substr(0, exchange.name.rfind('-')));
  if (found == exchange.compute.groups.end()) return not_found(exchange);
  return json_reply(template_document(found->second));
}

Reply get_machine_type(const Exchange& exchange) {
  const auto shape = shape_of(exchange.name);
  if (!shape) return not_found(exchange);
  return json_reply(machine_type_document(exchange.place, exchange.name, *shape));
}

Reply get_region(const Exchange& exchange) {
  return exchange.place == kRegion ? json_reply(region_document()) : not_found(exchange);
}

struct Route {
  std::string_view method;
  RE2 pattern;  // Of the verb and the path within the project. It captures a place and a name.
  Reply (*handle)(const Exchange&);
};

}  // namespace

std::function<Reply()> route_compute(Compute& compute, const Options& options, Call& call) {
  const auto in_zone = [](std::string_view verb, std::string_view collection,
                          std::string_view action = "") {
    return fmt::format("{} zones/([^/]+)/{}/([^/]+){}", verb, collection, action);
  };
  constexpr std::string_view kGroups = "instanceGroupManagers";
  static const Route kRoutes[] = {
      {"instanceGroupManagers.list", "GET zones/([^/]+)/instanceGroupManagers()", list_groups},
      {"instanceGroupManagers.get", in_zone("GET", kGroups), on_group<get_group>},
      {"instanceGroupManagers.listManagedInstances",
       in_zone("POST", kGroups, "/listManagedInstances"), on_group<list_members>},
      {"instanceGroupManagers.createInstances", in_zone("POST", kGroups, "/createInstances"),
       on_group<create_instances>},
      {"instanceGroupManagers.deleteInstances", in_zone("POST", kGroups, "/deleteInstances"),
       on_group<delete_instances>},
      {"instanceGroupManagers.resize", in_zone("POST", kGroups, "/resize"), on_group<resize>},
      {"zoneOperations.wait", in_zone("POST", "operations", "/wait"), wait_for_operation},
      {"machineTypes.get", in_zone("GET", "machineTypes"), get_machine_type},
      {"instanceTemplates.get", "GET (global)/instanceTemplates/([^/]+)", get_template},
      {"regionInstanceTemplates.get", "GET regions/([^/]+)/instanceTemplates/([^/]+)",
       get_template},
      {"regions.get", "GET regions/([^/]+)()", get_region},
  };

  const std::string& target = call.request.target;
  const std::string root = fmt::format("/compute/v1/projects/{}/", kProject);
  if (!target.starts_with(root)) return nullptr;
  const std::size_t mark = std::min(target.find('?'), target.size());
  const std::string line =
      fmt::format("{} {}", call.request.method, target.substr(root.size(), mark - root.size()));
  Exchange exchange{.compute = compute, .page_size = options.page_size, .body = call.request.body};
  if (mark < target.size()) exchange.query = emulation::parse_fields(target.substr(mark + 1));
  for (const Route& route : kRoutes) {
    if (!RE2::FullMatch(line, route.pattern, &exchange.place, &exchange.name)) continue;
    call.method = route.method;
    call.resource = exchange.name.empty() ? exchange.place : exchange.name;
    return std::bind_front(route.handle, exchange);
  }
  return nullptr;
}

}  // namespace bellows::gcp
