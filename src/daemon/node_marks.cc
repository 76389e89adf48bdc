#include "daemon/node_marks.h"

#include "model/node.h"
#include "model/taint.h"

namespace bellows {
namespace {

using Mark = MarkNode::Mark;

constexpr std::string_view kOurs = "v1:ours";
constexpr std::string_view kOthers = "v1:other";

bool has_key(const Json& taint, const Symbol& key) { return key == text_at(taint, {"key"}); }

// A record that has lost its taint proves nothing: upstream or a person has been here since, and
// the cordon may be a new one.
bool cordon_is_ours(const MarkNode& order, const Json& node) {
  const auto is_deletion = [](const Json& taint) { return has_key(taint, kDeletionTaint); };
  if (std::ranges::none_of(items_at(node, {"spec", "taints"}), is_deletion)) return false;
  const std::string_view record = text_at(node, {"metadata", "annotations", kCordonAnnotation});
  return record.empty() ? order.cordon : record == kOurs;
}

void set_taints(const MarkNode& order, Json& node) {
  Json taints = Json::array();
  for (const Json& taint : items_at(node, {"spec", "taints"})) {
    if (!has_key(taint, kCandidateTaint) && !has_key(taint, kDeletionTaint)) taints += taint;
  }
  if (order.mark != Mark::kNone) {
    const bool deleting = order.mark == Mark::kDeleting;
    taints +=
        Json{{"key", (deleting ? kDeletionTaint : kCandidateTaint).str()},
             {"value", std::to_string(to_unix_seconds(order.since))},
             {"effect", effect_name(deleting ? Effect::kNoSchedule : Effect::kPreferNoSchedule)}};
  }
  if (taints.empty()) {
    erase_at(node, {"spec", "taints"});
  } else {
    place_at(node, {"spec", "taints"}) = std::move(taints);
  }
}

}  // namespace

Result<> apply_mark(const MarkNode& order, Json& node) {
  if (Uid::parse(text_at(node, {"metadata", "uid"})) != order.node.uid) {
    return fail(ErrorKind::kNotFound, "node {} was replaced by another", order.node.name);
  }
  bool ours = cordon_is_ours(order, node);
  set_taints(order, node);

  if (order.mark != Mark::kDeleting) {
    if (ours) erase_at(node, {"spec", "unschedulable"});
    erase_at(node, {"metadata", "annotations", kCordonAnnotation});
    return {};
  }
  if (order.cordon && !bool_at(node, {"spec", "unschedulable"}).value_or(false)) {
    place_at(node, {"spec", "unschedulable"}) = true;
    ours = true;
  }
  place_at(node, {"metadata", "annotations", kCordonAnnotation}) = ours ? kOurs : kOthers;
  return {};
}

}  // namespace bellows
