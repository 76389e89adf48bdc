#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cloud/externalgrpc/externalgrpc.h"
#include "net/grpc.h"

namespace bellows {
class ProtoMessage;
class Reader;
}  // namespace bellows

namespace bellows::externalgrpc {

// Followed by a setting's name, it is the tag that stands for one of the plug-in's options.
inline constexpr std::string_view kOptionPrefix = "plug-in/";

struct Listed {
  GroupId id;
  int min = 0;
  int max = 0;
};

// What a plug-in is told of a node.
struct NodeFacts {
  ProviderId provider_id;
  std::string name;
  std::map<std::string, std::string> labels;
  std::map<std::string, std::string> annotations;
};

struct ChosenOptions {
  std::map<std::string, std::string> tags;  // For those that differ from the defaults.
  bool is_all_or_nothing = false;
};

ChosenOptions read_options(const Reader& reply, const SettingTexts& defaults);
Instance read_instance(const Reader& in);
Node read_template_node(const Reader& reply);

// The calls of upstream's CloudProvider service. Errors name the call. An optional call that the
// plug-in lacks succeeds, with nothing.
class Plugin {
 public:
  Plugin(EventLoop& loop, GrpcChannel channel)
      : loop_(loop), channel_(std::move(channel)), refreshing_(loop) {}

  void time_calls(CallObserver observer) { observer_ = std::move(observer); }

  // Ends after a Refresh that began after this call. Callers share one.
  Task<Result<>> refresh();
  Task<Result<std::vector<Listed>>> groups();
  Task<Result<GroupId>> group_of(
      const NodeFacts& node);  // Empty for a node that must be left alone.
  Task<Result<Symbol>> gpu_label();
  Task<Result<double>> hourly_price(NodeFacts node);  // 0 for none.

  Task<Result<int>> target(const GroupId& id);
  Task<Result<std::vector<Instance>>> instances(const GroupId& id);
  Task<Result<Node>> template_node(const GroupId& id);
  Task<Result<ChosenOptions>> options(const GroupId& id, const SettingTexts& defaults);

  Task<Result<>> resize(const GroupId& id, int delta);
  Task<Result<>> delete_nodes(const GroupId& id, const std::vector<NodeFacts>& nodes);

 private:
  enum class Call { kRequired, kOptional, kWrite };

  Task<Result<>> call(std::string_view method, Call kind, ProtoMessage request,
                      std::function<void(const Reader&, std::string_view bytes)> read = nullptr);
  template <typename T>
  Task<Result<T>> ask(std::string_view method, Call kind, ProtoMessage request,
                      std::function<T(const Reader&)> read);

  EventLoop& loop_;
  GrpcChannel channel_;
  CallObserver observer_;

  Semaphore refreshing_;
  std::uint64_t refreshes_begun_ = 0;
  std::uint64_t last_refresh_ended_ = 0;
  Result<> refreshed_;
};

}  // namespace bellows::externalgrpc
