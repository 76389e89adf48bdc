#include <algorithm>

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "base/quantity.h"
#include "base/text.h"
#include "cli/addon/addon.h"
#include "cli/addon/field.h"
#include "cli/flags/configuration.h"
#include "daemon/config/rules.h"
#include "net/encoding.h"

namespace bellows::cli {
namespace {

constexpr std::string_view kName = "cluster-autoscaler";

// An engine writes its own default into the definition of a cluster that it has deployed.
constexpr const char* kEnginesImage =
    R"((k8s\.gcr\.io|registry\.k8s\.io|gcr\.io/google.containers|mcr\.microsoft\.com|)"
    R"(gcr\.azk8s\.cn|k8s-gcrio\.azureedge\.net)/(.*/)?cluster-autoscaler[:@].*)";

// The flags that each engine passes. The addon's `config` can change these and add no other.
constexpr std::string_view kAcsFlags = "v=3 skip-nodes-with-local-storage=false";
constexpr std::string_view kAksFlags =
    "balance-similar-node-groups=true expendable-pods-priority-cutoff=-10 "
    "ignore-daemonsets-utilization=false ignore-mirror-pods-utilization=false "
    "max-autoprovisioned-node-group-count=15 max-empty-bulk-delete=10 max-failing-time=15m0s "
    "max-graceful-termination-sec=600 max-inactivity=10m0s max-node-provision-time=15m0s "
    "max-nodes-total=0 max-total-unready-percentage=45 memory-total=0:6400000 min-replica-count=0 "
    "new-pod-scale-up-delay=0s node-autoprovisioning-enabled=false ok-total-unready-count=3 "
    "scale-down-candidates-pool-min-count=50 scale-down-candidates-pool-ratio=0.1 "
    "scale-down-delay-after-add=10m0s scale-down-delay-after-delete=1m "
    "scale-down-delay-after-failure=3m0s scale-down-enabled=true "
    "scale-down-non-empty-candidates-count=30 scale-down-unneeded-time=10m0s "
    "scale-down-unready-time=20m0s scale-down-utilization-threshold=0.5 scan-interval=1m "
    "skip-nodes-with-local-storage=false skip-nodes-with-system-pods=true stderrthreshold=2 "
    "unremovable-node-recheck-timeout=5m0s v=3 write-status-configmap=true";

std::string first_given(std::initializer_list<std::string> choices) {
  const auto* found = std::ranges::find_if_not(choices, &std::string::empty);
  return found == choices.end() ? "" : *found;
}

bool is_bound(std::string_view key) {
  return plain_key(key) == "minnodes" || plain_key(key) == "maxnodes";
}

// `side` is "min" or "max". Each of min-nodes, minNodes and min_nodes is a spelling.
std::vector<Field> spellings(const Field& config, const std::string& side) {
  std::vector<Field> found;
  for (const std::string& key : config.keys()) {
    if (plain_key(key) == side + "nodes" && config[key].is_given()) found.push_back(config[key]);
  }
  return found;
}

std::optional<int> bound(const Field& config, const std::string& side) {
  std::set<int> values;
  for (const Field& each : spellings(config, side)) {
    if (const std::optional<int> value = each.count_in_text()) values.insert(*value);
  }
  if (values.size() > 1) {
    config.refuse(fmt::format("two spellings of {}-nodes disagree; keep one", side));
  }
  return values.empty() ? std::nullopt : std::optional(*values.begin());
}

bool has_bound(const Field& config, const std::string& side) {
  return !spellings(config, side).empty();
}

void set_bounds(AddonPool& pool, const Field& config, int usual_min, int usual_max) {
  const std::optional<int> min = bound(config, "min");
  const std::optional<int> max = bound(config, "max");
  if ((!min && has_bound(config, "min")) || (!max && has_bound(config, "max"))) return;
  pool.min = min.value_or(usual_min);
  pool.max = max.value_or(usual_max);
  if (pool.min > pool.max) {
    config.refuse(fmt::format("the minimum, {}{}, is more than the maximum, {}{}", pool.min,
                              min ? "" : " by default", pool.max, max ? "" : " by default"));
  }
}

std::string cloud_of(const std::string& location) {
  if (location.starts_with("china")) return "AzureChinaCloud";
  if (RE2::FullMatch(location, "us ?(gov|dod).*")) return "AzureUSGovernmentCloud";
  if (RE2::FullMatch(location, "germany ?(central|northeast)")) return "AzureGermanCloud";
  return "AzurePublicCloud";
}

class Reader {
 public:
  Reader(const Json& definition, const AddonInput& input)
      : input_(input), root_(definition, mistakes_) {}

