#include "sim/checks/briefing.h"

#include <algorithm>

#include "base/overloaded.h"
#include "base/text.h"
#include "sim/cloud.h"

namespace bellows::sim {

void Briefing::take(const Input& input, Instant now) {
  std::visit(
      Overloaded{[&](const Change& change) {
                   if (const Node* node = std::get_if<Node>(&change)) registered.insert(node->name);
                   cluster.apply(change);
                 },
                 [&](const SightChanged& change) {
                   seen.erase(change.kind);
                   if (change.sight != Sight::kStale) seen.insert(change.kind);
                 },
                 [&](const Group& report) {
                   Known& group = groups[report.id];
                   group.report = report;
                   read_bounds(group);
                   auto before = std::exchange(group.booting_since, {});
                   for (const Instance& instance : report.instances) {
                     if (instance.state != InstanceState::kCreating) continue;
                     group.booting_since.insert(*before.try_emplace(instance.id, now).first);
                   }
                 },
                 [&](const GroupsListed& listed) { is_cloud_listed = listed.outcome.has_value(); },
                 [&](const RulesChanged& changed) {
                   rules = changed.rules;
                   for (auto& [id, group] : groups) read_bounds(group);
                 },
                 [&](const Priorities& ranks) { priorities = ranks; }, [](const auto&) {}},
      input);
}

std::string Briefing::setting(const Known& group, const std::string& name) const {
  const std::string tag = name == "min" || name == "max" ? name : "opt/" + name;
  std::string text = group.report.tags.contains(tag) ? group.report.tags.at(tag) : "";
  for (const GroupRule& rule : rules) {
    if (rule.settings.contains(name) && rule.selects(group.report)) text = rule.settings.at(name);
  }
  return text;
}

// A value that is no number leaves the last good one.
void Briefing::read_bounds(Known& group) const {
  const auto read = [&](const std::string& name, int& bound, std::optional<int> fallback) {
    const std::string text = setting(group, name);
    bound =
        text.empty() ? fallback.value_or(0) : static_cast<int>(parse_integer(text).value_or(bound));
  };
  read("min", group.min, group.report.default_bounds.min);
  read("max", group.max, group.report.default_bounds.max);

  std::string schedule = setting(group, "schedule");
  group.buys_ahead = !schedule.empty() || !setting(group, "headroom").empty();
  std::ranges::replace_if(
      schedule, [](char letter) { return letter == ';' || letter == ','; }, ' ');
  for (const std::string_view word : split(schedule, ' ')) {
    if (!word.starts_with("min=") && !word.starts_with("max=")) continue;
    const int bound = static_cast<int>(parse_integer(word.substr(4)).value_or(0));
    group.min = std::min(group.min, bound);
    if (word.starts_with("max=")) group.max = std::max(group.max, bound);
  }
}

bool Briefing::is_stale() const { return seen.size() < kKindCount; }

const Node* Briefing::node(const NodeName& name) const {
  const std::optional<NodeId> id = cluster.find_node(name);
  return id ? &cluster.placement().node(*id) : nullptr;
}

const Briefing::Known* Briefing::group_of(const NodeName& node) const {
  for (const auto& [id, group] : groups) {
    if (find_instance(group.report, InstanceId(node.str())) != nullptr) return &group;
  }
  return nullptr;
}

}  // namespace bellows::sim
