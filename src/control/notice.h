#pragma once

#include <string>
#include <string_view>

#include "model/identity.h"

namespace bellows {

// Something for people to know. The shell logs it and records it as a Kubernetes event.
struct Notice {
  enum class About {
    kPod,
    kNode,
    kAutoscaler,  // Goes on the status ConfigMap.
    kGroup,       // Goes there too, and on the group's own object if it has one.
    kPriorities,  // Goes on the priority expander's ConfigMap.
  };

  About about = About::kAutoscaler;
  ObjectRef object;  // The pod or node; for a group, its ID is the name.
  bool is_warning = false;
  std::string_view reason;  // A literal, such as "TriggeredScaleUp".
  std::string message;
};

}  // namespace bellows