  Result<Addon> read() && {
    const Field type = orchestrator_["orchestratorType"];
    if (type.is_given() && lower(type.text()) != "kubernetes") type.refuse("must be Kubernetes");
    read_pools();
    if (const std::optional<Field> entry = find_entry()) {
      entry->allow_only({"name", "enabled", "mode", "config", "pools", "containers", "data"});
      const Engine engine = input_.engine == Engine::kDetect ? engine_of(*entry) : input_.engine;
      read_bounds(*entry, engine);
      read_arguments((*entry)["config"], engine);
      read_container((*entry)["containers"]);
      read_mode((*entry)["mode"]);
      read_own_manifest(*entry);
    }
    if (addon_.own_manifest.empty()) read_account();
    if (!mistakes_.empty()) return invalid("{}", fmt::join(mistakes_, "\n"));
    return std::move(addon_);
  }

 private:
  std::optional<Field> find_entry() {
    const Field addons = kubernetes_["addons"];
    std::optional<Field> entry;
    for (const Field& each : addons.items()) {
      if (lower(each["name"].text()) != kName) continue;
      if (entry) each.refuse("is a second cluster-autoscaler; keep one");
      if (!entry) entry = each;
    }
    if (!entry) {
      addons.refuse(R"(lacks {"name": "cluster-autoscaler", "enabled": true})");
    } else if (const Field enabled = (*entry)["enabled"]; !enabled.is_true()) {
      enabled.refuse("the addon is off unless this is true");
    }
    return entry;
  }

  // Of Kubernetes, if the definition gives one.
  std::optional<int> minor_version() const {
    const std::string version = first_given(
        {orchestrator_["orchestratorVersion"].text(), orchestrator_["orchestratorRelease"].text()});
    int minor = 0;
    if (!RE2::PartialMatch(version, R"(^v?1\.(\d+))", &minor)) return std::nullopt;
    return minor;
  }

  // A definition does not name its engine. acs-engine ended before Kubernetes 1.14.
  Engine engine_of(const Field& entry) const {
    const bool is_aks = minor_version() >= 14 || entry["pools"].is_given() ||
                        entry["mode"].is_given() ||
                        !std::ranges::all_of(entry["config"].keys(), is_bound);
    return is_aks ? Engine::kAks : Engine::kAcs;
  }

  AddonPool* find_pool(const std::string& name) {
    const auto found = std::ranges::find(addon_.pools, name, &AddonPool::name);
    return found == addon_.pools.end() ? nullptr : &*found;
  }

  void read_pools() {
    const Field profiles = properties_["agentPoolProfiles"];
    std::set<std::string> scale_sets;
    for (const Field& profile : profiles.items()) {
      const std::string name = profile["name"].text();
      if (!RE2::FullMatch(name, "[a-z][a-z0-9]{0,11}")) {
        profile["name"].refuse(
            "must be up to 12 small letters and digits, and begin with a letter");
      } else if (find_pool(name) != nullptr) {
        profile["name"].refuse(fmt::format("an earlier pool is named {} too", name));
      }
      const Field kind = profile["availabilityProfile"];
      if (kind.is_given() && lower(kind.text()) != "virtualmachinescalesets") {
        kind.refuse("must be VirtualMachineScaleSets; an availability set cannot be scaled");
      }
      if (!profile["count"].is_given()) profile["count"].refuse("is missing");
      const int count = profile["count"].count().value_or(0);
      const std::string scale_set = profile["vmssName"].text();
      if (!scale_set.empty() && !scale_sets.insert(lower(scale_set)).second) {
        profile["vmssName"].refuse("an earlier pool has this scale set too");
      }
      addon_.pools.push_back({name, scale_set, count, count});
    }
    if (addon_.pools.empty()) profiles.refuse("has no pool to scale");
  }

