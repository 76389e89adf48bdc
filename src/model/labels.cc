#include "model/labels.h"

#include <algorithm>

#include "base/text.h"

namespace bellows {

Labels::Labels(std::initializer_list<std::pair<std::string_view, std::string_view>> entries) {
  for (const auto& [key, value] : entries) set(Symbol(key), Symbol(value));
}

const Symbol* Labels::find(const Symbol& key) const {
  // Comparing handles beats a search by text at the sizes that label sets have.
  for (const Entry& entry : entries_) {
    if (entry.first == key) return &entry.second;
  }
  return nullptr;
}

Symbol Labels::get(const Symbol& key) const {
  const Symbol* value = find(key);
  return value != nullptr ? *value : Symbol();
}

void Labels::set(Symbol key, Symbol value) {
  const auto place = std::ranges::lower_bound(entries_, key, {}, &Entry::first);
  if (place != entries_.end() && place->first == key) {
    place->second = std::move(value);
  } else {
    entries_.emplace(place, std::move(key), std::move(value));
  }
}

void Labels::erase(const Symbol& key) {
  const auto found = std::ranges::find(entries_, key, &Entry::first);
  if (found != entries_.end()) entries_.erase(found);
}

void Labels::overlay(const Labels& winners) {
  for (const auto& [key, value] : winners) set(key, value);
}

bool Requirement::matches(const Symbol* value) const {
  const auto listed = [&] {
    return value != nullptr && std::ranges::find(values, *value) != values.end();
  };
  switch (op) {
    case Operator::kIn:
      return listed();
    case Operator::kNotIn:
      return !listed();
    case Operator::kExists:
      return value != nullptr;
    case Operator::kDoesNotExist:
      return value == nullptr;
    case Operator::kGreater:
    case Operator::kLess: {
      if (value == nullptr || values.size() != 1) return false;
      const Result<std::int64_t> actual = parse_integer(value->str());
      const Result<std::int64_t> bound = parse_integer(values[0].str());
      return actual && bound && (op == Operator::kGreater ? *actual > *bound : *actual < *bound);
    }
    case Operator::kMalformed:
      break;
  }
  return false;
}

namespace {

bool all_hold(const std::vector<Requirement>& requirements, const Labels& labels) {
  return std::ranges::all_of(
      requirements, [&](const Requirement& each) { return each.matches(labels.find(each.key)); });
}

}  // namespace

Selector Selector::all_of(const Labels& labels) {
  Selector selector;
  for (const auto& [key, value] : labels) {
    selector.requirements.push_back({.key = key, .values = {value}});
  }
  return selector;
}

bool Selector::matches(const Labels& labels) const {
  return !is_null && all_hold(requirements, labels);
}

bool NodeSelector::matches(const Labels& labels, const Symbol& node_name) const {
  return std::ranges::any_of(terms, [&](const NodeTerm& term) {
    if (term.on_labels.empty() && term.on_name.empty()) return false;
    return all_hold(term.on_labels, labels) &&
           std::ranges::all_of(term.on_name,
                               [&](const Requirement& each) { return each.matches(&node_name); });
  });
}

}  // namespace bellows
