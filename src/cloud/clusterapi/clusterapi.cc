#include "cloud/clusterapi/clusterapi.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "cloud/clusterapi/discovery.h"
#include "cloud/clusterapi/home.h"
#include "cloud/clusterapi/node_template.h"
#include "cloud/clusterapi/scaler.h"

namespace bellows::clusterapi {
namespace {

// How long the first report waits for infrastructure templates, so that the first plan knows
// of the groups at zero.
constexpr Duration kInfrastructurePatience = 2s;

Symbol known_arch(std::string_view text) {
  const std::string arch = lower(trim(text));
  return Symbol(arch == "arm64" || arch == "ppc64le" || arch == "s390x" ? arch : "amd64");
}

void select(const Scalable& source, const Api& api, Group& group) {
  constexpr const char* kManagedBy = "cluster.x-k8s.io/replicas-managed-by";
  const std::string* manager = source.tag(kManagedBy);
  const std::string* max = source.tag(api.max_key());
  if (manager != nullptr && *manager != "false") {
    group.selection = Selection::kExcluded;
    group.why_unselected = fmt::format("{} says that something else sets its size", kManagedBy);
  } else if (max == nullptr || parse_integer(trim(*max)) == 0) {
    group.selection = Selection::kUnselected;
    group.why_unselected = fmt::format("{} is {}", api.max_key(), max != nullptr ? "0" : "not set");
  }
}

void hold(Group& group, Hold kind, std::string reason) {
  if (reason.empty()) return;
  group.hold = kind;
  group.hold_reason = std::move(reason);
}

class ClusterApiProvider : public Provider {
 public:
  ClusterApiProvider(std::unique_ptr<KubeClient> management, KubeClient& workload,
                     Discovery discovery, const Options& options)
      : own_client_(std::move(management)),
        client_(own_client_ ? *own_client_ : workload),
        is_self_managed_(client_.server() == workload.server()),
        api_{options.api_group.empty() ? "cluster.x-k8s.io" : options.api_group,
             options.api_version},
        default_arch_(known_arch(options.default_arch)),
        discovery_(std::move(discovery)),
        report_timer_(client_.loop()),
        patience_timer_(client_.loop()),
        inventory_([this](const GroupId& id) { touch(id); }),
        watches_(client_, api_, discovery_.namespaces(), inventory_, [this] { touch_all(); }),
        scaler_(client_, api_, inventory_, watches_, [this](const GroupId& id) { touch(id); }) {}

  ProviderTraits traits() const override {
    return {.min_tag = api_.min_key(),
            .max_tag = api_.max_key(),
            .option_prefix = api_.key("autoscaling-options-"),
            .gpu_label = Symbol("cluster-api/accelerator")};
  }

  void start(GroupSink& sink) override {
    sink_ = &sink;
    watches_.start();
  }

  void lead() override {
    is_leading_ = true;
    touch_all();
  }

  void track(const std::vector<GroupId>& groups) override {
    for (const GroupId& id : groups) {
      if (!tracked_.contains(id)) touch(id);
    }
    tracked_ = {groups.begin(), groups.end()};
  }

  void interpret(Node& node) const override {
    node.provider_id = canonical_provider_id(node.provider_id.str());
  }

  // Machines are watched, so there is nothing to read again.
  void node_changed(const ProviderId& id) override {
    if (home_.note_node(id)) touch_all();
  }

  Task<Result<>> grow(GrowGroup order) override {
    return carry_out(order.group, scaler_.grow(order));
  }
  Task<Result<>> remove(RemoveInstances order) override {
    return carry_out(order.group, scaler_.remove(order));
  }
  Task<Result<>> withdraw(WithdrawOrders order) override {
    return carry_out(order.group, scaler_.withdraw(order));
  }

 private:
  Task<Result<>> carry_out(GroupId id, Task<Result<>> order) {
    const auto known = reported_.find(id);
    if (known == reported_.end())
      co_return fail(ErrorKind::kNotFound, "{} is not a known group", id);
    if (known->second.group.selection == Selection::kExcluded) {
      co_return invalid("{}", known->second.group.why_unselected);
    }
    const std::shared_ptr<int> under_way = orders_;
    const Result<> outcome = co_await order;
    report(id);
    co_return outcome;
  }

  void touch(const GroupId& id) {
    touched_.insert(id);
    schedule();
  }

  void touch_all() {
    for (const auto& [id, scalable] : inventory_.scalables()) touched_.insert(id);
    for (const auto& [id, group] : reported_) touched_.insert(id);
    schedule();
  }

  void schedule() {
    if (sink_ != nullptr && !report_timer_.is_set())
      report_timer_.set(0s, [this] { report_touched(); });
  }

