#include "cli/group_listing.h"

#include <algorithm>

#include "cli/table.h"
#include "kube/json.h"

namespace bellows::cli {
namespace {

struct Sourced {
  std::string name;
  std::string value;
  std::string source;
};

// A bound that nothing sets is left out.
std::vector<Sourced> sourced_settings(const ListedGroup& listed) {
  const auto& [group, settings] = listed;
  const Price price = price_of(group, settings.values, group.node_template.capacity);
  std::vector<Sourced> all;
  for (const Setting& setting : all_settings()) {
    const auto source = settings.sources.find(std::string(setting.name));
    if (source == settings.sources.end()) continue;
    all.push_back({source->first, setting.show(settings.values), source->second});
    if (setting.name == "price" && price.source != PriceSource::kSetting && price.hourly > 0) {
      all.back() = {source->first, fmt::format("{:.4g}", price.hourly),
                    std::string(name_of(price.source))};
    }
  }
  return all;
}

std::vector<std::string> problems_of(const ListedGroup& listed) {
  std::vector<std::string> all = listed.group.problems;
  std::ranges::copy(listed.settings.problems, std::back_inserter(all));
  return all;
}

// An unmanaged group's instances may go unread, which is no news.
std::string hold_of(const ListedGroup& listed) {
  return listed.settings.managed ? listed.group.hold_reason : "";
}

}  // namespace

std::string groups_table(std::span<const ListedGroup> groups) {
  std::vector<Row> summary{{"GROUP", "MANAGED", "SIZE", "MIN", "MAX", "NOTE"}};
  std::string details;
  for (const ListedGroup& listed : groups) {
    const auto& [group, settings] = listed;
    const auto bound = [&](const std::string& name, int value) {
      return settings.sources.contains(name) ? std::to_string(value) : "-";
    };
    summary.push_back({group.id.str(), settings.managed ? "yes" : "no",
                       std::to_string(group.target), bound("min", settings.values.min),
                       bound("max", settings.values.max),
                       settings.managed ? hold_of(listed) : settings.why_unmanaged});

    std::vector<Row> rows;
    for (const auto& [name, value, source] : sourced_settings(listed)) {
      if (settings.managed) rows.push_back({"", name, value, source});
    }
    for (const std::string& problem : problems_of(listed))
      rows.push_back({"", "problem: " + problem});
    if (!rows.empty()) details += '\n' + aligned({{group.id.str()}}) + aligned(rows);
  }
  return aligned(summary) + details;
}

std::string groups_json(std::span<const ListedGroup> groups,
                        std::span<const std::string> problems) {
  using Ordered = nlohmann::ordered_json;
  Ordered all{{"version", 1}, {"groups", Ordered::array()}, {"problems", problems}};
  for (const ListedGroup& listed : groups) {
    const auto& [group, settings] = listed;
    Ordered entry{{"name", group.id.str()}, {"managed", settings.managed}, {"size", group.target}};
    if (!settings.managed) entry["whyUnmanaged"] = settings.why_unmanaged;
    if (!hold_of(listed).empty()) entry["hold"] = hold_of(listed);
    for (const auto& [name, value, source] : sourced_settings(listed)) {
      entry["settings"][name] = {{"value", value}, {"source", source}};
    }
    entry["problems"] = problems_of(listed);
    all["groups"].push_back(std::move(entry));
  }
  return all.dump(2, ' ', false, Ordered::error_handler_t::replace) + '\n';
}

}  // namespace bellows::cli
