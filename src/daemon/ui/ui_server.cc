#include "daemon/ui/ui_server.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>

#include <re2/re2.h>

#include "base/text.h"
#include "daemon/ui/assets.h"
#include "daemon/ui/render.h"
#include "daemon/ui/routes.h"

namespace bellows {
namespace {

using Clock = std::chrono::steady_clock;
using explain::Question;
using explain::Reply;

constexpr Duration kPatience = 10s;
constexpr Duration kGlance = 20ms;

std::string host_in(std::string_view address) {
  const std::size_t colon = address.rfind(':');
  return lower(address.ends_with(']') ? address : address.substr(0, colon));
}

// Another site can reach a loopback port through a browser only under a DNS name of its own, so any
// literal address is safe. The port is not checked, since a forward may change it.
bool is_ours(const std::string& host, std::span<const std::string> names) {
  static const RE2 kLiteral(R"((\d{1,3}\.){3}\d{1,3}|\[[0-9a-f:.]+\])");
  return host == "localhost" || RE2::FullMatch(host, kLiteral) ||
         std::ranges::any_of(
             names, [&](const std::string& name) { return !host.empty() && lower(name) == host; });
}

Page json_page(int status, const Json& body) {
  return {.status = status, .content_type = "application/json", .body = to_text(body) + '\n'};
}

Page error_page(const Error& error) {
  const int status = error.kind == ErrorKind::kInvalid     ? 400
                     : error.kind == ErrorKind::kForbidden ? 403
                     : error.kind == ErrorKind::kNotFound  ? 404
                                                           : 503;
  return json_page(status, {{"error", error.message}});
}

}  // namespace

struct UiServer::Parts {
  explicit Parts(Means given) : means(std::make_shared<const Means>(std::move(given))) {}

  Page serve(const PageRequest& request) {
    Page page = [&] {
      Result<Page> found = find(request);
      return found ? *std::move(found) : error_page(found.error());
    }();
    page.headers.emplace("Cache-Control", "no-store");
    page.headers.emplace("X-Content-Type-Options", "nosniff");
    return page;
  }

  Result<Page> find(const PageRequest& request) {
    if (!is_ours(host_in(request.host), means->hosts)) {
      return fail(ErrorKind::kForbidden,
                  "the Host header must be localhost, an IP address or a name in --ui-host");
    }
    if (std::optional<Page> asset = find_asset(request.path)) return *std::move(asset);
    if (request.path == "/api/v1/history") return json_page(200, history.json());

    const Result<Question> question = question_in(request);
    if (!question) return std::unexpected(question.error());
    const auto given = request.query.find("format");
    const std::string format = given != request.query.end() ? given->second : "json";
    if (format != "text" && format != "json") return invalid("format is json or text");

    const Result<Reply> reply = on_loop(*question);
    if (!reply) return std::unexpected(reply.error());
    return format == "text" ? Page{.body = reply_text(*reply)} : json_page(200, reply_json(*reply));
  }

  // With one question at a time, no client can keep the loop from its other work.
  Result<Reply> on_loop(const Question& question) {
    const Clock::time_point deadline = Clock::now() + kPatience;
    const std::scoped_lock only_one(mutex);
    const auto promise = std::make_shared<std::promise<Result<Reply>>>();
    std::future<Result<Reply>> reply = promise->get_future();
    means->post([wanted = std::weak_ptr(promise), question, alive = std::weak_ptr(means)] {
      const auto asker = wanted.lock();
      if (const auto served = alive.lock(); served && asker)
        asker->set_value(served->ask(question));
    });
    while (!is_closing && Clock::now() < deadline) {
      if (reply.wait_for(kGlance) == std::future_status::ready) return reply.get();
    }
    return fail(ErrorKind::kUnavailable, "the daemon is {}", is_closing ? "stopping" : "too busy");
  }

  std::shared_ptr<const Means> means;  // A job that outlives us finds this gone.
  History history;
  std::mutex mutex;
  std::atomic<bool> is_closing = false;
  std::unique_ptr<HttpServer> server;
};

Result<std::unique_ptr<UiServer>> UiServer::start(const std::string& address, Means means) {
  means.hosts.push_back(host_in(address));
  auto parts = std::make_unique<Parts>(std::move(means));
  auto server = HttpServer::listen(address, std::bind_front(&Parts::serve, parts.get()));
  if (!server) return std::unexpected(server.error());
  parts->server = *std::move(server);
  return std::unique_ptr<UiServer>(new UiServer(std::move(parts)));
}

UiServer::UiServer(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

UiServer::~UiServer() { parts_->is_closing = true; }

History& UiServer::history() { return parts_->history; }

int UiServer::port() const { return parts_->server->port(); }

}  // namespace bellows
