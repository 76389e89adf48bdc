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
    const auto [at, event] = std::move(queue_.front());
    queue_.pop_front();
    const std::string ns = event.object.ns.empty() ? "default" : event.object.ns.str();
    const auto written = co_await client_.send({.verb = "create",
                                                .path = {{"", "v1", "events"}, ns},
                                                .body = to_text(to_object(event, at)),
                                                .lane = ApiCall::Lane::kReports});
    if (!written && loop.now() >= complained_at_ + kRepeatWindow) {
      complained_at_ = loop.now();
      spdlog::error("Cannot record events: {}", written.error().message);
    }
  }
  writer_ended_.notify();
}

}  // namespace bellows