  void report_touched() {
    const auto is_home = [this](const GroupId& id) { return home_.look_in(inventory_, id); };
    if (std::ranges::any_of(touched_, is_home)) touch_all();
    for (const GroupId& id : std::exchange(touched_, {})) report(id);
    if (orders_.use_count() == 1) scaler_.forget_gone_groups();

    const std::optional<Result<>> outcome = watches_.outcome();
    if (!outcome || outcome == listed_) return;
    if (*outcome && has_patience_ && watches_.awaits_infrastructure()) {
      if (patience_timer_.is_set()) return;
      return patience_timer_.set(kInfrastructurePatience, [this] {
        has_patience_ = false;
        schedule();
      });
    }
    listed_ = outcome;
    sink_->groups_listed(*outcome);
  }

  void report(const GroupId& id) {
    const auto last = reported_.find(id);
    const bool is_new = last == reported_.end();
    const Scalable* source = inventory_.find_group(id);
    if (source != nullptr && !discovery_.matches(source->ref.ns, source->cluster, source->labels)) {
      source = nullptr;
    }
    if (source == nullptr && is_new) return;

    Result<> sight = source != nullptr ? watches_.sight(source->kind, source->ref.ns)
                                       : watches_.sight(last->second.kind, last->second.ns);
    if (!sight && is_new) return;
    if (sight && source == nullptr) {
      reported_.erase(last);
      return sink_->group_gone(id);
    }
    if (const Error* error = scaler_.read_error(id)) sight = std::unexpected(*error);

    Group group = source != nullptr ? describe(*source) : last->second.group;
    if (!sight) hold(group, Hold::kFrozen, "its state is not known: " + sight.error().message);
    if (!is_new && group == last->second.group) return;
    if (is_new) reported_[id] = {.kind = source->kind, .ns = source->ref.ns};
    reported_[id].group = group;
    sink_->group_seen(std::move(group));
  }

  Group describe(const Scalable& source) {
    const Roster roster(inventory_, source);
    Group group{.id = source.id,
                .target = roster.replicas,
                .instances = roster.instances(),
                .tags = source.tags,
                .default_bounds = {.min = 0}};
    select(source, api_, group);
    // Where a group has machines, the Nodes tell whose it is.
    if (std::string why = home_.why_foreign(source);
        !why.empty() && group.target == 0 && !discovery_.names(source.cluster)) {
      group.selection = Selection::kExcluded;
      group.why_unselected = std::move(why);
    }
    if (is_self_managed_) {
      group.object = {api_.key(api_.version), std::string(source.kind.name), source.ref};
    }
    hold(group, Hold::kNoShrink, roster.why_no_removal());
    hold(group, Hold::kFrozen, roster.why_frozen());

    const bool is_tracked = tracked_.contains(source.id);
    // A standby could take a mark off just as the leader lowers the replicas for it.
    if (is_leading_ && is_tracked && !roster.stray_marks().empty()) scaler_.tidy(source.id);
    if (is_tracked || group.selection == Selection::kSelected)
      watches_.follow_infrastructure(source);
    group.node_template = make_node_template(source, inventory_.infrastructure_of(source),
                                             default_arch_, group.problems);
    const Resources& size = group.node_template.capacity;
    if (const std::optional<Error> error = watches_.infrastructure_error(source);
        error && group.target == 0 && (size.cpu == 0 || size.memory == 0)) {
      group.problems.push_back(
          fmt::format("it has no cpu and memory annotations, and {} cannot be read: {}",
                      group.node_template.machine_type, error->message));
    }
    return group;
  }

  struct Reported {
    Group group;
    GroupKind kind;
    Symbol ns;
  };

  std::unique_ptr<KubeClient> own_client_;
  KubeClient& client_;
  const bool is_self_managed_;
  Api api_;
  const Symbol default_arch_;
  const Discovery discovery_;

  GroupSink* sink_ = nullptr;
  std::set<GroupId> tracked_;
  std::set<GroupId> touched_;
  std::map<GroupId, Reported> reported_;
  std::optional<Result<>> listed_;
  const std::shared_ptr<int> orders_ = std::make_shared<int>();  // Each under way holds a copy.
  bool has_patience_ = true;
  bool is_leading_ = false;
  Timer report_timer_;
  Timer patience_timer_;

  Home home_;
  Inventory inventory_;
  Watches watches_;
  Scaler scaler_;
};

}  // namespace

Result<> validate(const Options& options) {
  const Result<Discovery> discovery = Discovery::parse(options.discovery);
  if (!discovery) return std::unexpected(discovery.error());
  return {};
}

Result<std::unique_ptr<Provider>> make_provider(HttpClient& http, KubeClient& workload,
                                                const Options& options) {
  Result<Discovery> discovery = Discovery::parse(options.discovery);
  if (!discovery) return std::unexpected(discovery.error());

  std::unique_ptr<KubeClient> management;
  if (!options.cloud_config.empty() || options.cloud_config_is_authoritative) {
    auto client = KubeClient::connect(http, {.kubeconfig = options.cloud_config}, options.client);
    if (!client) return within("the management cluster", client.error());
    management = std::move(*client);
  }
  return std::make_unique<ClusterApiProvider>(std::move(management), workload,
                                              std::move(*discovery), options);
}

}  // namespace bellows::clusterapi
