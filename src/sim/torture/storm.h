#pragma once

#include <set>

#include "sim/torture/world.h"

namespace bellows::sim {

// Changes the load and throws faults at a world until told to stop. Each seed has its own mix,
// since a fault that is always there hides those that need its absence.
class Storm {
 public:
  explicit Storm(World& world);
  Storm(const Storm&) = delete;
  Storm& operator=(const Storm&) = delete;

  // Ends every fault, and undoes what others did that bellows must respect.
  void calm();

 private:
  using Blow = void (Storm::*)();

  void strike();
  void for_a_while(Duration longest, std::function<void()> end);
  Passage passage(const Action& action);
  void crash();

  // In storm.cc: the load, the process and its connections.
  void change_load();
  void restart();
  void suspend();
  void lag_watch();
  void break_watch();
  void lose_api_server();
  void lose_cloud();

  // In vandals.cc: the cloud, and other writers.
  void break_group();
  void hold_group();
  void change_bounds();
  void resize_group();
  void lose_machine();
  void preempt_machine();
  void disturb_node();
  void stop_cluster();
  void mend();
  std::optional<std::pair<GroupId, InstanceId>> pick_machine();

  World& world_;
  Simulation& sim_;
  Random& random_;
  std::vector<Blow> blows_;
  double mishap_odds_ = 0;  // For each action.
  double crash_odds_ = 0;
  Duration mean_pause_;
  bool is_raging_ = true;
  bool is_api_down_ = false;
  bool is_cloud_down_ = false;
  bool is_cluster_stopped_ = false;
  std::set<GroupId> shrunk_;
  std::set<std::pair<GroupId, InstanceId>> stopped_;
};

}  // namespace bellows::sim
