#include "control/down/marks.h"

#include <algorithm>

namespace bellows {
namespace {

using Mark = MarkNode::Mark;

constexpr Duration kRewriteAfter = 10s;

Mark mark_on(const Node& node) {
  if (node.taint(kDeletionTaint) != nullptr) return Mark::kDeleting;
  return node.taint(kCandidateTaint) != nullptr ? Mark::kCandidate : Mark::kNone;
}

}  // namespace

Marks::Marks(const Cluster& cluster, Turn& turn, const Options& options)
    : cluster_(cluster), turn_(turn), options_(options) {}

void Marks::want(const Node& node, Mark mark, Instant since) {
  if (mark == Mark::kCandidate && options_.scale_down.max_soft_taints == 0) mark = Mark::kNone;
  Entry& entry = entries_[node.name];
  if (entry.node.uid != node.uid) entry = {.node = node.ref()};
  if (entry.wanted == mark) return;
  if (mark == Mark::kDeleting) entry.written.reset();  // An earlier one may have been lifted.
  entry.wanted = mark;
  entry.since = since;
  entry.failure.reset();
  entry.rewrite_at = {};
}

void Marks::sweep(const Node& node) {
  if (mark_on(node) == Mark::kNone) return;
  const Entry leftover{.node = node.ref(), .is_leftover = mark_on(node) == Mark::kDeleting};
  const Entry& entry = entries_.try_emplace(node.name, leftover).first->second;
  if (entry.wanted == Mark::kCandidate) want(node, Mark::kNone, turn_.now());
}

std::optional<Result<>> Marks::deletion_taint(const NodeName& node) const {
  const auto found = entries_.find(node);
  if (found == entries_.end() || found->second.is_writing) return std::nullopt;
  if (found->second.failure) return std::unexpected(*found->second.failure);
  if (found->second.written == Mark::kDeleting) return Result<>();
  return std::nullopt;
}

void Marks::write() {
  if (options_.dry_run) entries_.clear();
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto here = next++;
    Entry& entry = here->second;
    if (entry.is_writing) continue;
    const std::optional<NodeId> id = cluster_.find_node(entry.node.uid);
    if (!id) {
      entries_.erase(here);
      continue;
    }

    // A removal relies only on a taint that it wrote itself.
    const Mark seen = mark_on(cluster_.placement().node(*id));
    const bool is_written = entry.written ? entry.written == entry.wanted && !entry.failure
                                          : entry.wanted != Mark::kDeleting && !entry.failure;
    if (is_written && (seen == entry.wanted || entry.wanted == Mark::kDeleting)) {
      if (entry.wanted == Mark::kNone && turn_.now() >= entry.rewrite_at) entries_.erase(here);
      continue;
    }
    const bool is_soft = entry.wanted != Mark::kDeleting && seen != Mark::kDeleting &&
                         entry.written != Mark::kDeleting;
    if (is_soft && soft_writes_ >= std::max(options_.scale_down.max_soft_taints, 1)) continue;
    if (turn_.reached(entry.rewrite_at)) send(here->first, entry, is_soft);
  }
}

void Marks::send(const NodeName& name, Entry& entry, bool is_soft) {
  const MarkNode write{entry.node, entry.wanted, entry.since, options_.removal.cordon};
  entry.is_writing = true;
  soft_writes_ += is_soft ? 1 : 0;
  turn_.send(write, [this, name, write, is_soft](const Outcome& outcome) {
    soft_writes_ -= is_soft ? 1 : 0;
    const auto found = entries_.find(name);
    if (found == entries_.end() || found->second.node.uid != write.node.uid) return;
    Entry& done = found->second;
    done.is_writing = false;
    done.rewrite_at = done.wanted == write.mark ? turn_.now() + kRewriteAfter : Instant();
    if (outcome) {
      done.written = write.mark;
      done.failure.reset();
    } else if (done.wanted == write.mark) {
      done.failure = outcome.error();
    } else {
      done.written = write.mark;  // It may have landed, so it is written over.
    }

    if (outcome && std::exchange(done.is_leftover, false)) {
      turn_.note(Notice::About::kNode, write.node, "ClusterAutoscalerCleanup",
                 "removed a deletion taint that an earlier process left on the node");
    } else if (!outcome && write.mark != Mark::kDeleting &&
               outcome.error().kind != ErrorKind::kNotFound) {
      turn_.warn(Notice::About::kNode, write.node, "ClusterAutoscalerCleanup",
                 "failed to update the node's taints: " + outcome.error().message);
      turn_.count({.of = Tally::Of::kErrors, .reason = "apiCallError"});
    }
  });
}

}  // namespace bellows
