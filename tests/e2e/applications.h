#pragma once

#include <vector>

#include "playground/host/scratch.h"

namespace bellows::playground {

inline const Path kManifests = BELLOWS_SOURCE_DIR "/../shared/data/manifests";

struct Application {
  std::string folder;
  int pods = 0;   // Apart from those of DaemonSets.
  int nodes = 0;  // The fewest of 1 CPU that can run it.
};

inline const std::vector<Application> kApplications{{"aws-ebs-csi-driver", 2, 1},
                                                    {"gke-redis", 9, 3},
                                                    {"gke-whereami", 3, 1},
                                                    {"kube-prometheus", 6, 1},
                                                    {"online-boutique", 12, 2}};

}  // namespace bellows::playground
