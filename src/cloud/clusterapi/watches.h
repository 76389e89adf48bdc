#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>
#include <vector>

#include "cloud/clusterapi/inventory.h"
#include "kube/watch.h"

namespace bellows::clusterapi {

// Keeps the inventory current from the management cluster, through any failure.
class Watches {
 public:
  // Fills in the API's version, unless it is given. `sight_changed` is called whenever an answer
  // below may differ.
  Watches(KubeClient& client, Api& api, std::vector<Symbol> namespaces, Inventory& inventory,
          std::function<void()> sight_changed);

  void start();

  // Begins watching the group's kind of infrastructure, unless that has begun.
  void follow_infrastructure(const Scalable& group);

  // Nothing until every watch has had an answer. Then an error while no group can be read.
  std::optional<Result<>> outcome() const;

  // Whether all that describes groups of this kind in this namespace is current.
  Result<> sight(GroupKind kind, const Symbol& ns) const;

  bool can_read_clusters(const Symbol& ns) const;
  bool awaits_infrastructure() const;  // Some kind of it has had no answer yet.
  std::optional<Error> infrastructure_error(const Scalable& group) const;

 private:
  struct Feed {
    WatchState state = WatchState::kStale;
    std::optional<Result<>> answer;  // The latest.
  };

  Task<> run();
  Task<> discover_version();
  Task<> watch_infrastructure(InfrastructureKind kind, Symbol ns);
  Task<Result<ApiResource>> find_resource(InfrastructureKind kind);
  void watch(std::string_view plural, const Symbol& ns, std::function<void(std::string_view)> put);
  void note(Feed& feed, WatchState state, const Error& why);
  Symbol scope_of(const Symbol& ns) const;
  const Feed* find_feed(std::string_view plural, const Symbol& ns) const;

  KubeClient& client_;
  Api& api_;
  const bool is_version_fixed_;
  const std::vector<Symbol> namespaces_;
  Inventory& inventory_;
  std::function<void()> sight_changed_;

  std::optional<Error> discovery_error_;
  std::optional<Signal> start_over_;
  std::optional<Error> rewind_;
  std::map<std::pair<std::string_view, Symbol>, Feed> feeds_;  // By resource and namespace.
  std::map<std::pair<InfrastructureKind, Symbol>, Feed> infrastructure_feeds_;
  std::list<Watch> watches_;
  Scope infrastructure_tasks_;
  Scope tasks_;
};

}  // namespace bellows::clusterapi
