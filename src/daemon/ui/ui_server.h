#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "control/explain/answer.h"
#include "daemon/ui/history.h"

namespace bellows {

// Serves explanations and the status page from threads of its own. The loop only makes each reply,
// one at a time; it is rendered here.
class UiServer {
 public:
  struct Means {
    std::vector<std::string> hosts;  // The names that it answers to, beside localhost.
    std::function<void(std::function<void()> job)> post;  // Runs the job on the loop's thread.

    // Called on the loop's thread, and not once the server has gone.
    std::function<Result<explain::Reply>(const explain::Question&)> ask;
  };

  // It is made and destroyed on the loop's thread.
  static Result<std::unique_ptr<UiServer>> start(const std::string& address, Means means);
  ~UiServer();

  int port() const;
  History& history();

 private:
  struct Parts;
  explicit UiServer(std::unique_ptr<Parts> parts);
  std::unique_ptr<Parts> parts_;
};

}  // namespace bellows
