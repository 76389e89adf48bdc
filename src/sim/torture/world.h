#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/simulation.h"

namespace bellows::sim {

// A cluster with its options, groups and workloads all drawn from one seed.
class World {
 public:
  using Log = std::function<void(const std::string&)>;

  World(std::uint64_t seed, Log log);

  template <typename... Args>
  void say(fmt::format_string<Args...> format, Args&&... args) {
    if (!log_) return;
    log_(fmt::format("{} {}", format_duration(sim.timeline.elapsed()),
                     fmt::format(format, std::forward<Args>(args)...)));
  }

  void add_app();
  void draw_bounds(Group& group);

  Simulation sim;
  Random random;
  std::vector<GroupId> groups;  // Those that bellows manages.
  std::vector<AppId> apps;

 private:
  void draw_options();
  void rank_groups();
  void draw_settings(Group& group);
  void add_group(const GroupId& id);
  void add_foreign_group();
  void constrain(App& app);

  Log log_;
  bool has_zones_ = false;
  bool is_azure_like_ = false;
  bool is_priced_ = false;  // By the user, for most groups.
};

}  // namespace bellows::sim
