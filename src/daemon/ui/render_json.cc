#include <cmath>

#include "base/overloaded.h"
#include "daemon/ui/render.h"

namespace bellows {
namespace {

using namespace explain;

constexpr int kVersion = 1;

double rounded(double value, double unit) { return std::round(value / unit) / (1 / unit); }

Json json_of(const Price& price) { return price_json(price); }

Json json_of(const std::optional<Price>& price) { return price ? json_of(*price) : Json(); }

Json json_of(const Reason& reason) {
  return {{"subject", reason.subject},
          {"code", reason.code},
          {"text", reason.text},
          {"remedy", reason.remedy},
          {"cost", json_of(reason.cost)}};
}

Json json_of(const Finding& finding) {
  return {{"subject", finding.subject},   {"example", finding.example},
          {"count", finding.count},       {"verdict", name_of(finding.verdict)},
          {"text", finding.text},         {"remedy", finding.remedy},
          {"cost", json_of(finding.cost)}};
}

Json json_of(const GroupRow& group) {
  return {{"name", group.name},
          {"verdict", name_of(group.verdict)},
          {"target", group.target},
          {"min", group.min},
          {"max", group.max},
          {"ready", group.ready},
          {"nodeCost", json_of(group.node_cost)}};
}

Json json_of(const NodeRow& node) {
  return {{"name", node.name},
          {"group", node.group},
          {"cpu", rounded(node.cpu, 0.001)},
          {"memory", rounded(node.memory, 0.001)},
          {"pods", node.pods},
          {"verdict", name_of(node.verdict)},
          {"code", node.code},
          {"text", node.text},
          {"cost", json_of(node.cost)}};
}

Json json_of(const DryRunReport::Entry& entry) {
  return {{"at", format_time(entry.at)},
          {"kind", name_of(entry.kind)},
          {"subject", entry.subject},
          {"text", entry.text}};
}

template <typename T>
Json array_of(const std::vector<T>& items) {
  Json array = Json::array();
  for (const T& item : items) array.push_back(json_of(item));
  return array;
}

Json json_of(const DryRunReport& report) {
  return {{"since", format_time(report.since)},
          {"wouldCost", json_of(report.would_cost)},
          {"spent", rounded(report.spent, 0.01)},
          {"wouldSpend", rounded(report.would_spend, 0.01)},
          {"agreed", report.agreed},
          {"differed", report.differed},
          {"lapsed", report.lapsed},
          {"open", array_of(report.open)},
          {"moreOpen", report.more_open},
          {"journal", array_of(report.journal)}};
}

Json json_of(const Overview& overview) {
  return {{"nodes", overview.nodes},
          {"cost", json_of(overview.cost)},
          {"groups", array_of(overview.groups)},
          {"waitingPods", overview.waiting_pods},
          {"waiting", array_of(overview.waiting)},
          {"moreWaiting", overview.more_waiting},
          {"underusedNodes", overview.underused_nodes},
          {"underusedCost", json_of(overview.underused_cost)},
          {"underused", array_of(overview.underused)},
          {"moreUnderused", overview.more_underused},
          {"dryRun", overview.dry_run ? json_of(*overview.dry_run) : Json()}};
}

Json json_of(const Answer& answer) {
  Json facts = Json::object();
  for (const auto& [name, value] : answer.facts) facts[std::string(name)] = value;
  return {{"subject", answer.subject},
          {"verdict", name_of(answer.verdict)},
          {"summary", answer.summary},
          {"facts", std::move(facts)},
          {"reasons", array_of(answer.reasons)},
          {"moreReasons", answer.more_reasons},
          {"remedy", answer.remedy},
          {"cost", json_of(answer.cost)}};
}

}  // namespace

Json price_json(const Price& price) {
  return {{"monthly", rounded(price.monthly(), 0.01)}, {"source", name_of(price.source)}};
}

Json reply_json(const Reply& reply) {
  Json json = std::visit(Overloaded{[](const std::vector<NodeRow>& nodes) {
                                      Json object;
                                      object["nodes"] = array_of(nodes);
                                      return object;
                                    },
                                    [](const auto& body) { return json_of(body); }},
                         reply.body);
  json["version"] = kVersion;
  json["at"] = format_time(reply.at);
  json["warnings"] = reply.warnings;
  return json;
}

}  // namespace bellows
