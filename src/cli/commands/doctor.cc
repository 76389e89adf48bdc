#include <fmt/ranges.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/install/permissions.h"
#include "cli/session.h"
#include "cloud/unread.h"

namespace bellows::cli {
namespace {

// What differs between providers in the fixes that are offered.
struct Advice {
  std::string_view provider;
  std::string_view cloud;  // Empty if its permission to write can be checked.
  std::string_view on_listing;
  std::string_view on_size;
};

constexpr Advice kAdvice[] = {
    {"aws", "AWS",
     "Check AWS_REGION and the credentials, and that the identity may call "
     "autoscaling:DescribeAutoScalingGroups.",
     "Tag it k8s.io/cluster-autoscaler/node-template/resources/cpu and /memory."},
    {"azure", "Azure",
     "Check the ARM_ variables or --cloud-config, and that the identity has the role Virtual "
     "Machine Contributor on the nodes' resource group.",
     "Tag it k8s.io_cluster-autoscaler_node-template_resources_cpu and _memory."},
    {"clusterapi", "",
     "Check that --cloud-config names the cluster that holds Cluster API's objects, and that "
     "bellows may list and watch them there.",
     "Annotate it capacity.cluster-autoscaler.kubernetes.io/cpu and /memory."},
    {"externalgrpc", "the plug-in",
     "Check the address and the certificates in --cloud-config, and that the plug-in runs.",
     "Have the plug-in answer NodeGroupTemplateNodeInfo, or keep one node in the group."},
    {"gce", "Google",
     "Check the specs, GOOGLE_APPLICATION_CREDENTIALS and --cloud-config, and that the account has "
     "compute.instanceGroupManagers.list in the project.",
     "Correct the template's kube-env, or grant compute.machineTypes.get."},
};

class Doctor final : public Command {
  FlagTable flags() override { return daemon_flags(configuration_); }

  Result<> run(const CommandLine& line) override {
    if (Result<> settled = settle(configuration_, line); !settled) return settled;
    if (auto session = Session::open(configuration_)) {
      session_ = *std::move(session);
      const bool is_signed_in = check_cluster();
      if (is_signed_in) check_permissions();
      check_groups(is_signed_in ? check_rules() : std::vector<GroupRule>());
    } else {
      failed("cluster", session.error().message,
             "Give --kubeconfig, or run this in bellows's pod.");
    }
    if (failures_ > 0)
      return fail(ErrorKind::kUnavailable, "{} failed", counted(failures_, "check"));
    return {};
  }

  static void passed(std::string_view check, std::string_view finding) {
    fmt::print("ok    {}: {}\n", check, finding);
  }

  void failed(std::string_view check, std::string_view finding, std::string_view fix) {
    fmt::print("FAIL  {}: {}\n      Fix: {}\n", check, finding, fix);
    ++failures_;
  }

  // The verbs that are not granted. The server answers a review and stores nothing.
  Result<Permission> lacking(KubeClient& client, Permission needed) {
    const std::vector<std::string_view> parts = split(needed.resource, '/');
    for (const std::string& verb : std::exchange(needed.verbs, {})) {
      Json review;
      place_at(review, {"spec", "resourceAttributes"}) = {
          {"group", needed.group},  {"resource", parts[0]},
          {"namespace", needed.ns}, {"subresource", parts.size() > 1 ? parts[1] : ""},
          {"name", needed.name},    {"verb", verb}};
      const Result<Json> answer = session_->await(
          client.create({{"authorization.k8s.io", "v1", "selfsubjectaccessreviews"}}, review));
      if (!answer) return std::unexpected(answer.error());
      if (bool_at(*answer, {"status", "allowed"}) != true) needed.verbs.push_back(verb);
    }
    return needed;
  }

  void require(KubeClient& client, const Permission& needed) {
    const Result<Permission> lack = lacking(client, needed);
    if (!lack) {
      failed("permissions", lack.error().message, "Try again once the API server answers.");
    } else if (!lack->verbs.empty()) {
      failed("permissions",
             fmt::format("may not {} {}", fmt::join(lack->verbs, ", "), lack->resource),
             fmt::format("Grant {} in {}.", lack->rule(),
                         lack->ns.empty() ? "a ClusterRole" : "a Role of namespace " + lack->ns));
    }
  }

  bool check_cluster() {
    KubeClient& cluster = session_->cluster();
    const Result<Permission> answer = lacking(cluster, {"", "nodes", {"list"}});
    if (answer) {
      passed("cluster", fmt::format("{} accepts the credentials", cluster.server()));
    } else {
      failed("cluster", answer.error().message,
             answer.error().kind == ErrorKind::kForbidden
                 ? "Renew the token or the client certificate."
                 : "Check the server's address and certificate authority, and HTTPS_PROXY.");
    }
    return answer.has_value();
  }

  void check_permissions() {
    const int before = failures_;
    for (const Permission& needed : needed_permissions(configuration_.daemon)) {
      require(session_->cluster(), needed);
    }
    if (failures_ == before) passed("permissions", "all that these flags need is granted");
  }

  std::vector<GroupRule> check_rules() {
    const auto data = session_->read_config_map(kRulesConfigMap);
    if (!data) {
      failed("rules", data.error().message, "Let bellows read the ConfigMap.");
      return {};
    }
    LiveConfig config;
    const LiveConfig::Update update = config.rules_seen(*data);
    const std::vector<std::string> problems = config.problems();
    for (const std::string& problem : problems) {
      failed("rules", problem,
             fmt::format("kubectl -n {} edit configmap {}", configuration_.daemon.ns,
                         kRulesConfigMap));
    }
    std::vector<GroupRule> rules;
    if (update.input) rules = std::get<RulesChanged>(*update.input).rules;
    if (problems.empty()) passed("rules", counted(std::ssize(rules), "rule"));
    return rules;
  }

