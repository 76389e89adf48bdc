#pragma once

#include <functional>
#include <map>

#include "cloud/aws/credentials.h"
#include "cloud/aws/wire.h"
#include "net/retry.h"

namespace bellows::aws {

// The calls of one lane never wait for another's.
enum class Lane { kOrders, kListing, kDetails };

// Signs, paces and repeats the calls of one account in one region.
class Client {
 public:
  Client(HttpClient& http, Config config);

  // A read is tried again after a passing failure. A write is not, since its read grows old.
  Task<Result<std::string>> send(Lane lane, Call call);

  // Every item of the list of this name, on every page.
  Task<Result<>> list(Lane lane, Call call, const char* name, std::function<void(Xml)> on_item,
                      bool follows_pages = true);

  const Config& config() const { return config_; }
  Wire& wire() { return wire_; }
  EventLoop& loop() const { return loop_; }

 private:
  struct Gate {
    explicit Gate(EventLoop& loop);

    Semaphore places;
    TokenBucket budget;
  };

  Task<Result<std::string>> attempt(Lane lane, Call call);

  EventLoop& loop_;
  Config config_;
  Wire wire_;
  Credentials credentials_;
  std::map<std::pair<Service, Lane>, Gate> gates_;
};

// The waits between attempts at one call or order.
inline RetryDelay retry_delay() { return {400ms, 10s}; }

// AWS takes at most this many names in a call, and gives at most this many groups in a page.
inline constexpr std::size_t kPageSize = 100;

}  // namespace bellows::aws
