#include "cloud/gce/catalog.h"

#include "cloud/gce/node_template.h"

namespace bellows::gce {

Task<Catalog::Description> Catalog::describe(Zone zone, Blueprint blueprint) {
  Description description;
  const auto note = [&](std::string_view what, std::string_view name, const Error& error) {
    description.error = within(fmt::format("{} {}", what, name), error).error();
    description.group.problems.push_back(description.error->message);
  };
  Result<Json> json = invalid("the group names none");
  if (!blueprint.template_path.empty()) json = co_await compute_.get(blueprint.template_path);
  if (!json) {
    note("instance template", last_segment(blueprint.template_path), json.error());
    co_return description;
  }
  description.has_template = true;
  InstanceTemplate source = parse_template(*json);
  for (const auto& [key, value] : blueprint.labels) source.labels[key] = value;
  if (blueprint.kube_env) source.kube_env = *blueprint.kube_env;
  if (blueprint.machine_types.empty()) blueprint.machine_types = {source.machine_type};

  std::vector<MachineType> types;
  for (const std::string& name : blueprint.machine_types) {
    auto type = co_await machine_type(zone, name);
    if (!type) {
      note("machine type", name, type.error());
      types.clear();
      break;
    }
    types.push_back(*std::move(type));
  }
  describe_nodes(source, types, zone, description.group);
  co_return description;
}

Task<Result<MachineType>> Catalog::machine_type(Zone zone, std::string name) {
  if (auto custom = parse_custom_type(name)) co_return *custom;
  if (!is_resource_name(name)) co_return invalid("that is no machine type's name");
  KnownType& known = types_.try_emplace(name, compute_.loop()).first->second;
  const auto turn = co_await known.reading.acquire();
  if (known.type) co_return *known.type;
  const auto json = co_await compute_.get(fmt::format("{}/machineTypes/{}", zone.path(), name));
  auto type = json ? parse_machine_type(*json) : std::unexpected(json.error());
  if (type) known.type = *type;
  co_return type;
}

}  // namespace bellows::gce
