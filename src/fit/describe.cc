#include "fit/describe.h"

namespace bellows {
namespace {

// A selector may list thousands of values; an event has no room for them.
constexpr std::size_t kMaxListed = 8;

template <typename Item, typename Describe>
std::string listed(const std::vector<Item>& items, std::string_view separator, Describe text_of) {
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i > 0) text += separator;
    if (i == kMaxListed) return text + "...";
    text += text_of(items[i]);
  }
  return text;
}

std::string all_of(const std::vector<Requirement>& requirements) {
  return listed(requirements, ",", [](const Requirement& each) { return describe(each); });
}

}  // namespace

std::string describe(const Requirement& requirement) {
  const std::string& key = requirement.key.str();
  const std::string values =
      listed(requirement.values, ",", [](const Symbol& value) { return value.str(); });
  const bool single = requirement.values.size() == 1;
  switch (requirement.op) {
    case Requirement::Operator::kIn:
      return single ? key + "=" + values : key + " in (" + values + ")";
    case Requirement::Operator::kNotIn:
      return single ? key + "!=" + values : key + " notin (" + values + ")";
    case Requirement::Operator::kExists:
      return key;
    case Requirement::Operator::kDoesNotExist:
      return "!" + key;
    case Requirement::Operator::kGreater:
      return key + ">" + values;
    case Requirement::Operator::kLess:
      return key + "<" + values;
    case Requirement::Operator::kMalformed:
      break;
  }
  return key + " (malformed)";
}

std::string describe(const Selector& selector) {
  if (selector.is_null) return "no selector";
  return selector.requirements.empty() ? "any labels" : all_of(selector.requirements);
}

std::string describe(const NodeSelector& selector) {
  const std::string text = listed(selector.terms, " or ", [](const NodeTerm& term) {
    const bool both = !term.on_labels.empty() && !term.on_name.empty();
    return all_of(term.on_labels) + (both ? "," : "") + all_of(term.on_name);
  });
  return text.empty() ? "an empty term, which no node matches" : text;
}

std::string describe(const Taint& taint) {
  return fmt::format("{}{}{}:{}", taint.key, taint.value.empty() ? "" : "=", taint.value,
                     effect_name(taint.effect));
}

std::string describe_bytes(std::int64_t bytes) {
  if (bytes != 0 && bytes % kGiB == 0) return fmt::format("{}Gi", bytes / kGiB);
  return bytes >= kMiB ? fmt::format("{}Mi", bytes / kMiB) : fmt::to_string(bytes);
}

std::string describe_amount(const Symbol& resource, std::int64_t amount) {
  if (resource == "cpu") return fmt::format("{}m", amount);
  const bool in_bytes = resource == "memory" || resource == "ephemeral-storage" ||
                        resource.str().starts_with("hugepages-");
  return in_bytes ? describe_bytes(amount) : fmt::to_string(amount);
}

}  // namespace bellows
