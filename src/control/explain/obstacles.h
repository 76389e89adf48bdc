#pragma once

#include <vector>

#include "control/explain/sources.h"

namespace bellows::explain {

// How much it takes to lift an obstacle. Several add up.
enum class Effort {
  kWait = 1,
  kSetting = 2,   // Of a group, or of the daemon.
  kRepair = 5,    // Or a request to the cloud.
  kEditPod = 6,   // In a way that its author is unlikely to mind.
  kRethink = 10,  // The pod gives up something that it asked for.
  kHopeless = 100,
};

struct Obstacle {
  Reason reason;
  Effort effort = Effort::kWait;
};

// All that stands between a pod and a new node of one group.
struct Prospect {
  const TrackedGroup* group = nullptr;
  std::vector<Obstacle> obstacles;

  int effort() const;
};

// Says why groups do not grow, by the same market and filters as a purchase.
class Obstacles {
 public:
  explicit Obstacles(const Sources& sources);

  // Whatever the pod.
  std::vector<Obstacle> of(const TrackedGroup& group) const;

  // For each managed group, the easiest first and then the cheapest. The objections are those of
  // the last plan, which knew what other pods take.
  std::vector<Prospect> prospects(const Shape& shape, std::span<const Objection> objections) const;

 private:
  std::vector<Obstacle> misfits(const Shape& shape, const TrackedGroup& group) const;

  const Sources& sources_;
  std::vector<Offer> offers_;
};

}  // namespace bellows::explain
