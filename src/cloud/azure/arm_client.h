#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "cloud/azure/config.h"
#include "cloud/azure/credentials.h"
#include "kube/json.h"
#include "net/encoding.h"
#include "net/retry.h"

namespace bellows::azure {

// A 429 silences the calls of its kind, and only those, for as long as it asks.
enum class CallKind { kRead, kResize, kInstanceAction, kPoll, kCluster, kSizes, kUsage };

struct Call {
  CallKind kind = CallKind::kRead;
  std::string url;
  std::string method = "GET";
  Json body;
  std::string if_match;
};

struct Reply {
  HttpResponse http;  // Without its body.
  Json body;
};

// Calls Azure Resource Manager for one subscription.
class ArmClient {
 public:
  ArmClient(HttpClient& http, const Config& config);

  // It must have succeeded once before a URL is built.
  Task<Result<>> find_subscription();

  std::string group_url() const;
  std::string compute_url(std::string_view path, Query query = {}) const;  // In the resource group.
  std::string catalog_url(std::string_view path, Query query) const;       // In the subscription.
  std::string cluster_url(std::string_view group, std::string_view path) const;

  // Anything but a 2xx is an error. A URL on another host is refused, so no token can go astray.
  Task<Result<Reply>> send(Call call);

  // Every item of every page.
  Task<Result<>> list(CallKind kind, std::string url, std::function<void(const Json&)> on_item);

  bool is_throttled(CallKind kind) const;
  EventLoop& loop() const { return loop_; }
  bool is_stack() const { return config_.endpoints.is_stack; }
  std::int64_t calls_sent() const { return calls_sent_; }

 private:
  struct Gate {
    explicit Gate(EventLoop& loop);

    Semaphore places;
    Instant shut_until;
    Error refusal;
  };

  std::string subscription_url(const std::string& endpoint) const;

  EventLoop& loop_;
  const Config& config_;
  Credentials credentials_;
  HttpLane reads_;
  HttpLane writes_;
  std::map<CallKind, Gate> gates_;
  std::string subscription_;
  std::int64_t calls_sent_ = 0;
};

// Waits for a token of one of Azure's per-resource budgets.
Task<> wait_for_budget(EventLoop& loop, TokenBucket& budget);

}  // namespace bellows::azure