  void read_bounds(const Field& entry, Engine engine) {
    const Field config = entry["config"];
    const std::vector<Field> listed = entry["pools"].items();
    const bool has_old_bounds = has_bound(config, "min") || has_bound(config, "max");
    if (listed.empty() && !addon_.pools.empty() && (engine == Engine::kAcs || has_old_bounds)) {
      set_bounds(addon_.pools.front(), config, 1, 5);
      if (!has_old_bounds) {
        note(entry,
             "no pool has bounds, so the first goes from 1 to 5, as under acs-engine; "
             "with --engine aks-engine it keeps its count");
      }
    } else if (has_old_bounds) {
      note(config, "its bounds are left out, since there is `pools`");
    } else if (listed.empty()) {
      note(entry, "no pool has bounds, so each keeps its count");
    }

    std::set<std::string> seen;
    for (const Field& each : listed) read_listed_pool(each, seen);
  }

  void read_listed_pool(const Field& listed, std::set<std::string>& seen) {
    listed.allow_only({"name", "config"});
    const std::string name = listed["name"].text();
    AddonPool* known = find_pool(name);
    if (name.empty()) {
      listed["name"].refuse("is missing");
    } else if (known == nullptr) {
      listed["name"].refuse(fmt::format("agentPoolProfiles has no pool {:?}", name.substr(0, 40)));
    } else if (!seen.insert(name).second) {
      listed["name"].refuse(fmt::format("{} is listed twice", name));
      known = nullptr;
    }

    const Field config = listed["config"];
    for (const std::string& key : config.keys()) {
      if (!is_bound(key)) note(config[key], "is left out: a pool has min-nodes and max-nodes");
    }
    if (bound(config, "min") > 0 && !has_bound(config, "max")) {
      config["max-nodes"].refuse("is missing, though there is a minimum");
      return;
    }
    AddonPool unknown;
    AddonPool& pool = known != nullptr ? *known : unknown;
    set_bounds(pool, config, pool.min, pool.max);
  }

  void read_arguments(const Field& config, Engine engine) {
    addon_.arguments = {"--cloud-provider=azure", "--namespace=kube-system", "--logtostderr=true"};
    Configuration trial;
    const FlagTable flags = daemon_flags(trial);
    std::set<std::string, std::less<>> names;
    for (const std::string_view usual :
         split(engine == Engine::kAks ? kAksFlags : kAcsFlags, ' ')) {
      const std::vector<std::string_view> sides = split(usual, '=');
      const Field value = config[sides[0]];
      names.emplace(sides[0]);
      addon_.arguments.push_back(
          fmt::format("--{}={}", sides[0], first_given({value.text(), std::string(sides[1])})));
      if (const auto read = parse_flags(flags, std::span(addon_.arguments).last(1)); !read) {
        value.refuse(read.error().message);
      }
    }
    for (const std::string& key : config.keys()) {
      if (!config[key].text().empty() && !is_bound(key) && !names.contains(lower(trim(key)))) {
        note(config[key], "is left out, as the engine leaves it out");
      }
    }

    // The Lease API came with 1.14. There is one replica, and the old one stops first.
    if (minor_version().value_or(14) < 14) {
      addon_.arguments.emplace_back("--leader-elect=false");
      trial.daemon.leader_elect = false;
    }
    addon_.permissions = needed_permissions(trial.daemon);
    if (minor_version().value_or(21) < 21) {
      note(orchestrator_,
           "before Kubernetes 1.21 bellows cannot read disruption budgets, so it may begin a drain "
           "that a budget then stops");
    }
  }

  void read_container(const Field& containers) {
    Field entry = containers.absent();
    for (const Field& each : containers.items()) {
      each.allow_only(
          {"name", "image", "cpuRequests", "cpuLimits", "memoryRequests", "memoryLimits"});
      if (lower(each["name"].text()) == kName) {
        entry = each;
      } else {
        note(each, "is left out, since its name is not cluster-autoscaler");
      }
    }
    AddonContainer& container = addon_.container = input_.container;
    container.image = first_given({container.image, entry["image"].text()});
    if (container.image.empty()) {
      container.image = "bellows:local";
      addon_.notes.push_back(fmt::format(
          "the image is {}, which the masters must have; --image names another", container.image));
    } else if (input_.container.image.empty() && RE2::FullMatch(container.image, kEnginesImage)) {
      entry["image"].refuse("is Cluster Autoscaler's, which would scale nothing; give --image");
    }
    read_amounts(entry, "cpu", "100m", container.cpu_requests, container.cpu_limits);
    read_amounts(entry, "memory", "300Mi", container.memory_requests, container.memory_limits);
  }

