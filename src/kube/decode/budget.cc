#include <algorithm>

#include "kube/decode/common.h"
#include "kube/decode/objects.h"

namespace bellows {

Budget read_budget(ApiObject object) {
  const Reader status = object.body.child(kStatus);
  Budget budget{.ref = std::move(object.ref),
                .selector = read_selector(object.body.child(kSpec), {2, "selector"})};
  // The eviction API refuses too, until the controller has seen the present spec.
  if (status.integer({1, "observedGeneration"}).value_or(0) >=
      object.metadata.integer(kGeneration).value_or(0)) {
    budget.disruptions_allowed = std::max(0, status.int32({3, "disruptionsAllowed"}).value_or(0));
  }
  if (object.body.has_fault()) return {.ref = std::move(budget.ref)};
  return budget;
}

}  // namespace bellows
