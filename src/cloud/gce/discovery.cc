#include "cloud/gce/discovery.h"

#include <re2/re2.h>

#include "base/text.h"

namespace bellows::gce {

Result<Discovery> Discovery::parse(const std::vector<std::string>& nodes,
                                   const std::vector<std::string>& specs) {
  Discovery discovery;
  for (const std::string& spec : nodes) discovery.add_named(spec);
  for (const std::string& spec : specs) {
    if (auto prefix = parse_prefix(trim(spec))) {
      discovery.prefixes_.push_back(*std::move(prefix));
    } else {
      discovery.faults_[spec] =
          fmt::format("--node-group-auto-discovery={}: {}", spec, prefix.error().message);
    }
  }
  if (discovery.named_.empty() && discovery.prefixes_.empty() && !discovery.faults_.empty()) {
    return invalid("{}", discovery.faults_.begin()->second);
  }
  return discovery;
}

void Discovery::add_named(const std::string& spec) {
  const auto name = parse_group_url(trim(spec));
  if (name) return add_node_spec(spec, name->group_id().str(), named_, faults_);
  const auto parsed = parse_node_specs({spec});
  faults_[spec] =
      parsed ? fmt::format("--nodes={}: {}", spec, name.error().message) : parsed.error().message;
}

Result<Discovery::Prefix> Discovery::parse_prefix(std::string_view spec) {
  constexpr std::string_view kKind = "mig:";
  if (!spec.starts_with(kKind)) return invalid("expected mig:namePrefix=<prefix>,min=<n>,max=<n>");
  Bounds bounds{.min = 0};
  std::string_view prefix;
  for (const std::string_view item : split(spec.substr(kKind.size()), ',')) {
    const std::size_t equals = item.find('=');
    if (equals == std::string_view::npos) return invalid("\"{}\" is not key=value", item);
    const std::string_view key = trim(item.substr(0, equals));
    const std::string_view value = trim(item.substr(equals + 1));
    if (key == "namePrefix") {
      prefix = value;
    } else if (key != "min" && key != "max") {
      return invalid("\"{}\" is not namePrefix, min or max", key);
    } else if (auto read = read_bound(key, value, bounds); !read) {
      return std::unexpected(read.error());
    }
  }
  if (prefix.empty()) return invalid("namePrefix is missing or empty");
  if (prefix.contains(':')) return invalid("namePrefix may hold no colon");
  if (bounds.max < 1) return invalid("max must be given, and at least 1");
  if (auto ordered = check_order(bounds); !ordered) return std::unexpected(ordered.error());

  auto pattern = std::make_shared<const RE2>(fmt::format("{}.+", prefix), RE2::Quiet);
  if (!pattern->ok()) return invalid("namePrefix is no regular expression: {}", pattern->error());
  return Prefix{std::move(pattern), bounds};
}

void Discovery::select(std::string_view name, bool is_at_home, Group& group) const {
  group.selection = Selection::kUnselected;
  group.why_unselected = "neither --nodes nor a namePrefix selects it";
  const auto prefix = std::ranges::find_if(prefixes_, [&](const Prefix& candidate) {
    return is_at_home && RE2::FullMatch(std::string(name), *candidate.pattern);
  });
  if (prefix != prefixes_.end()) {
    group.selection = Selection::kSelected;
    group.why_unselected.clear();
    group.default_bounds = prefix->bounds;
  }
  select_named(named_, group);
  hold_if_faulty(faults_, group);
}

}  // namespace bellows::gce
