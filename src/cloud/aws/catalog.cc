#include "cloud/aws/catalog.h"

#include "base/text.h"
#include "cloud/aws/errors.h"
#include "cloud/aws/sizes.h"

namespace bellows::aws {
namespace {

constexpr Duration kLongLife = 6h;  // Of what never changes, or hardly ever.
constexpr Duration kLookUpTime = 30s;

Image parse_image(Xml xml) {
  return {text_in(xml, "architecture"), text_in(xml, "virtualizationType")};
}

std::string parse_match(Xml xml) { return text_in(xml, "instanceType"); }

template <typename T>
Task<Result<std::vector<T>>> read_all(Client& client, Call call, const char* name,
                                      T (*parse)(Xml)) {
  std::vector<T> items;
  const auto listed = co_await client.list(Lane::kDetails, std::move(call), name,
                                           [&](Xml item) { items.push_back(parse(item)); });
  if (!listed) co_return std::unexpected(listed.error());
  co_return items;
}

}  // namespace

template <typename T>
struct Catalog::Entry {
  explicit Entry(EventLoop& loop) : turn(loop) {}

  Semaphore turn;
  Result<T> answer = std::unexpected(Error());
  Instant due;
};

template <typename T>
Task<Result<T>> Catalog::recall(Shelf<T>& shelf, std::string key, Duration lifetime,
                                Task<Result<T>> read) {
  EventLoop& loop = client_.loop();
  if (!shelf.contains(key)) {
    std::erase_if(shelf, [&](const auto& old) {
      return old.second.use_count() == 1 && old.second->due + kLongLife < loop.now();
    });
    shelf[key] = std::make_shared<Entry<T>>(loop);
  }
  const std::shared_ptr<Entry<T>> entry = shelf[key];
  const auto turn = co_await entry->turn.acquire();
  if (loop.now() < entry->due) co_return entry->answer;

  Result<T> fresh = co_await with_timeout(loop, kLookUpTime, std::move(read));
  const bool is_passing = !fresh && may_pass(fresh.error());
  entry->due = loop.now() + (fresh ? lifetime : is_passing ? refresh_ / 2 : short_life());
  if (!is_passing || !entry->answer) entry->answer = std::move(fresh);
  co_return entry->answer;
}

template <typename T>
Task<Result<std::vector<T>>> Catalog::list(Shelf<std::vector<T>>& shelf, Duration lifetime,
                                           Call call, const char* name, T (*parse)(Xml)) {
  std::string key = encode_query(call.parameters);
  return recall(shelf, std::move(key), lifetime, read_all(client_, std::move(call), name, parse));
}

template <typename T>
Task<Result<T>> Catalog::find(Shelf<std::vector<T>>& shelf, Duration lifetime, Call call,
                              const char* name, T (*parse)(Xml)) {
  const auto items = co_await list(shelf, lifetime, std::move(call), name, parse);
  if (!items) co_return std::unexpected(items.error());
  if (items->empty()) co_return fail(ErrorKind::kNotFound, "it does not exist");
  co_return items->front();
}

Task<Result<LaunchData>> Catalog::launch_template(TemplateRef ref) {
  const Call call{Service::kEc2,
                  "DescribeLaunchTemplateVersions",
                  {{"LaunchTemplateId", ref.id},
                   {"LaunchTemplateName", ref.id.empty() ? ref.name : ""},
                   {"LaunchTemplateVersion.1", ref.version}}};
  const auto data =
      co_await find(launches_, ref.version.starts_with('$') ? short_life() : kLongLife, call,
                    "launchTemplateVersionSet", parse_launch_template);
  if (data) co_return data;
  co_return within("launch template " + (ref.name.empty() ? ref.id : ref.name), data.error());
}

Task<Result<LaunchData>> Catalog::launch_configuration(std::string name) {
  const Call call{Service::kAutoScaling,
                  "DescribeLaunchConfigurations",
                  {{"LaunchConfigurationNames.member.1", name}}};
  const auto data = co_await find(launches_, short_life(), call, "LaunchConfigurations",
                                  parse_launch_configuration);
  if (data) co_return data;
  co_return within("launch configuration " + name, data.error());
}

Task<Result<std::vector<std::string>>> Catalog::types_for(Override own, Choice common) {
  if (own.choice.type.empty() && !own.launch_template.empty()) {
    const auto data = co_await launch_template(own.launch_template);
    if (!data) co_return std::unexpected(data.error());
    common = data->choice;
  }
  const Choice& choice = own.choice.empty() ? common : own.choice;
  if (choice.empty()) co_return {};
  if (!choice.type.empty()) co_return std::vector{choice.type};

  // The image decides the architecture. One that Systems Manager names cannot be looked up.
  const std::string id = own.choice.image.empty() ? common.image : own.choice.image;
  Result<Image> image = Image{id.contains("arm64") ? "arm64" : "x86_64", "hvm"};
  if (id.starts_with("ami-")) {
    image =
        co_await find(images_, kLongLife, {Service::kEc2, "DescribeImages", {{"ImageId.1", id}}},
                      "imagesSet", parse_image);
  }
  if (!image) co_return within("image " + id, image.error());
  Call call{Service::kEc2, "GetInstanceTypesFromInstanceRequirements", choice.requirements};
  call.parameters.emplace_back("ArchitectureType.1", image->architecture);
  call.parameters.emplace_back("VirtualizationType.1", image->virtualization);
  co_return co_await list(matches_, kLongLife, call, "instanceTypeSet", parse_match);
}

Task<> Catalog::add_sizes(Blueprint& blueprint) {
  const std::vector<std::string>& names = blueprint.type_names;
  for (std::size_t first = 0; first < names.size(); first += kPageSize) {
    const auto some = std::span(names).subspan(first, std::min(kPageSize, names.size() - first));
    // Unlike a list of types, a filter does not fail for one that the region lacks.
    Call call{Service::kEc2, "DescribeInstanceTypes", {{"Filter.1.Name", "instance-type"}}};
    for (const std::string& name : some) {
      call.parameters.emplace_back(fmt::format("Filter.1.Value.{}", call.parameters.size()), name);
    }
    const auto types =
        co_await list(types_, kLongLife, call, "instanceTypeSet", parse_instance_type);
    if (types) {
      blueprint.types.insert(blueprint.types.end(), types->begin(), types->end());
      continue;
    }
    blueprint.why_no_sizes = types.error().message;
    for (const std::string& name : some) {
      if (auto type = size_from_name(name)) blueprint.types.push_back(*std::move(type));
    }
  }
}

Task<Result<NodeGroup>> Catalog::read_node_group(std::string path) {
  const auto body = co_await client_.send(
      Lane::kDetails,
      {.service = Service::kEks, .action = "DescribeNodegroup", .path = std::move(path)});
  if (!body) co_return std::unexpected(body.error());
  const auto json = parse_json(*body);
  if (!json || !value_at(*json, {"nodegroup"}).is_object()) {
    co_return fail(ErrorKind::kUnavailable, "DescribeNodegroup: the answer is not AWS's");
  }
  co_return parse_node_group(value_at(*json, {"nodegroup"}));
}

Task<Blueprint> Catalog::look_up(Recipe recipe) {
  Blueprint blueprint;
  const auto take = [&](auto found, auto& into) {
    if (found)
      into = *std::move(found);
    else
      blueprint.problems.push_back(found.error().message);
  };
  if (!recipe.launch_configuration.empty()) {
    take(co_await launch_configuration(recipe.launch_configuration), blueprint.launch);
  } else if (!recipe.launch_template.empty()) {
    take(co_await launch_template(recipe.launch_template), blueprint.launch);
  }

  if (recipe.overrides.empty()) recipe.overrides.emplace_back();
  for (const Override& own : recipe.overrides) {
    std::vector<std::string> names;
    take(co_await types_for(own, blueprint.launch.choice), names);
    blueprint.type_names.insert(blueprint.type_names.end(), names.begin(), names.end());
  }
  co_await add_sizes(blueprint);

  if (!recipe.eks_cluster.empty() && !recipe.eks_node_group.empty()) {
    const std::string path =
        fmt::format("/clusters/{}/node-groups/{}", url_escape(recipe.eks_cluster),
                    url_escape(recipe.eks_node_group));
    auto found = co_await recall(node_groups_, path, short_life(), read_node_group(path));
    if (!found) found = within("EKS node group " + recipe.eks_node_group, found.error());
    take(std::move(found), blueprint.node_group);
  }
  co_return blueprint;
}

}  // namespace bellows::aws
