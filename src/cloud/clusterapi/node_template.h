#pragma once

#include <string>
#include <vector>

#include "cloud/clusterapi/objects.h"

namespace bellows::clusterapi {

// A new node of the group: the infrastructure's word, if there is one, under the group's own
// annotations. A bad annotation is left out, and added to the problems.
NodeTemplate make_node_template(const Scalable& group, const Infrastructure* infrastructure,
                                const Symbol& default_arch, std::vector<std::string>& problems);

}  // namespace bellows::clusterapi
