#include "kube/events.h"

#include <absl/hash/hash.h>
#include <spdlog/spdlog.h>

namespace bellows {
namespace {

constexpr Duration kRepeatWindow = 5min;
constexpr std::size_t kMaxQueued = 8192;
constexpr std::size_t kWriters = 2;  // Fewer than the lane's places: the status shares it.
constexpr std::size_t kMaxNamePrefix = 200;
constexpr std::size_t kMaxMessageBytes = 4096;
constexpr int kAttempts = 12;
constexpr std::string_view kComponent = "cluster-autoscaler";

Json to_object(const KubeEvent& event, Instant at) {
  Json about = {
      {"apiVersion", event.api_version}, {"kind", event.kind}, {"name", event.object.name}};
  if (!event.object.ns.empty()) about["namespace"] = event.object.ns.str();
  if (event.object.uid != Uid()) about["uid"] = event.object.uid.text();

  std::string prefix = event.object.name.substr(0, kMaxNamePrefix);
  prefix.erase(prefix.find_last_not_of(".-") + 1);
  return {{"apiVersion", "v1"},
          {"kind", "Event"},
          {"metadata", {{"name", fmt::format("{}.{:x}", prefix, at.time_since_epoch().count())}}},
          {"involvedObject", about},
          {"type", event.is_warning ? "Warning" : "Normal"},
          {"reason", event.reason},
          {"message", event.message.substr(0, kMaxMessageBytes)},
          {"source", {{"component", kComponent}}},
          {"reportingComponent", kComponent},
          {"firstTimestamp", format_time(at)},
          {"lastTimestamp", format_time(at)},
          {"count", 1}};
}

// A server that gives a reason would give it again, and hold up every other event meanwhile.
bool went_unanswered(const Error& error) {
  return error.kind == ErrorKind::kUnavailable && (error.code.empty() || error.code == kNotSent);
}

// An earlier attempt has landed, or the object is going with its namespace.
bool is_harmless(const Error& error) {
  return error.code == "AlreadyExists" || error.message.contains("is being terminated") ||
         (error.kind == ErrorKind::kNotFound && error.message.starts_with("namespaces "));
}

// The core tells of many things only once, so an event waits out a restart of the API server. Its
// name keeps it from being recorded twice.
Task<Result<>> write(KubeClient& client, KubeEvent event, Instant at) {
  const ApiCall call{
      .verb = "create",
      .path = {{"", "v1", "events"}, event.object.ns.empty() ? "default" : event.object.ns.str()},
      .body = to_text(to_object(event, at)),
      .lane = ApiCall::Lane::kReports};
  RetryDelay delay(200ms, 30s);
  for (int attempt = 1;; ++attempt) {
    const auto written = co_await client.send(call);
    if (written || is_harmless(written.error())) co_return {};
    if (attempt == kAttempts || !went_unanswered(written.error())) {
      co_return std::unexpected(written.error());
    }
    co_await client.loop().sleep(delay.next());
  }
}

}  // namespace

EventRecorder::EventRecorder(KubeClient& client, bool keep_repeats)
    : client_(client), keep_repeats_(keep_repeats), writer_ended_(client.loop()) {}

void EventRecorder::record(KubeEvent event) {
  const Instant now = client_.loop().now();
  if (queue_.size() >= kMaxQueued || (!keep_repeats_ && is_repeat(event, now))) return;
  last_stamp_ = std::max(now, last_stamp_ + 1ns);  // It makes the name unique.
  queue_.emplace_back(last_stamp_, std::move(event));
  if (writers_.size() < kWriters) writers_.spawn(write_queued());
}

Task<> EventRecorder::flush() {
  while (writers_.size() > 0) co_await writer_ended_.wait();
}

bool EventRecorder::is_repeat(const KubeEvent& event, Instant now) {
  while (!recent_by_age_.empty() && recent_by_age_.front().first + kRepeatWindow <= now) {
    recent_.erase(recent_by_age_.front().second);
    recent_by_age_.pop_front();
  }
  const std::size_t key = absl::HashOf(event.kind, event.object.uid, event.object.text(),
                                       event.reason, event.message_matters ? event.message : "");
  if (!recent_.insert(key).second) return true;
  recent_by_age_.emplace_back(now, key);
  return false;
}

Task<> EventRecorder::write_queued() {
  EventLoop& loop = client_.loop();
  co_await loop.sleep(0s);  // The writes that the event tells of go first.
  while (!queue_.empty()) {
    auto [at, event] = std::move(queue_.front());
    queue_.pop_front();
    const Result<> written = co_await write(client_, std::move(event), at);
    if (!written && loop.now() >= complained_at_ + kRepeatWindow) {
      complained_at_ = loop.now();
      spdlog::error("Cannot record events: {}", written.error().message);
    }
  }
  writer_ended_.notify();
}

}  // namespace bellows
