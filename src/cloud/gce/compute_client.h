#pragma once

#include <functional>
#include <string>

#include "cloud/gce/credentials.h"
#include "cloud/gce/names.h"

namespace bellows::gce {

// Calls Compute Engine. Every path starts at "projects/" and is sent to the one endpoint, so no
// link in a reply can lead a token astray. Anything but a 2xx with a JSON object is an error.
class ComputeClient {
 public:
  ComputeClient(HttpClient& http, Config config);

  // The project and the zone that are configured, or else those of the machine that we run on.
  Task<Result<Zone>> find_home();

  Task<Result<Json>> get(std::string path);

  // Every item under the key, of every page. The method is GET, or a POST that only reads.
  Task<Result<>> list(std::string method, std::string path, std::string key,
                      std::function<void(const Json&)> on_item);

  // Returns the operation. A write that is sent again takes effect once.
  Task<Result<Json>> write(std::string path, Json body, Query query = {});

  // Waits until the operation is done, and returns it. An error is not the operation's own.
  Task<Result<Json>> wait_for(Zone zone, Json operation);

  void time_calls(CallObserver observer) { observer_ = std::move(observer); }
  bool are_reads_throttled() const { return loop_.now() < reads_.shut_until; }
  EventLoop& loop() const { return loop_; }

 private:
  // Compute Engine limits the rate of each kind of call apart.
  struct Gate {
    HttpLane lane;
    Instant shut_until;
    Error refusal;
    RetryDelay silence{2s, 1min};
  };

  HttpRequest request(std::string method, std::string_view path, Query query) const;
  Task<Result<Json>> send(Gate& gate, HttpRequest request);
  Task<Result<Json>> attempt(Gate& gate, HttpRequest request);
  Result<Json> outcome_of(Gate& gate, const HttpResponse& response) const;

  EventLoop& loop_;
  Config config_;
  Credentials credentials_;
  CallObserver observer_ = [](const CloudCall&) {};
  Gate reads_;
  Gate writes_;
  Gate waits_;
};

std::uint64_t random_bits();

}  // namespace bellows::gce
