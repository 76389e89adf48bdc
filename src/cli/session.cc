#include "cli/session.h"

#include "base/text.h"
#include "cloud/unread.h"
#include "daemon/driver.h"

namespace bellows::cli {
namespace {

// How long a provider has to read more of the groups that it is told are managed.
constexpr Duration kTrackingTime = 10s;

class Collector final : public GroupSink {
 public:
  explicit Collector(EventLoop& loop) : changed_(loop) {}

  Task<Result<>> listed() {
    while (!outcome_) co_await changed_.wait();
    co_return *outcome_;
  }

  Task<> read_in_full(std::vector<GroupId> ids) {
    const auto is_awaited = [&](const GroupId& id) {
      const auto found = groups.find(id);
      return found != groups.end() && is_unread(found->second);
    };
    while (std::ranges::any_of(ids, is_awaited)) co_await changed_.wait();
  }

  std::map<GroupId, Group> groups;

 private:
  void group_seen(Group group) override {
    group_gone(group.id);
    groups.emplace(GroupId(group.id), std::move(group));
  }
  void group_gone(const GroupId& id) override {
    groups.erase(id);
    changed_.notify();
  }
  void groups_listed(Result<> outcome) override {
    outcome_ = std::move(outcome);
    changed_.notify();
  }
  void growth_failed(const GroupId&, Error) override {}

  Signal changed_;
  std::optional<Result<>> outcome_;
};

}  // namespace

ClusterSource with_kubectl_default(ClusterSource source) {
  if (!source.kubeconfig.empty() || !source.server.empty()) return source;
  source.kubeconfig = split(environment_variable("KUBECONFIG"), ':').front();
  if (source.kubeconfig.empty() && environment_variable("KUBERNETES_SERVICE_HOST").empty()) {
    source.kubeconfig = environment_variable("HOME") + "/.kube/config";
  }
  return source;
}

Result<std::unique_ptr<Session>> Session::open(const Configuration& configuration) {
  // Standard output is for the answer, and standard error for what went wrong.
  LogOptions log = configuration.log;
  log.headers = false;
  if (log.verbosity == 0) log.stderr_threshold = Severity::kError;
  if (const Result<> started = start_logging(log); !started) {
    return std::unexpected(started.error());
  }

  std::unique_ptr<Session> session(new Session(configuration));
  auto cluster =
      KubeClient::connect(session->http_, with_kubectl_default(configuration.daemon.cluster),
                          configuration.daemon.client);
  if (!cluster) return std::unexpected(cluster.error());
  session->cluster_ = *std::move(cluster);
  return session;
}

Result<Session::Survey> Session::survey(std::span<const GroupRule> rules) {
  const auto factory = provider_factory(configuration_.provider, configuration_.daemon.client);
  if (!factory) return std::unexpected(factory.error());

  Collector collector(loop_);
  const auto made = (*factory)(loop_, http_, *cluster_);
  if (!made) return std::unexpected(made.error());
  Provider& provider = **made;
  provider.start(collector);
  if (const Result<> listed = await(collector.listed()); !listed) {
    return fail(ErrorKind::kUnavailable, "cannot list the groups: {}", listed.error().message);
  }

  const ProviderTraits traits = provider.traits();
  std::vector<GroupId> managed;
  for (const auto& [id, group] : collector.groups) {
    if (!resolve_settings(group, traits, configuration_.daemon.core.group_defaults, rules)
             .managed) {
      continue;
    }
    managed.push_back(id);
  }
  provider.track(managed);
  loop_.run(ends_within(loop_, kTrackingTime, collector.read_in_full(managed)));
  return Survey{traits, collector.groups};
}

Result<explain::Reply> Session::explain(const explain::Question& question) {
  http_.allow_writes_until(Instant());

  // A daemon would wait for a cluster that does not answer.
  if (const auto rules = read_config_map(kRulesConfigMap);
      !rules &&
      (rules.error().kind != ErrorKind::kForbidden || rules.error().code == kUnauthorized)) {
    return std::unexpected(rules.error());
  }
  const auto factory = provider_factory(configuration_.provider, configuration_.daemon.client);
  if (!factory) return std::unexpected(factory.error());
  auto provider = (*factory)(loop_, http_, *cluster_);
  if (!provider) return std::unexpected(provider.error());
  Driver driver(configuration_.daemon, *cluster_, *std::move(provider));
  return await(driver.explain_once(question));
}

ApiPath Session::config_map(std::string_view name) const {
  return {{"", "v1", "configmaps"}, configuration_.daemon.ns, std::string(name)};
}

Result<std::optional<ConfigData>> Session::read_config_map(std::string_view name) {
  const auto object = await(cluster_->get(config_map(name)));
  if (object) return strings_at(*object, {"data"});
  if (object.error().kind == ErrorKind::kNotFound) return std::nullopt;
  return within(fmt::format("cannot read ConfigMap {}", name), object.error());
}

}  // namespace bellows::cli
