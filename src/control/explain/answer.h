#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/time.h"
#include "plan/price.h"

// What the core says when it is asked why. Nothing here holds a Symbol, so a reply may be rendered
// on any thread. Every string_view is a literal.
namespace bellows::explain {

struct Question {
  enum class About { kCluster, kAllNodes, kPod, kNode, kGroup };

  About about = About::kCluster;
  std::string ns;  // Of a pod.
  std::string name;
  std::size_t limit = 20;  // The most entries in each list of findings or reasons.
};

enum class Verdict {
  // Of a pod.
  kScheduled,
  kIgnored,    // No node is bought for such a pod.
  kUndecided,  // Not yet.
  kHasRoom,    // A node that is there takes it.
  kNodeComing,
  kWouldGetNode,  // In a dry run.
  kStuck,

  // Of a node.
  kNeeded,
  kBlocked,   // It is under-used, and something keeps it.
  kUnneeded,  // It goes when its time is up.
  kDue,       // Its time is up.
  kLeaving,
  kStarting,
  kUnmanaged,  // Of a group too.

  // Of a group.
  kSteady,
  kGrowing,
  kLimited,  // By its maximum or a quota.
  kBackedOff,
  kHeld,
};

std::string_view name_of(Verdict verdict);  // "node-coming".

// One "no", and what would make it a "yes".
struct Reason {
  std::string subject;  // "group a", "pod default/db-0", or nothing if it is what was asked about.
  std::string_view code;  // Stable, for scripts.
  std::string text;
  std::string remedy;  // Empty if there is nothing to do but wait.
  std::optional<Price> cost;
};

// About one pod, node or group.
struct Answer {
  std::string subject;
  Verdict verdict = Verdict::kUndecided;
  std::string summary;
  std::vector<std::pair<std::string_view, std::string>> facts;
  std::vector<Reason> reasons;
  std::size_t more_reasons = 0;  // Beyond the limit.

  // The smallest change that would lift the verdict. It takes every step.
  std::vector<std::string> remedy;
  std::optional<Price> cost;
  std::string cost_of;  // "Keeping it".
};

// Pods that wait, or nodes that stay, for one reason.
struct Finding {
  std::string subject;  // "ReplicaSet default/web", "budget default/db".
  std::string example;  // One of the pods ("default/web-1") or nodes, to ask about.
  int count = 0;
  Verdict verdict = Verdict::kUndecided;
  std::string text;
  std::vector<std::string> remedy;
  Price cost = kFree;  // Of the nodes, or of what the pods request.
};

struct GroupRow {
  std::string name;
  Verdict verdict = Verdict::kSteady;
  int target = 0;
  int min = 0;
  int max = 0;
  int ready = 0;
  Price node_cost;
};

struct NodeRow {
  std::string name;
  std::string group;
  double cpu = 0;  // The share that is requested.
  double memory = 0;
  int pods = 0;
  Verdict verdict = Verdict::kNeeded;
  std::string_view code;
  std::string text;
  Price cost;
};

// What a dry run would have done, beside what happened.
struct DryRunReport {
  struct Entry {
    enum class Kind {
      kWould,
      kAgreed,    // The autoscaler in charge did the same.
      kDiffered,  // It did something else.
      kLapsed,    // It did nothing, and the need passed.
    };

    Instant at;
    Kind kind = Kind::kWould;
    std::string subject;
    std::string text;
  };

  Instant since;
  Price would_cost;        // With all that is open carried out.
  double spent = 0;        // Dollars since the start.
  double would_spend = 0;  // Likewise.
  int agreed = 0;
  int differed = 0;
  int lapsed = 0;
  std::vector<Entry> open;     // What it would do now, oldest first.
  std::size_t more_open = 0;   // Beyond the limit.
  std::vector<Entry> journal;  // The latest, oldest first.
};

std::string_view name_of(DryRunReport::Entry::Kind kind);

struct Overview {
  int nodes = 0;
  Price cost;  // Of the nodes, and of the machines on their way.
  std::vector<GroupRow> groups;

  int waiting_pods = 0;
  std::vector<Finding> waiting;  // The stuck first, then the dearest.
  std::size_t more_waiting = 0;

  int underused_nodes = 0;
  Price underused_cost = kFree;
  std::vector<Finding> underused;  // The dearest first.
  std::size_t more_underused = 0;

  std::optional<DryRunReport> dry_run;
};

struct Reply {
  Instant at;
  std::vector<std::string> warnings;  // What keeps bellows from working in full.
  std::variant<Overview, std::vector<NodeRow>, Answer> body;
};

// "45s", "12m", "3h5m", "2d3h".
std::string briefly(Duration duration);

}  // namespace bellows::explain
