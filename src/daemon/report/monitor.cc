#include "daemon/report/monitor.h"

#include <atomic>
#include <future>

#include <spdlog/spdlog.h>

#include "daemon/report/metrics.h"
#include "daemon/report/snapshot.h"
#include "net/http_server.h"

namespace bellows {

using Clock = std::chrono::steady_clock;

struct Monitor::Parts {
  Parts(const MonitorOptions& options, const ClusterLimits& limits, const Autoscaler& core,
        Post post_job)
      : health(options.health),
        metrics(limits, options.per_group_metrics, options.removal_latency),
        serves_snapshot(options.serve_snapshot),
        model(std::make_shared<Model>(core)),
        post(std::move(post_job)) {}

  Page serve(const std::string& path) {
    if (path == "/metrics") {
      return {.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = metrics.text()};
    }
    if (path == "/health-check") {
      const Result<> healthy = health.check(Clock::now());
      return healthy ? Page{.body = "OK"}
                     : Page{.status = 500, .body = "Error: " + healthy.error().message};
    }
    if (path == "/snapshotz" && serves_snapshot) return snapshot();
    return {.status = 404, .body = "Not found\n"};
  }

  // The loop writes it a slice at a time, and decides in between.
  Page snapshot() {
    const std::unique_lock only_one(snapshot_mutex, std::try_to_lock);
    if (!only_one) return {.status = 429, .body = "A snapshot is being taken\n"};
    Page page{.content_type = "application/json"};
    for (bool is_first = true;; is_first = false) {
      const std::optional<std::string> slice = await_slice(is_first);
      if (!slice) return {.status = 503};
      if (slice->empty()) return page;
      page.body += *slice;
    }
  }

  std::optional<std::string> await_slice(bool is_first) {
    const auto promise = std::make_shared<std::promise<std::string>>();
    std::future<std::string> slice = promise->get_future();
    post([promise, is_first, weak = std::weak_ptr(model)] {
      const auto alive = weak.lock();
      if (!alive) return;
      if (is_first) alive->snapshot.emplace(alive->autoscaler);
      std::string text = alive->snapshot->next_slice();
      if (text.empty()) alive->snapshot.reset();
      promise->set_value(std::move(text));
    });
    // The loop may itself be waiting, for this thread to end.
    for (const auto limit = Clock::now() + 10s; !is_closing && Clock::now() < limit;) {
      if (slice.wait_for(50ms) == std::future_status::ready) return slice.get();
    }
    return std::nullopt;
  }

  // For the loop's thread alone.
  struct Model {
    const Autoscaler& autoscaler;
    std::optional<Snapshot> snapshot;
  };

  Health health;
  Metrics metrics;
  const bool serves_snapshot;
  std::shared_ptr<Model> model;  // A job that outlives us finds this gone.
  Post post;
  std::mutex snapshot_mutex;
  std::atomic<bool> is_closing = false;
  std::unique_ptr<HttpServer> server;
};

Result<std::unique_ptr<Monitor>> Monitor::start(const MonitorOptions& options,
                                                const ClusterLimits& limits,
                                                const Autoscaler& autoscaler, Post post) {
  auto parts = std::make_unique<Parts>(options, limits, autoscaler, std::move(post));
  auto server = HttpServer::listen(options.address, [&served = *parts](const PageRequest& request) {
    return served.serve(request.path);
  });
  if (!server) return within("--address", server.error());
  parts->server = *std::move(server);
  spdlog::info("Serving /metrics and /health-check on port {}", parts->server->port());
  return std::unique_ptr<Monitor>(new Monitor(std::move(parts)));
}

Monitor::Monitor(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Monitor::~Monitor() { parts_->is_closing = true; }

int Monitor::port() const { return parts_->server->port(); }

void Monitor::lead() { parts_->health.lead(Clock::now()); }

void Monitor::stepped(const Decisions& decisions, Duration took, Instant now) {
  // A restart may cure a provider, say with new credentials, but never an API server that is down.
  parts_->health.stepped(decisions.saw_groups || !decisions.saw_cluster, Clock::now());
  parts_->metrics.stepped(decisions, took, now);
}

void Monitor::show(const Status& status) { parts_->metrics.show(status); }

void Monitor::called(const CloudCall& call) { parts_->metrics.called(call); }

}  // namespace bellows
