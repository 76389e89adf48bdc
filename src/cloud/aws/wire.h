#pragma once

#include <string>

#include "cloud/aws/config.h"
#include "cloud/aws/xml.h"
#include "cloud/provider.h"
#include "net/encoding.h"

namespace bellows::aws {

struct Call {
  Service service = Service::kAutoScaling;
  std::string action;
  Query parameters;
  std::string path;  // For EKS, which takes a GET of this in place of a form.
  bool is_write = false;
};

// Makes one attempt at a call, and keeps AWS's time.
class Wire {
 public:
  Wire(HttpClient& http, const Config& config) : http_(http), config_(config) {}

  // The body of a 2xx reply. Without keys the call is not signed.
  Task<Result<std::string>> send(Call call, std::optional<Keys> keys);

  // What AWS's clock showed at this time of the loop's, to within kClockSlack.
  Instant aws_time(Instant own) const { return own + skew_; }
  static constexpr Duration kClockSlack = 2s;

  CallObserver observer;

 private:
  HttpRequest request_for(const Call& call) const;
  void read_clock(const HttpResponse& response);

  HttpClient& http_;
  const Config& config_;
  Duration skew_{};
};

}  // namespace bellows::aws
