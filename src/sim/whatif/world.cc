#include "sim/whatif/world.h"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "base/text.h"

namespace bellows::sim::whatif {
namespace {

constexpr std::size_t kMostNamed = 4;
constexpr std::int64_t kMostDays = 100'000;

void lift_marks(Node& node) {
  node.cordoned &= node.taint(kDeletionTaint) == nullptr;
  std::erase_if(node.taints, [](const Taint& taint) {
    return taint.key == kDeletionTaint || taint.key == kCandidateTaint;
  });
}

void name_apps(std::vector<Load>& loads) {
  std::map<ScopedName, int> uses;
  for (Load& load : loads) {
    const int use = ++uses[{load.app.shape.ns, Symbol(load.name)}];
    load.app.name = use == 1 ? load.name : fmt::format("{}#{}", load.name, use);
  }
}

// Nothing here makes volumes.
void drop_loose_claims(World& world) {
  Cluster known;
  for (const Change& object : world.objects) known.apply(object);
  std::set<std::string> freed;
  for (Load& load : world.loads) {
    PodShape& shape = load.app.shape;
    PodVolumes volumes = *shape.volumes;
    const auto is_loose = [&](const ClaimUse& use) {
      const Claim* claim = known.storage().claim({shape.ns, use.name});
      return use.owner || claim == nullptr || !claim->is_bound() ||
             known.storage().volume(claim->volume) == nullptr;
    };
    if (std::erase_if(volumes.claims, is_loose) > 0) freed.insert(load.name);
    shape.volumes = Interned(std::move(volumes));
  }
  if (freed.empty()) return;
  world.notes.push_back(
      fmt::format("Claims without a known volume are taken to follow their pods to any node: {}.",
                  some_of({freed.begin(), freed.end()})));
}

}  // namespace

Node as_new(Node node) {
  Node fresh{.labels = node.labels,
             .taints = std::move(node.taints),
             .capacity = node.capacity,
             .allocatable = node.allocatable,
             .features = node.features};
  for (const auto& [key, value] : node.labels) {
    if (value == node.name) fresh.labels.set(key, Symbol("$name"));
  }
  lift_marks(fresh);
  std::erase_if(fresh.taints, [](const Taint& taint) {
    return taint.key.str().starts_with("node.kubernetes.io/");
  });
  return fresh;
}

void make_whole(World& world) {
  for (Node& node : world.other_nodes) lift_marks(node);
  for (auto& [id, machines] : world.groups) std::ranges::for_each(machines.nodes, lift_marks);
  name_apps(world.loads);
  drop_loose_claims(world);
}

std::string some_of(const std::vector<std::string>& names) {
  const std::size_t named = std::min(names.size(), kMostNamed);
  const std::string first = fmt::to_string(fmt::join(std::span(names).first(named), ", "));
  return named == names.size() ? first : fmt::format("{} and {} more", first, names.size() - named);
}

Result<Duration> parse_span(std::string_view text) {
  const std::string plain = lower(trim(text));
  const std::size_t mark = plain.find('d');
  const bool has_days = mark != std::string::npos;
  const Result<std::int64_t> days = has_days ? parse_integer(plain.substr(0, mark)) : 0;
  const std::string tail = has_days ? plain.substr(mark + 1) : plain;
  const Result<Duration> rest = has_days && tail.empty() ? 0s : parse_duration(tail);
  if (!days || !rest || *days < 0 || *rest < 0s || *days > kMostDays - *rest / 24h) {
    return invalid("{:?} is not a duration such as 0, 90s, 8h30m or 2d", text.substr(0, 80));
  }
  return *days * 24h + *rest;
}

}  // namespace bellows::sim::whatif
