#include "kube/decode/common.h"

#include <algorithm>
#include <tuple>

#include <absl/strings/ascii.h>

namespace bellows {
namespace {

using Operator = Requirement::Operator;

// Letters and digits, with the given punctuation between them.
bool is_word(std::string_view text, std::size_t limit, std::string_view punctuation) {
  return !text.empty() && text.size() <= limit && absl::ascii_isalnum(text.front()) &&
         absl::ascii_isalnum(text.back()) && std::ranges::all_of(text, [&](char letter) {
           return absl::ascii_isalnum(letter) || punctuation.contains(letter);
         });
}

Operator checked_operator(std::string_view name, const std::vector<Symbol>& values) {
  if (name == "In" && !values.empty()) return Operator::kIn;
  if (name == "NotIn" && !values.empty()) return Operator::kNotIn;
  if (name == "Exists" && values.empty()) return Operator::kExists;
  if (name == "DoesNotExist" && values.empty()) return Operator::kDoesNotExist;
  if (name == "Gt" && values.size() == 1) return Operator::kGreater;
  if (name == "Lt" && values.size() == 1) return Operator::kLess;
  return Operator::kMalformed;
}

Requirement read_requirement(const Reader& in) {
  Requirement read{.key = in.symbol({1, "key"}), .values = read_symbols(in, {3, "values"})};
  read.op = checked_operator(in.text({2, "operator"}), read.values);
  return read;
}

NodeTerm read_node_term(const Reader& in) {
  NodeTerm term;
  in.each({1, "matchExpressions"}, [&](const Reader& expression) {
    Requirement& read = term.on_labels.emplace_back(read_requirement(expression));
    // The scheduler discards a term with such a value, a negative bound among them.
    if (!std::ranges::all_of(read.values, is_label_value, &Symbol::str)) {
      read.op = Operator::kMalformed;
    }
  });
  in.each({2, "matchFields"}, [&](const Reader& expression) {
    Requirement& read = term.on_name.emplace_back(read_requirement(expression));
    if (read.key != "metadata.name" || read.values.size() != 1 ||
        (read.op != Operator::kIn && read.op != Operator::kNotIn)) {
      read.op = Operator::kMalformed;
    }
  });
  return term;
}

}  // namespace

ObjectRef read_ref(const Reader& metadata) {
  const Result<Uid> uid = Uid::parse(metadata.text(kUid));
  if (!uid) metadata.refuse(kUid, uid.error().message);
  return {uid.value_or(Uid{}), metadata.symbol(kNamespace), std::string(metadata.text(kName))};
}

std::optional<Controller> read_controller(const Reader& metadata) {
  std::optional<Controller> found;
  metadata.each({13, "ownerReferences"}, [&](const Reader& owner) {
    if (found || !owner.flag({6, "controller"})) return;
    found = {owner.text({5, "apiVersion"}), owner.text({1, "kind"}), owner.text({3, "name"}),
             owner.text({4, "uid"})};
  });
  return found;
}

bool is_label_key(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) return is_word(text, 63, "-_.");
  const std::string_view prefix = text.substr(0, slash);
  return is_word(prefix, 253, "-.") && std::ranges::none_of(prefix, absl::ascii_isupper) &&
         is_word(text.substr(slash + 1), 63, "-_.");
}

bool is_label_value(std::string_view text) { return text.empty() || is_word(text, 63, "-_."); }

void require(Selector& selector, Requirement requirement) {
  const auto order = [](const Requirement& each) {
    return std::tie(each.key, each.op, each.values);
  };
  std::vector<Requirement>& all = selector.requirements;
  const auto place = std::ranges::lower_bound(all, order(requirement), {}, order);
  if (place == all.end() || *place != requirement) all.insert(place, std::move(requirement));
}

Labels read_labels(const Reader& parent, Field field) {
  Labels labels;
  parent.each_pair(field, [&](std::string_view key, std::string_view value) {
    labels.set(Symbol(key), Symbol(value));
  });
  return labels;
}

std::vector<Symbol> read_symbols(const Reader& parent, Field field) {
  std::vector<Symbol> symbols;
  parent.each_text(field, [&](std::string_view text) { symbols.emplace_back(text); });
  return symbols;
}

Resources read_resources(const Reader& parent, Field field) {
  Resources resources;
  parent.each_quantity(
      field, [&](std::string_view name, Quantity amount) { resources.set(Symbol(name), amount); });
  return resources;
}

std::vector<Taint> read_taints(const Reader& parent, Field field) {
  std::vector<Taint> taints;
  parent.each(field, [&](const Reader& taint) {
    // The scheduler ignores an effect that it does not know.
    if (const std::optional<Effect> effect = parse_effect(taint.text({3, "effect"}))) {
      taints.push_back({taint.symbol({1, "key"}), taint.symbol({2, "value"}), *effect});
    }
  });
  return taints;
}

Selector read_selector(const Reader& parent, Field field) {
  if (!parent.has(field)) return {.is_null = true};
  const Reader in = parent.child(field);
  Selector selector = Selector::all_of(read_labels(in, {1, "matchLabels"}));
  in.each({2, "matchExpressions"},
          [&](const Reader& expression) { require(selector, read_requirement(expression)); });
  return selector;
}

std::optional<NodeSelector> read_node_selector(const Reader& parent, Field field) {
  if (!parent.has(field)) return std::nullopt;
  NodeSelector selector;
  parent.child(field).each({1, "nodeSelectorTerms"}, [&](const Reader& term) {
    selector.terms.push_back(read_node_term(term));
  });
  return selector;
}

}  // namespace bellows
