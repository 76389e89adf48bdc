#include "cloud/externalgrpc/plugin.h"

#include <cmath>

#include <protozero/pbf_reader.hpp>

#include "base/text.h"
#include "kube/decode/common.h"
#include "kube/decode/objects.h"
#include "kube/encode.h"

// Where upstream has moved a field, plug-ins built before the move know only the older number. So
// both are sent, and either is read.
namespace bellows::externalgrpc {
namespace {

constexpr std::string_view kService =
    "clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider";
constexpr int kCreating = 2;
constexpr int kDeleting = 3;
constexpr int kOutOfResources = 1;
constexpr int kLargestGroup = 100'000;
constexpr std::int64_t kLongestSeconds = 100LL * 365 * 24 * 3600;

// The settings that a plug-in may change for a group.
struct Option {
  std::string_view setting;
  std::uint32_t field;
  std::uint32_t older_field = 0;  // Has a time in nanoseconds, and not seconds and nanoseconds.

  std::string_view in(const SettingTexts& texts) const {
    const auto found = texts.find(std::string(setting));
    return found == texts.end() ? std::string_view() : found->second;
  }
};
constexpr Option kShares[] = {{"scaledownutilizationthreshold", 1},
                              {"scaledowngpuutilizationthreshold", 2}};
constexpr Option kTimes[] = {{"scaledownunneededtime", 8, 3},
                             {"scaledownunreadytime", 9, 4},
                             {"maxnodeprovisiontime", 10, 5}};
constexpr Option kIgnoreDaemons{"ignoredaemonsetsutilization", 7};

// The Reader has no doubles, since no Kubernetes object has any.
double real_in(std::string_view message, std::uint32_t field) {
  double value = 0;
  try {
    protozero::pbf_reader fields(message.data(), message.size());
    while (fields.next(field, protozero::pbf_wire_type::fixed64)) value = fields.get_double();
  } catch (const protozero::exception&) {
    return NAN;
  }
  return value;
}

ProtoMessage about(const GroupId& id) { return ProtoMessage().text(1, id.str()); }

ProtoMessage message_for(const NodeFacts& node) {
  ProtoMessage message;
  message.text(1, node.provider_id.str()).text(2, node.name);
  for (const auto& [key, value] : node.labels) message.pair(3, key, value);
  for (const auto& [key, value] : node.annotations) message.pair(4, key, value);
  return message;
}

ProtoMessage message_for(const SettingTexts& settings) {
  ProtoMessage message;
  for (const Option& share : kShares) {
    message.real(share.field, parse_number(share.in(settings)).value_or(0));
  }
  for (const Option& time : kTimes) {
    const Duration value = parse_duration(time.in(settings)).value_or(0s);
    message.child(time.field, ProtoMessage().integer(1, value / 1s).integer(2, value % 1s / 1ns))
        .child(time.older_field, ProtoMessage().integer(1, value / 1ns));
  }
  return message.integer(kIgnoreDaemons.field, kIgnoreDaemons.in(settings) == "true" ? 1 : 0);
}

std::optional<Duration> read_time(const Reader& options, const Option& time) {
  const auto part = [&](std::uint32_t field, std::uint32_t number) {
    return options.child({field, time.setting}).integer({number, time.setting});
  };
  const auto bounded = [](std::optional<std::int64_t> value) {
    return std::clamp(value.value_or(0), -kLongestSeconds, kLongestSeconds);
  };
  if (options.has({time.field, time.setting})) {
    return bounded(part(time.field, 1)) * 1s + bounded(part(time.field, 2)) * 1ns;
  }
  if (!options.has({time.older_field, time.setting})) return std::nullopt;
  return part(time.older_field, 1).value_or(0) * 1ns;
}

// Upstream's own wrapper for providers says so in a plain error, if a group has no options.
bool is_unimplemented(const Error& error) {
  return error.code == kUnimplemented ||
         (error.code == "Unknown" && lower(error.message).ends_with("not implemented"));
}

}  // namespace

ChosenOptions read_options(const Reader& reply, const SettingTexts& defaults) {
  constexpr Field kOptions{1, "nodeGroupAutoscalingOptions"};
  if (!reply.has(kOptions)) return {};
  const Reader options = reply.child(kOptions);
  ChosenOptions chosen{.is_all_or_nothing = options.flag({6, "zeroOrMaxNodeScaling"})};
  const auto choose = [&](const Option& option, std::string value) {
    if (value == option.in(defaults)) return;
    chosen.tags[fmt::format("{}{}", kOptionPrefix, option.setting)] = std::move(value);
  };
  for (const Option& share : kShares) {
    choose(share, fmt::to_string(real_in(reply.text(kOptions), share.field)));
  }
  for (const Option& time : kTimes) {
    if (const auto value = read_time(options, time)) choose(time, format_duration(*value));
  }
  choose(kIgnoreDaemons,
         fmt::to_string(options.flag({kIgnoreDaemons.field, kIgnoreDaemons.setting})));
  return chosen;
}

Instance read_instance(const Reader& in) {
  const std::string_view id = in.text({1, "id"});
  Instance instance{.id = InstanceId(id), .provider_id = ProviderId(id)};
  const Reader status = in.child({2, "status"});
  const std::optional<int> state = status.int32({1, "instanceState"});
  if (state == kDeleting) instance.state = InstanceState::kDeleting;
  if (state != kCreating) return instance;

  const Reader error = status.child({2, "errorInfo"});
  const std::string_view code = error.text({1, "errorCode"});
  instance.state = code.empty() ? InstanceState::kCreating : InstanceState::kFailed;
  if (!code.empty()) {
    const bool is_sold_out = error.int32({3, "instanceErrorClass"}) == kOutOfResources;
    instance.failure =
        Error{is_sold_out ? ErrorKind::kOutOfStock : ErrorKind::kInvalid,
              fmt::format("{}: {}", code, error.text({2, "errorMessage"})), std::string(code)};
  }
  return instance;
}

Node read_template_node(const Reader& reply) {
  constexpr Field kNode{2, "nodeBytes"};
  const Reader node = reply.child(reply.has(kNode) ? kNode : Field(1, "nodeInfo"));
  const Reader metadata = node.child(kMetadata);
  return read_node({node, metadata, {.name = std::string(metadata.text(kName))}});
}

Task<Result<>> Plugin::call(std::string_view method, Call kind, ProtoMessage request,
                            std::function<void(const Reader&, std::string_view)> read) {
  const Instant began = loop_.now();
  const Result<std::string> reply = co_await channel_.call(
      fmt::format("{}/{}", kService, method), request.bytes(),
      kind == Call::kWrite ? GrpcChannel::Access::kWrite : GrpcChannel::Access::kRead);
  const std::string_view status = reply ? std::string_view("success") : reply.error().code;
  if (observer_) {
    observer_({"externalgrpc", method, status.empty() ? "error" : status, loop_.now() - began});
  }
  if (kind == Call::kOptional && !reply && is_unimplemented(reply.error())) co_return {};
  if (!reply) co_return within(method, reply.error());
  if (!read) co_return {};
  const Result<> parsed =
      Reader::read(Wire::kProtobuf, *reply, [&](const Reader& top) { read(top, *reply); });
  co_return parsed ? parsed : within(fmt::format("the answer to {}", method), parsed.error());
}

template <typename T>
Task<Result<T>> Plugin::ask(std::string_view method, Call kind, ProtoMessage request,
                            std::function<T(const Reader&)> read) {
  T value{};
  const Result<> done =
      co_await call(method, kind, std::move(request),
                    [&](const Reader& reply, std::string_view) { value = read(reply); });
  if (!done) co_return std::unexpected(done.error());
  co_return value;
}

Task<Result<>> Plugin::refresh() {
  const std::uint64_t too_early = refreshes_begun_;
  const auto permit = co_await refreshing_.acquire();
  if (last_refresh_ended_ <= too_early) {
    ++refreshes_begun_;
    refreshed_ = co_await call("Refresh", Call::kOptional, {});
    last_refresh_ended_ = refreshes_begun_;
  }
  co_return refreshed_;
}

Task<Result<std::vector<Listed>>> Plugin::groups() {
  return ask<std::vector<Listed>>("NodeGroups", Call::kRequired, {}, [](const Reader& reply) {
    std::vector<Listed> groups;
    reply.each({1, "nodeGroups"}, [&](const Reader& group) {
      groups.push_back({GroupId(group.text({1, "id"})), group.int32({2, "minSize"}).value_or(0),
                        group.int32({3, "maxSize"}).value_or(0)});
    });
    return groups;
  });
}

Task<Result<GroupId>> Plugin::group_of(const NodeFacts& node) {
  return ask<GroupId>(
      "NodeGroupForNode", Call::kRequired, ProtoMessage().child(1, message_for(node)),
      [](const Reader& reply) { return GroupId(reply.child({1, "nodeGroup"}).text({1, "id"})); });
}

Task<Result<Symbol>> Plugin::gpu_label() {
  return ask<Symbol>("GPULabel", Call::kOptional, {},
                     [](const Reader& reply) { return reply.symbol({1, "label"}); });
}

Task<Result<double>> Plugin::hourly_price(NodeFacts node) {
  const ProtoMessage start = ProtoMessage().integer(1, to_unix_seconds(loop_.now()));
  const ProtoMessage end = ProtoMessage().integer(1, to_unix_seconds(loop_.now()) + 1h / 1s);
  ProtoMessage request;
  request.child(1, message_for(node)).child(4, start).child(5, end).child(2, start).child(3, end);
  double price = 0;
  const Result<> done =
      co_await call("PricingNodePrice", Call::kOptional, std::move(request),
                    [&](const Reader&, std::string_view bytes) { price = real_in(bytes, 1); });
  if (!done) co_return std::unexpected(done.error());
  co_return std::isfinite(price) && price > 0 ? price : 0;
}

Task<Result<int>> Plugin::target(const GroupId& id) {
  return ask<int>("NodeGroupTargetSize", Call::kRequired, about(id), [](const Reader& reply) {
    constexpr Field kTarget{1, "targetSize"};
    const int target = reply.int32(kTarget).value_or(0);
    if (target < 0 || target > kLargestGroup) {
      reply.refuse(kTarget, fmt::format("{} is not from 0 to {}", target, kLargestGroup));
    }
    return target;
  });
}

Task<Result<std::vector<Instance>>> Plugin::instances(const GroupId& id) {
  return ask<std::vector<Instance>>(
      "NodeGroupNodes", Call::kRequired, about(id), [](const Reader& reply) {
        std::vector<Instance> instances;
        reply.each({1, "instances"},
                   [&](const Reader& instance) { instances.push_back(read_instance(instance)); });
        return instances;
      });
}

Task<Result<Node>> Plugin::template_node(const GroupId& id) {
  return ask<Node>("NodeGroupTemplateNodeInfo", Call::kOptional, about(id), read_template_node);
}

Task<Result<ChosenOptions>> Plugin::options(const GroupId& id, const SettingTexts& defaults) {
  return ask<ChosenOptions>(
      "NodeGroupGetOptions", Call::kOptional, about(id).child(2, message_for(defaults)),
      [defaults](const Reader& reply) { return read_options(reply, defaults); });
}

Task<Result<>> Plugin::resize(const GroupId& id, int delta) {
  return call(delta > 0 ? "NodeGroupIncreaseSize" : "NodeGroupDecreaseTargetSize", Call::kWrite,
              ProtoMessage().integer(1, delta).text(2, id.str()));
}

Task<Result<>> Plugin::delete_nodes(const GroupId& id, const std::vector<NodeFacts>& nodes) {
  ProtoMessage request;
  for (const NodeFacts& node : nodes) request.child(1, message_for(node));
  return call("NodeGroupDeleteNodes", Call::kWrite, request.text(2, id.str()));
}

}  // namespace bellows::externalgrpc
