#pragma once

#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "base/symbol.h"

namespace bellows {

inline const Symbol kHostnameLabel("kubernetes.io/hostname");
inline const Symbol kZoneLabel("topology.kubernetes.io/zone");
inline const Symbol kRegionLabel("topology.kubernetes.io/region");
inline const Symbol kArchLabel("kubernetes.io/arch");
inline const Symbol kOsLabel("kubernetes.io/os");
inline const Symbol kInstanceTypeLabel("node.kubernetes.io/instance-type");

// A small map of symbols that iterates in key order.
class Labels {
 public:
  using Entry = std::pair<Symbol, Symbol>;

  Labels() = default;
  Labels(std::initializer_list<std::pair<std::string_view, std::string_view>> entries);

  const Symbol* find(const Symbol& key) const;
  Symbol get(const Symbol& key) const;  // Empty when absent.
  void set(Symbol key, Symbol value);
  void erase(const Symbol& key);
  void overlay(const Labels& winners);

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  bool empty() const { return entries_.empty(); }
  std::size_t size() const { return entries_.size(); }

  BELLOWS_VALUE(Labels, entries_)

 private:
  std::vector<Entry> entries_;
};

struct Requirement {
  // kMalformed matches nothing.
  enum class Operator { kIn, kNotIn, kExists, kDoesNotExist, kGreater, kLess, kMalformed };

  Symbol key;
  Operator op = Operator::kIn;
  std::vector<Symbol> values;

  bool matches(const Symbol* value) const;  // Null for an absent label.
  BELLOWS_VALUE(Requirement, key, op, values)
};

// All of its requirements. With none it matches everything, unless it is the API's null selector.
struct Selector {
  std::vector<Requirement> requirements;
  bool is_null = false;

  static Selector all_of(const Labels& labels);
  bool matches(const Labels& labels) const;
  BELLOWS_VALUE(Selector, requirements, is_null)
};

// One term of a node affinity. With no requirements it matches nothing.
struct NodeTerm {
  std::vector<Requirement> on_labels;
  std::vector<Requirement> on_name;

  BELLOWS_VALUE(NodeTerm, on_labels, on_name)
};

// Any of its terms.
struct NodeSelector {
  std::vector<NodeTerm> terms;

  bool matches(const Labels& labels, const Symbol& node_name) const;
  BELLOWS_VALUE(NodeSelector, terms)
};

}  // namespace bellows
