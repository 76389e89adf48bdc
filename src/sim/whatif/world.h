#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/cloud.h"
#include "sim/whatif/cron.h"

namespace bellows::sim::whatif {

// The pods of one controller, or alike pods that have none, over time.
struct Load {
  std::string kind;  // "Deployment".
  std::string name;  // Several loads may share it, and then their apps' names differ.
  App app;
  Duration from = 0s;
  Duration until = Duration::max();
  std::map<Duration, int> replicas;  // The changes to app.replicas.

  // A CronJob starts so many pods each time.
  struct Schedule {
    enum class Overlap { kAllow, kForbid, kReplace };

    Cron cron;
    Overlap overlap = Overlap::kAllow;
    int pods = 1;
    int backlog = 0;
  };
  std::optional<Schedule> schedule;
};

struct Machines {
  Pool pool;                // Its target is of machines beside `nodes`.
  std::vector<Node> nodes;  // There from the beginning.
  Duration from = 0s;
};

// All that a what-if question holds fixed, whether it comes from manifests or from a recording.
// Times are from the start.
struct World {
  Instant start;
  Duration length = 24h;
  ProviderTraits traits = Cloud::plain_traits();

  std::map<GroupId, Machines> groups;
  std::vector<Node> other_nodes;  // In no group.
  std::vector<Load> loads;
  std::vector<BudgetSpec> budgets;
  std::vector<Change> objects;  // Namespaces and storage.

  std::map<Duration, std::vector<GroupRule>> rules{{0s, {}}};
  std::map<Duration, Priorities> priorities;

  std::vector<std::string> notes;  // What was assumed or left out.
};

// The node that a group would register next, going by one that it has.
Node as_new(Node node);

// The finishing touches that any source needs: nodes lose our marks, each app gets a name of its
// own, and pods lose the claims that are not bound to a known volume.
void make_whole(World& world);

// "a, b, c and 7 more".
std::string some_of(const std::vector<std::string>& names);

// Go's durations, after any number of days: "2d12h".
Result<Duration> parse_span(std::string_view text);

}  // namespace bellows::sim::whatif
