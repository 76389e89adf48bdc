#include "daemon/report/status_page.h"

#include <algorithm>

#include <absl/time/time.h>
#include <nlohmann/json.hpp>

#include "daemon/config/yaml.h"

namespace bellows {
namespace {

using Json = nlohmann::json;
using Transitions = std::map<std::string, StatusPage::Transition>;

// With the memory and the last good rules, this stays under a ConfigMap's 1 MiB.
constexpr std::size_t kMaxPageBytes = std::size_t{480} * 1024;
constexpr std::size_t kMaxMessageBytes = 500;

std::string shortened(const std::string& message) {
  constexpr std::string_view kEnding = "<truncated>";
  if (message.size() <= kMaxMessageBytes) return message;
  return message.substr(0, kMaxMessageBytes - kEnding.size()).append(kEnding);
}

// Block style with sorted keys and unindented lists, as scripts that grep the page expect.
// `lead` starts the first line, and differs from the indentation in an item of a list.
void write_yaml(const Json& value, std::string lead, std::string& out) {
  const std::string indent(lead.size(), ' ');
  if (!value.is_structured() || value.empty()) {
    out += lead + (value.is_string() ? yaml_scalar(value.get<std::string>()) : value.dump()) + '\n';
    return;
  }
  for (const auto& entry : value.items()) {
    const std::string start = std::exchange(lead, indent);
    const Json& child = entry.value();
    if (value.is_array()) {
      write_yaml(child, start + "- ", out);
    } else if (child.is_structured() && !child.empty()) {
      out += start + entry.key() + ":\n";
      write_yaml(child, child.is_array() ? indent : indent + "  ", out);
    } else {
      write_yaml(child, start + entry.key() + ": ", out);
    }
  }
}

Json node_counts(const NodeCounts& nodes) {
  Json registered{
      {"total", nodes.registered()},
      {"ready", nodes.ready},
      {"notStarted", nodes.not_started},
      {"suspended", nodes.suspended},
      {"unready", {{"total", nodes.unready}, {"resourceUnready", nodes.resource_unready}}}};
  if (nodes.being_deleted > 0) registered["beingDeleted"] = nodes.being_deleted;
  return {{"registered", std::move(registered)},
          {"unregistered", nodes.unregistered},
          {"longUnregistered", nodes.long_unregistered}};
}

// The three conditions that the cluster and each group have.
class Conditions {
 public:
  Conditions(Transitions before, bool running, Instant now)
      : before_(std::move(before)), running_(running), now_(now) {}

  Json of(const std::string& owner, const NodeCounts& nodes, bool healthy,
          std::string_view scale_up, int unneeded) {
    Json all{{"health", condition("health " + owner, healthy ? "Healthy" : "Unhealthy")},
             {"scaleUp", condition("up " + owner, scale_up)},
             {"scaleDown",
              condition("down " + owner, unneeded > 0 ? "CandidatesPresent" : "NoCandidates")}};
    all["health"]["nodeCounts"] = node_counts(nodes);
    if (unneeded > 0) all["scaleDown"]["candidates"] = unneeded;
    return all;
  }

  Transitions take() { return std::move(after_); }

 private:
  Json condition(const std::string& key, std::string_view state) {
    if (!running_) return {{"lastProbeTime", nullptr}, {"lastTransitionTime", nullptr}};
    const auto last = before_.find(key);
    const Instant since =
        last != before_.end() && last->second.state == state ? last->second.at : now_;
    after_[key] = {state, since};
    return {{"status", state},
            {"lastProbeTime", format_time(now_)},
            {"lastTransitionTime", format_time(since)}};
  }

  Transitions before_;
  Transitions after_;
  bool running_;
  Instant now_;
};

Json describe(const GroupStatus& group, Conditions& conditions) {
  const std::string_view scale_up = group.growing    ? "InProgress"
                                    : !group.healthy ? "Unhealthy"
                                    : group.backoff  ? "Backoff"
                                                     : "NoActivity";
  Json entry = conditions.of(group.id.str(), group.nodes, group.healthy, scale_up, group.unneeded);
  entry["name"] = group.id.str();
  entry["health"].update(
      {{"cloudProviderTarget", group.target}, {"minSize", group.min}, {"maxSize", group.max}});
  Json& backoff = entry["scaleUp"]["backoffInfo"] = Json::object();
  if (group.backoff) {
    if (!group.backoff->code.empty()) backoff["errorCode"] = group.backoff->code;
    if (!group.backoff->message.empty())
      backoff["errorMessage"] = shortened(group.backoff->message);
  }
  for (const std::string& note : group.notes) entry["notes"].push_back(shortened(note));
  return entry;
}

}  // namespace

std::string format_status_time(Instant instant) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%E*S +0000 UTC",
                          absl::FromUnixNanos(instant.time_since_epoch().count()),
                          absl::UTCTimeZone());
}

std::string StatusPage::render(const Status& status, std::span<const std::string> problems,
                               Instant now) {
  Conditions conditions(std::move(transitions_), status.running, now);
  const bool growing = std::ranges::any_of(status.groups, &GroupStatus::growing);
  Json page{{"time", format_status_time(now)},
            {"autoscalerStatus", status.running ? "Running" : "Initializing"},
            {"clusterWide", conditions.of("", status.nodes, status.healthy,
                                          growing ? "InProgress" : "NoActivity", status.unneeded)}};
  if (!status.message.empty()) page["message"] = shortened(status.message);

  std::size_t bytes = 0;
  int left_out = 0;
  const auto list = [&](const char* key, Json entry) {
    std::string text;
    write_yaml(entry, "- ", text);
    bytes += text.size();
    if (bytes > kMaxPageBytes) {
      ++left_out;
    } else {
      page[key].push_back(std::move(entry));
    }
  };
  for (const std::string& problem : problems) list("problems", shortened(problem));
  for (const GroupStatus& group : status.groups) list("nodeGroups", describe(group, conditions));
  for (const auto& [id, reason] : status.unmanaged) {
    list("unmanagedNodeGroups", {{"name", id.str()}, {"reason", shortened(reason)}});
  }
  if (left_out > 0) {
    page["problems"].push_back(
        fmt::format("{} groups do not fit on this page; `bellows groups` lists all", left_out));
  }

  transitions_ = conditions.take();
  std::string text;
  write_yaml(page, "", text);
  return text;
}

}  // namespace bellows
