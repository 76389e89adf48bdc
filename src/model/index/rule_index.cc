#include "model/index/rule_index.h"

namespace bellows {
namespace {

// Half of these are kept when they fill up. Verdicts that are further behind start afresh.
constexpr std::size_t kMaxRecentChanges = 8192;

}  // namespace

std::shared_ptr<RuleIndex::Verdicts> RuleIndex::verdicts(const Interned<NodeRules>& rules) {
  const std::uint64_t changes = earlier_changes_ + recent_changes_.size();
  const Verdicts fresh{.changes_seen = changes};
  auto found = verdicts_.get(rules, [&] { return std::make_shared<Verdicts>(fresh); });
  if (found->changes_seen < earlier_changes_) *found = fresh;
  for (; found->changes_seen < changes; ++found->changes_seen) {
    const NodeId id = recent_changes_[found->changes_seen - earlier_changes_];
    found->known.set(id, false);
    found->refused.set(id, false);
  }
  return found;
}

void RuleIndex::node_changed(NodeId id) {
  if (recent_changes_.size() == kMaxRecentChanges) {
    recent_changes_.erase(recent_changes_.begin(), recent_changes_.begin() + kMaxRecentChanges / 2);
    earlier_changes_ += kMaxRecentChanges / 2;
  }
  recent_changes_.push_back(id);
}

}  // namespace bellows
