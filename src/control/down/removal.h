#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "control/down/evictions.h"
#include "control/down/marks.h"
#include "plan/drain_rules.h"

namespace bellows {

// Why a removal was called off.
struct Abort {
  std::string why;
  bool is_failure = false;  // Something went wrong, rather than the node being needed after all.
  std::optional<ScopedName> returner;  // The controller whose pods kept coming back.
};

// Empties one node: taint, pause, look, evict, and look again until nothing is left. Every look
// is a fresh list of the node's pods, so a late watch cannot hide one. Where room is short, the
// pods go in waves, each once the one before has landed.
class Removal {
 public:
  enum class Kind { kEmpty, kDrain, kPreemption };

  struct Means {
    const Cluster& cluster;
    Marks& marks;
    Turn& turn;
    const RemovalOptions& options;
    const DrainRules& rules;
    std::function<Duration(Duration taint_latency)> pause;
    std::function<std::optional<Abort>(NodeId, const Drain&)> find_room;

    // Which of the pods to evict now. With none, the drain waits its turn.
    std::function<std::vector<const Pod*>(NodeId, std::vector<const Pod*>)> first_wave;
  };

  Removal(const Means& means, const Node& node, Kind kind);

  std::optional<Abort> advance(NodeId id);

  // Takes back what the last look found or will find, until one at that time confirms it.
  void look_again(Instant at);

  Kind kind() const { return kind_; }
  Instant began() const { return began_; }
  bool has_looked() const { return has_looked_; }
  bool is_evicting() const { return stage_ == Stage::kEvicting; }
  bool is_pacing() const { return is_pacing_; }
  bool has_more_to_evict() const;
  std::optional<Instant> empty_since() const;

 private:
  enum class Stage { kTainting, kPausing, kListing, kEvicting, kEmpty };

  std::optional<Abort> look(NodeId id, const std::vector<Pod>& listed);
  std::optional<Abort> object_to(NodeId id, const Drain& drain);
  Stage evict_movers(NodeId id, const Drain& drain);
  bool evict_daemons(const Drain& drain);
  bool may_still_run(NodeId id, const std::vector<Pod>& listed) const;
  bool is_delayed(const Node& node);

  const Means& means_;
  Kind kind_;
  Instant began_;
  Evictions evictions_;
  Stage stage_ = Stage::kTainting;
  Instant look_at_;
  std::shared_ptr<std::optional<Outcome>> listing_;
  bool had_taint_ = false;  // As the watch showed it.
  bool has_looked_ = false;
  bool has_unasked_ = false;
  bool is_pacing_ = false;  // Pods of the same band wait for the next wave.
  bool daemons_asked_ = false;
  std::map<Uid, Instant> first_seen_;  // By our own clock, which the API server's may differ from.
  int latecomer_rounds_ = 0;
  std::optional<Instant> delayed_since_;
};

}  // namespace bellows
