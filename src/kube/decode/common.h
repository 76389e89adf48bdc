#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "kube/decode/reader.h"
#include "model/identity.h"
#include "model/labels.h"
#include "model/resources.h"
#include "model/taint.h"

// The parts that several kinds of object have in common.
namespace bellows {

inline constexpr Field kMetadata{1, "metadata"};
inline constexpr Field kSpec{2, "spec"};
inline constexpr Field kStatus{3, "status"};

// Fields of the metadata.
inline constexpr Field kName{1, "name"};
inline constexpr Field kNamespace{3, "namespace"};
inline constexpr Field kUid{5, "uid"};
inline constexpr Field kResourceVersion{6, "resourceVersion"};
inline constexpr Field kGeneration{7, "generation"};
inline constexpr Field kCreationTimestamp{8, "creationTimestamp"};
inline constexpr Field kDeletionTimestamp{9, "deletionTimestamp"};
inline constexpr Field kLabels{11, "labels"};
inline constexpr Field kAnnotations{12, "annotations"};

inline constexpr std::string_view kAutoscalerPrefix = "cluster-autoscaler.kubernetes.io/";

struct Controller {
  std::string_view api_version;
  std::string_view kind;
  std::string_view name;
  std::string_view uid;
};

ObjectRef read_ref(const Reader& metadata);
std::optional<Controller> read_controller(const Reader& metadata);

// The syntax that the API server demands of labels.
bool is_label_key(std::string_view text);
bool is_label_value(std::string_view text);

// Keeps the requirements sorted and distinct, so that equal selectors are interned as one.
void require(Selector& selector, Requirement requirement);

// Each of these reads one field of `parent`.
Labels read_labels(const Reader& parent, Field field);
std::vector<Symbol> read_symbols(const Reader& parent, Field field);
Resources read_resources(const Reader& parent, Field field);
std::vector<Taint> read_taints(const Reader& parent, Field field);
Selector read_selector(const Reader& parent, Field field);  // The null selector when absent.
std::optional<NodeSelector> read_node_selector(const Reader& parent, Field field);

}  // namespace bellows
