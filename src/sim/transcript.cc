#include "sim/transcript.h"

#include "base/overloaded.h"

namespace bellows::sim {

std::string describe(const Action& action) {
  return std::visit(
      Overloaded{[](const GrowGroup& order) {
                   return fmt::format("grow {} {}->{}{}{}", order.group, order.from, order.to,
                                      order.restart.empty() ? "" : " restarting ",
                                      fmt::join(order.restart, ","));
                 },
                 [](const RemoveInstances& order) {
                   return fmt::format("{} {}", order.stop_only ? "stop" : "remove",
                                      fmt::join(order.instances, ","));
                 },
                 [](const WithdrawOrders& order) {
                   return fmt::format("withdraw {} {}->{}", order.group, order.from, order.to);
                 },
                 [](const MarkNode& write) {
                   return fmt::format("{} {}",
                                      write.mark == MarkNode::Mark::kDeleting    ? "taint"
                                      : write.mark == MarkNode::Mark::kCandidate ? "soft-taint"
                                                                                 : "untaint",
                                      write.node.name);
                 },
                 [](const ListPods& read) { return "list " + read.node.str(); },
                 [](const AskExpander&) { return std::string("ask the expander"); },
                 [](const EvictPod& eviction) {
                   return fmt::format("evict {} within {}", eviction.pod.name,
                                      format_duration(eviction.grace));
                 }},
      action.what);
}

std::string describe(const Action& action, const Outcome& outcome) {
  return outcome ? describe(action)
                 : fmt::format("{} ({})", describe(action), outcome.error().message);
}

bool is_notable(const Action& action) {
  const auto* write = std::get_if<MarkNode>(&action.what);
  return write != nullptr ? write->mark == MarkNode::Mark::kDeleting
                          : !std::holds_alternative<ListPods>(action.what);
}

}  // namespace bellows::sim
