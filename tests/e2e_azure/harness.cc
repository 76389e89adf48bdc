#include "tests/e2e_azure/harness.h"

#include "base/text.h"

namespace bellows::playground {
namespace {

arm::Options with_guests(arm::Options options, arm::Guests& guests) {
  options.guests = &guests;
  options.page_size = std::min(options.page_size, 25);
  options.poll_after_seconds = 1;
  options.enforces_rate_limits = true;
  return options;
}

}  // namespace

OnAzure::OnAzure(arm::Options options) : azure(with_guests(std::move(options), aks_nodes)) {}

void OnAzure::TearDown() {
  for (const arm::LostVm& lost : azure.lost()) {
    EXPECT_NE(lost.cause, arm::Loss::kCapacityLowered) << lost.vm.name;
  }
  if (HasFailure()) {
    for (const arm::Call& call : azure.writes()) {
      std::cerr << fmt::format("{} {} {} {} -> {}\n", format_time(call.time), call.request.method,
                               call.request.target.substr(call.request.target.rfind("/providers")),
                               call.request.body, call.status);
    }
    std::cerr << status() << '\n';
  }
  EndToEnd::TearDown();
}

void OnAzure::add(arm::Pool pool, std::string team) {
  if (team.empty()) team = pool.name;
  pool.tags.insert({{"scaled", "yes"},
                    {kTemplateTag + "label_example.com_team", team},
                    {kTemplateTag + "taint_team", team + ":NoSchedule"}});
  pool.node_labels["example.com/team"] = team;
  pool.node_taints.push_back("team=" + team + ":NoSchedule");
  azure.add_pool(pool);
  for (const arm::Vm& vm : azure.vms(pool.name)) EVENTUALLY(kubelets.registered(vm.node_name));
}

void OnAzure::need(const std::string& team, int pods, const std::string& cpu) {
  const Json tolerations = {
      {{"key", "team"}, {"value", team}},
      {{"key", "kubernetes.azure.com/scalesetpriority"}, {"operator", "Exists"}}};
  const Json spec = {{"nodeSelector", {{"example.com/team", team}}}, {"tolerations", tolerations}};
  deploy(api, {.name = team, .replicas = pods, .cpu = cpu, .pod = {{"spec", spec}}});
  EVENTUALLY(std::ssize(playground::pods(api, team)) == pods);
}

Environment OnAzure::environment() const {
  Environment variables = azure.environment();
  variables["AZURE_VMSS_CACHE_TTL"] = "1";
  return variables;
}

Bellows& OnAzure::start(const Arguments& more, const Environment& variables) {
  Arguments arguments = quick_scale_down();
  arguments.insert(arguments.end(), {"--cloud-provider=azure", kDiscovery, "--leader-elect=false",
                                     "--scale-down-unready-time=2s", "--v=4"});
  arguments.insert(arguments.end(), more.begin(), more.end());
  Environment all = variables;
  all.merge(environment());
  return start_bellows(arguments, all);
}

Bellows& OnAzure::start_and_await(const Arguments& more, const Environment& variables) {
  Bellows& bellows = start(more, variables);
  const auto is_up = [&] { return status().contains("autoscalerstatus: running"); };
  if (!wait_until([&] { return is_up() || !bellows.running(); }) || !is_up()) {
    give_up("bellows did not start\n{}", bellows.tail(20));
  }
  return bellows;
}

void OnAzure::prefer(const std::string& first, const std::string& second) {
  api.apply({{"apiVersion", "v1"},
             {"kind", "ConfigMap"},
             {"metadata",
              {{"name", "cluster-autoscaler-priority-expander"}, {"namespace", "kube-system"}}},
             {"data", {{"priorities", fmt::format("20: ['{}']\n10: ['{}']\n", first, second)}}}});
}

int OnAzure::machines(const std::string& pool, arm::Power power) const {
  return static_cast<int>(std::ranges::count(azure.vms(pool), power, &arm::Vm::power));
}

std::vector<int> OnAzure::capacities_written(const std::string& pool) const {
  std::vector<int> written;
  for (const arm::Call& call : azure.writes(pool)) {
    if (call.capacity && call.status < 300) written.push_back(*call.capacity);
  }
  return written;
}

arm::Vm OnAzure::host_of(const std::string& team, const std::string& pool) {
  const std::string node(text_at(pods(api, team).at(0), {"spec", "nodeName"}));
  for (const arm::Vm& vm : azure.vms(pool)) {
    if (vm.node_name == node) return vm;
  }
  give_up("no pod of {} runs in {}", team, pool);
}

std::string OnAzure::status() {
  const Result<Json> map =
      api.request("GET", "/api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-status");
  return map ? lower(text_at(*map, {"data", "status"})) : "";
}

std::string OnAzure::status_of(const std::string& pool) {
  const Json page = parse_yaml(status()).value_or(Json());
  for (const Json& group : items_at(page, {"nodegroups"})) {
    if (text_at(group, {"name"}) == pool) return to_text(group);
  }
  return "";
}

bool OnAzure::has_event(const std::string& reason, std::string_view text) {
  return std::ranges::any_of(events(api, reason),
                             [&](const std::string& message) { return message.contains(text); });
}

}  // namespace bellows::playground