  void read_amounts(const Field& container, const std::string& resource, const std::string& usual,
                    std::string& request, std::string& limit) {
    const auto read = [&](std::string& amount, const std::string& suffix) {
      const Field field = container[resource + suffix];
      const std::string place =
          amount.empty() ? field.path() : fmt::format("--{}-{}", resource, lower(suffix));
      amount = first_given({amount, field.text(), usual});
      const Result<Quantity> quantity = Quantity::parse(amount);
      if (quantity && *quantity >= Quantity()) return std::optional(*quantity);
      mistakes_.push_back(fmt::format("{}: must be a quantity, such as {}", place, usual));
      return std::optional<Quantity>();
    };
    const std::optional<Quantity> least = read(request, "Requests");
    const std::optional<Quantity> most = read(limit, "Limits");
    if (least && most && *least > *most) {
      container.refuse(fmt::format(
          "the {0} request, {1}, is more than the limit, {2}; set {0}Limits or --{0}-limits",
          resource, request, limit));
    }
  }

  void read_mode(const Field& mode) {
    addon_.mode = lower(mode.text()) == "reconcile" ? "Reconcile" : "EnsureExists";
    if (mode.is_given() && lower(mode.text()) != lower(addon_.mode)) {
      mode.refuse("must be EnsureExists or Reconcile");
    } else if (addon_.mode == "Reconcile") {
      note(mode, "the addon manager deletes what is in this mode and not in the addons folder");
    }
  }

  void read_own_manifest(const Field& entry) {
    const Field data = entry["data"];
    if (!data.is_given()) return;
    if (!entry["config"].keys().empty() || !entry["containers"].items().empty()) {
      data.refuse("cannot come with config or containers");
    }
    addon_.own_manifest = base64_decode(data.text()).value_or("");
    if (addon_.own_manifest.empty()) data.refuse("is not base64");
    addon_.notes.clear();
    note(data, "is printed as it is, in place of bellows's manifests");
  }

  void read_account() {
    AzureAccount& account = addon_.account = input_.account;
    const auto require = [&](const std::string& value, std::string_view flag) {
      if (value.empty()) mistakes_.push_back(fmt::format("--{} is missing", flag));
    };
    require(account.subscription, "subscription-id");
    require(account.resource_group, "resource-group");
    account.cloud = first_given({account.cloud, cloud_of(lower(root_["location"].text()))});
    if (const Field stack = properties_["customCloudProfile"]; stack.is_given()) {
      stack.refuse("the addon does not cover Azure Stack; use the Helm chart");
    }
    addon_.uses_managed_identity = kubernetes_["useManagedIdentity"].is_true();
    if (addon_.uses_managed_identity) {
      account.client_id =
          first_given({account.client_id, kubernetes_["userAssignedClientID"].text()});
      account.client_secret.clear();
      return;
    }
    require(account.tenant, "tenant-id");
    const Field id = properties_["servicePrincipalProfile"]["clientId"];
    const Field secret = properties_["servicePrincipalProfile"]["secret"];
    account.client_id = first_given({account.client_id, id.text(), input_.client_id_variable});
    account.client_secret =
        first_given({account.client_secret, secret.text(), input_.client_secret_variable});
    if (account.client_id.empty()) id.refuse("is missing; set it, --client-id or AZURE_CLIENT_ID");
    if (account.client_secret.empty()) {
      secret.refuse("is missing; set it, --client-secret-file or AZURE_CLIENT_SECRET");
    }
  }

  void note(const Field& field, std::string_view text) {
    addon_.notes.push_back(fmt::format("{}: {}", field.path(), text));
  }

  const AddonInput& input_;
  std::vector<std::string> mistakes_;
  const Field root_;
  const Field properties_ = root_["properties"];
  const Field orchestrator_ = properties_["orchestratorProfile"];
  const Field kubernetes_ = orchestrator_["kubernetesConfig"];
  Addon addon_;
};

}  // namespace

Result<Addon> read_addon(const Json& definition, const AddonInput& input) {
  return Reader(definition, input).read();
}

}  // namespace bellows::cli
