#include <algorithm>

#include "sim/kubernetes/kubernetes.h"

namespace bellows::sim {

Kubernetes::Kubernetes(Timeline& timeline, std::optional<Random> ties,
                       std::function<void(const Change&)> watch)
    : timeline_(timeline),
      api_(std::move(watch)),
      scheduler_(api_.cluster(), ties),
      measured_at_(timeline.now()) {}

void Kubernetes::put_object(const Change& object) { is_worth_retrying_ |= api_.apply(object); }

void Kubernetes::put(Node node) {
  std::erase_if(node.taints, [](const Taint& taint) { return taint.key == kNotReadyTaint; });
  if (!node.ready) node.taints.push_back({.key = kNotReadyTaint});
  const Node* before = api_.node(node.name);
  const bool has_flipped = before != nullptr && before->ready != node.ready;
  if (!node.cordoned) our_cordons_.erase(node.name);
  if (!api_.apply(node)) return;
  scheduler_.note(api_.cluster().find_node(node.name).value_or(NodeId()));
  touched_nodes_.insert(node.name);
  is_worth_retrying_ = true;
  if (!has_flipped) return;
  for (const Pod* pod : api_.pods_on(node.name)) {
    update_availability(pod->ref.uid);
    if (node.ready && pod->is_terminating()) stop(*pod);
  }
}

void Kubernetes::edit(const NodeName& name, const std::function<void(Node&)>& change) {
  const Node* node = api_.node(name);
  if (node == nullptr) return;
  Node edited = *node;
  change(edited);
  put(std::move(edited));
}

void Kubernetes::erase_node(const NodeName& name) {
  const Node* node = api_.node(name);
  if (node == nullptr) return;
  kill_pods_on(name);
  our_cordons_.erase(name);
  api_.apply(Gone{Kind::kNode, node->uid});
  is_worth_retrying_ = true;
}

void Kubernetes::kill_pods_on(const NodeName& name) {
  for (const Pod* pod : api_.pods_on(name)) {
    if (!pod->is_terminating()) {
      if (!pod->traits->is_daemon) ++measures_.killed;
      release(*pod);
    }
    end(pod->ref.uid);
  }
}

Outcome Kubernetes::carry_out(const MarkNode& write) {
  const NodeName name(write.node.name);
  if (const Node* node = api_.node(name); node == nullptr || node->uid != write.node.uid) {
    return fail(ErrorKind::kNotFound, "no such node");
  }
  edit(name, [&](Node& node) {
    std::erase_if(node.taints, [](const Taint& taint) {
      return taint.key == kDeletionTaint || taint.key == kCandidateTaint;
    });
    if (our_cordons_.erase(name) > 0) node.cordoned = false;
    const Symbol since(std::to_string(to_unix_seconds(write.since)));
    if (write.mark == MarkNode::Mark::kCandidate) {
      node.taints.push_back({kCandidateTaint, since, Effect::kPreferNoSchedule});
    } else if (write.mark == MarkNode::Mark::kDeleting) {
      node.taints.push_back({kDeletionTaint, since});
      if (write.cordon && !std::exchange(node.cordoned, true)) our_cordons_.insert(name);
    }
  });
  return {};
}

Outcome Kubernetes::carry_out(const ListPods& read) const {
  std::vector<Pod> pods;
  for (const Pod* pod : api_.pods_on(read.node)) pods.push_back(*pod);
  return pods;
}

}  // namespace bellows::sim
