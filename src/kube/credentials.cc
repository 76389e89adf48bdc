#include "kube/credentials.h"

#include <spdlog/spdlog.h>

#include "kube/exec_plugin.h"
#include "kube/kubeconfig.h"

namespace bellows {
namespace {

constexpr Duration kRereadEvery = 15s;
constexpr Duration kExpiryMargin = 10s;

// When a credential is refused, every watch finds out at once. One run answers them all.
constexpr Duration kPluginRest = 1s;

}  // namespace

struct Credentials::Parts {
  Parts(EventLoop& event_loop, ClusterSource from, ClusterAccess first)
      : loop(event_loop), source(std::move(from)), access(std::move(first)) {}

  // A file that is being replaced may be unreadable for a moment, so the last good one stays.
  void reread() {
    read_at = loop.now();
    auto fresh = read_access(source);
    if (!fresh) {
      if (std::exchange(problem, fresh.error().message) == fresh.error().message) return;
      spdlog::warn("Keeping the credentials that were last read: {}", problem);
      return;
    }
    problem.clear();
    if (fresh->plugin != access.plugin) answer.reset();
    access = *std::move(fresh);
  }

  bool needs_plugin() const {
    if (!answer) return true;
    if (loop.now() < answered_at + kPluginRest) return false;
    return refused || !*answer || loop.now() + kExpiryMargin >= (*answer)->expires;
  }

  // Runs in its own task, so that a plug-in that is slower than a request's patience still ends.
  Task<> ask_plugin(ExecPlugin plugin) {
    answer = co_await loop.compute<Result<ExecCredential>>([plugin] { return run_plugin(plugin); });
    answered_at = loop.now();
    refused = false;
    answered.notify();
  }

  EventLoop& loop;
  ClusterSource source;
  ClusterAccess access;
  Instant read_at = loop.now();
  std::string problem;

  std::optional<Result<ExecCredential>> answer;
  Instant answered_at;
  bool refused = false;
  Signal answered{loop};
  Scope asking;
};

Result<std::unique_ptr<Credentials>> Credentials::load(EventLoop& loop, ClusterSource source) {
  auto access = read_access(source);
  if (!access) return std::unexpected(access.error());
  auto parts = std::make_unique<Parts>(loop, std::move(source), *std::move(access));
  return std::unique_ptr<Credentials>(new Credentials(std::move(parts)));
}

Credentials::Credentials(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
Credentials::~Credentials() = default;

Task<Result<HttpRequest>> Credentials::sign(HttpRequest request) {
  Parts& parts = *parts_;
  if (parts.loop.now() >= parts.read_at + kRereadEvery) parts.reread();
  while (parts.access.plugin && parts.needs_plugin()) {
    if (parts.asking.size() == 0) parts.asking.spawn(parts.ask_plugin(*parts.access.plugin));
    co_await parts.answered.wait();
  }

  request.url.insert(0, parts.access.server);
  request.route = parts.access.route;
  request.headers.insert(parts.access.headers.begin(), parts.access.headers.end());
  if (!parts.access.plugin) co_return request;

  const Result<ExecCredential>& answer = *parts.answer;
  if (!answer) {
    co_return fail(ErrorKind::kUnavailable, "the credential plug-in {}: {}",
                   parts.access.plugin->command, answer.error().message);
  }
  if (!answer->token.empty()) request.headers["Authorization"] = "Bearer " + answer->token;
  if (!answer->cert_pem.empty()) {
    request.route.cert_pem = answer->cert_pem;
    request.route.key_pem = answer->key_pem;
  }
  co_return request;
}

void Credentials::invalidate() {
  parts_->read_at = {};
  if (parts_->loop.now() >= parts_->answered_at + kPluginRest) parts_->refused = true;
}

const std::string& Credentials::server() const { return parts_->access.server; }

}  // namespace bellows
