#pragma once

#include <optional>
#include <string>
#include <vector>

#include "control/memory.h"
#include "control/status.h"
#include "daemon/report/status_page.h"
#include "kube/client.h"

namespace bellows {

// The status ConfigMap: a page for people, and what the next leader should know. It is never
// deleted, and keys that are not ours are kept.
class StatusStore {
 public:
  struct Stored {
    std::optional<Memory> memory;
    std::string last_good_rules;
  };

  struct Contents {
    Status status;
    std::vector<std::string> problems;
    Memory memory;
    std::string last_good_rules;

    bool operator==(const Contents&) const = default;
  };

  StatusStore(KubeClient& client, const std::string& ns, const std::string& name);

  // Waits for the API server as long as it takes. Empty if nothing is there, or may be read.
  Task<Stored> load();

  // Writes if anything has changed, or if the page is older than `max_age`. Failure is logged.
  Task<> save(Contents contents, Duration max_age);

  const ObjectRef& ref() const { return ref_; }

 private:
  Task<Result<Json>> write(KubeClient::Edit edit);
  void remember(Json object);

  KubeClient& client_;
  ObjectRef ref_;
  ApiPath path_;
  StatusPage page_;
  Json object_;  // As it was last read or written.
  std::optional<Contents> saved_;
  Instant saved_at_;
  std::optional<ErrorKind> failure_;
};

}  // namespace bellows
