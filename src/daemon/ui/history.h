#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <string>

#include "control/notice.h"
#include "control/status.h"
#include "kube/json.h"

namespace bellows {

// The last day, for the status page, in bounded memory. The loop writes it, and any thread reads
// it.
class History {
 public:
  void sample(const Status& status, Instant now);
  void note(const Notice& notice, Instant now);

  // docs/status-page.md describes the fields.
  Json json() const;

 private:
  struct Totals {
    Instant at;
    int nodes = 0;
    int waiting_pods = 0;
    Price cost = kFree;
    Price waste = kFree;
  };
  struct Size {
    Instant since;
    int target = 0;
    int min = 0;
    int max = 0;
  };
  struct Decision {
    Instant at;
    bool is_warning = false;
    std::string_view reason;
    std::string subject;
    std::string message;
  };

  mutable std::mutex mutex_;
  std::deque<Totals> totals_;
  std::map<std::string, std::deque<Size>> sizes_;
  std::deque<Decision> decisions_;
};

}  // namespace bellows
