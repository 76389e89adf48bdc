#pragma once

#include <deque>
#include <string>

#include <absl/container/flat_hash_set.h>

#include "kube/client.h"
#include "model/identity.h"

namespace bellows {

struct KubeEvent {
  std::string api_version = "v1";
  std::string kind;
  ObjectRef object;
  bool is_warning = false;
  std::string reason;
  std::string message;

  // A repeat has the same object and reason. With this, it must have the same message too.
  bool message_matters = false;
};

// Writes core/v1 events in the background. They are a courtesy: when too many wait, or the server
// refuses them or stays away for minutes, they are dropped.
class EventRecorder {
 public:
  // Unless repeats are kept, each passes once in five minutes.
  EventRecorder(KubeClient& client, bool keep_repeats);

  void record(KubeEvent event);

  // Ends when none is waiting.
  Task<> flush();

 private:
  bool is_repeat(const KubeEvent& event, Instant now);
  Task<> write_queued();

  KubeClient& client_;
  bool keep_repeats_;
  absl::flat_hash_set<std::size_t> recent_;
  std::deque<std::pair<Instant, std::size_t>> recent_by_age_;
  std::deque<std::pair<Instant, KubeEvent>> queue_;
  Instant last_stamp_;
  Instant complained_at_;
  Signal writer_ended_;
  Scope writers_;
};

}  // namespace bellows