  const Advice& advice() const {
    return *std::ranges::find(kAdvice, configuration_.provider.name, &Advice::provider);
  }

  void check_groups(const std::vector<GroupRule>& rules) {
    const auto survey = session_->survey(rules);
    if (!survey) {
      failed("provider", survey.error().message, advice().on_listing);
      return;
    }
    passed("provider", fmt::format("{} listed", counted(std::ssize(survey->groups), "group")));

    int managed = 0;
    std::string others;
    for (const auto& [id, group] : survey->groups) {
      const ResolvedSettings settings =
          resolve_settings(group, survey->traits, configuration_.daemon.core.group_defaults, rules);
      if (settings.managed) {
        ++managed;
        check_group(group, settings);
      } else {
        if (group.selection == Selection::kSelected) check_settings(group, settings);
        others += fmt::format("\n      {}: {}", id, settings.why_unmanaged);
      }
    }
    if (managed == 0) {
      failed(
          "discovery", "no group is managed" + others,
          "Correct --node-group-auto-discovery, or run: bellows groups set NAME --min N --max N");
    } else {
      passed("discovery", fmt::format("{} managed{}", counted(managed, "group"), others));
    }
    check_rules_select(rules, survey->groups);
    if (!advice().cloud.empty()) {
      fmt::print("Not checked: whether {} lets this identity write.\n", advice().cloud);
    }
  }

  void check_rules_select(const std::vector<GroupRule>& rules,
                          const std::map<GroupId, Group>& groups) {
    int number = 0;
    for (const GroupRule& rule : rules) {
      ++number;
      std::vector<GroupId> selected;
      for (const auto& [id, group] : groups) {
        if (rule.selects(group)) selected.push_back(id);
      }
      if (selected.empty()) {
        failed("discovery", fmt::format("rule {} selects no group", number),
               "Compare its name, pattern or tags with `bellows groups`, or remove it.");
      } else if (selected.size() > 1 && rule.tags.contains("poolName")) {
        failed("discovery",
               fmt::format("rule {} is for one pool, but selects {}", number,
                           fmt::join(selected, " and ")),
               "Select this cluster's scale set by `name`; the others may be another cluster's.");
      }
    }
  }

  static std::string check_of(const Group& group) { return fmt::format("group {}", group.id); }

  void check_settings(const Group& group, const ResolvedSettings& settings) {
    std::set<std::string> problems(group.problems.begin(), group.problems.end());
    problems.insert(settings.problems.begin(), settings.problems.end());
    for (const std::string& problem : problems) {
      failed(check_of(group), problem, "Correct the flag, tag, annotation or role concerned.");
    }
  }

  void check_group(const Group& group, const ResolvedSettings& settings) {
    const int before = failures_;
    const std::string check = check_of(group);
    check_settings(group, settings);
    if (is_unread(group) || group.hold_reason.starts_with(kUnreadable)) {
      failed(check, group.hold_reason, "Let the identity read its machines, and try again.");
    }

    // A group that has nodes is predicted from them.
    const NodeTemplate& node = group.node_template;
    const Resources known = node.capacity + node.declared;
    if (group.instances.empty() && group.hold != Hold::kFrozen &&
        (known.cpu == 0 || known.memory == 0)) {
      failed(check, "it has no nodes, and its template lacks their CPU or memory",
             advice().on_size);
    }
    if (advice().cloud.empty() && !configuration_.daemon.core.dry_run)
      check_cluster_api_writes(group.id);
    if (failures_ > before) return;
    passed(check, fmt::format("size {}, from {} to {}{}", group.target, settings.values.min,
                              settings.values.max,
                              group.hold == Hold::kNone ? "" : "; held: " + group.hold_reason));
  }

  // The ID is Kind/namespace/name.
  void check_cluster_api_writes(const GroupId& id) {
    const ProviderOptions& provider = configuration_.provider;
    if (!management_ &&
        (!provider.cloud_config.empty() || provider.cloud_config_is_authoritative)) {
      auto client = KubeClient::connect(session_->http(), {.kubeconfig = provider.cloud_config});
      if (!client) return failed("provider", client.error().message, "Check --cloud-config.");
      management_ = *std::move(client);
    }
    KubeClient& client = management_ ? *management_ : session_->cluster();
    const std::vector<std::string_view> parts = split(id.str(), '/');
    const std::string plural = lower(parts.at(0)) + 's';
    const std::string ns(parts.at(1));
    std::string api = environment_variable("CAPI_GROUP");
    if (api.empty()) api = "cluster.x-k8s.io";

    if (!checked_.emplace(plural, ns).second) return;
    const Result<Permission> update = lacking(client, {api, plural, {"update"}, ns});
    if (!update || !update->verbs.empty()) require(client, {api, plural + "/scale", {"patch"}, ns});
    require(client, {api, "machines", {"get", "update"}, ns});
  }

  Configuration configuration_;
  std::unique_ptr<Session> session_;
  std::unique_ptr<KubeClient> management_;
  std::set<std::pair<std::string, std::string>> checked_;  // Kinds of group, with a namespace.
  int failures_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_doctor_command() { return std::make_unique<Doctor>(); }

}  // namespace bellows::cli
