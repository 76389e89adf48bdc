#include "daemon/status_store.h"

#include <spdlog/spdlog.h>

#include "daemon/config/live_config.h"
#include "daemon/objects.h"
#include "daemon/report/memory_codec.h"

namespace bellows {
namespace {

constexpr ApiCall::Lane kLane = ApiCall::Lane::kReports;

bool may_pass(const Error& error) {
  return error.kind == ErrorKind::kUnavailable || error.kind == ErrorKind::kThrottled ||
         error.code == kUnauthorized;
}

}  // namespace

StatusStore::StatusStore(KubeClient& client, const std::string& ns, const std::string& name)
    : client_(client), ref_{.ns = Symbol(ns), .name = name}, path_{kConfigMaps, ns, name} {}

Task<StatusStore::Stored> StatusStore::load() {
  RetryDelay delay(200ms, 5s);
  auto object = co_await client_.get(path_);
  while (!object && may_pass(object.error())) {
    co_await client_.loop().sleep(delay.next());
    object = co_await client_.get(path_);
  }
  if (!object) co_return Stored();  // The first write will say what is wrong, if anything is.
  remember(*std::move(object));

  Stored stored{.last_good_rules = std::string(text_at(object_, {"data", kLastGoodRulesKey}))};
  if (const std::string_view text = text_at(object_, {"data", kMemoryKey}); !text.empty()) {
    if (auto memory = decode_memory(text)) {
      stored.memory = *std::move(memory);
    } else {
      spdlog::warn("Starting without the state in {}: {}", ref_.text(), memory.error().message);
    }
  }
  co_return stored;
}

Task<> StatusStore::save(Contents contents, Duration max_age) {
  const Instant now = client_.loop().now();
  // The page does not show it, and it changes with every pod.
  for (GroupStatus& group : contents.status.groups) group.waste = {};
  if (saved_) saved_->memory.saved_at = contents.memory.saved_at;
  if (contents == saved_ && now < after(saved_at_, max_age)) co_return;

  const std::string page = page_.render(contents.status, contents.problems, now);
  const std::string memory = encode_memory(contents.memory);
  auto written = co_await write([&](Json& object) {
    place_at(object, {"metadata", "annotations", kLastUpdatedAnnotation}) = format_status_time(now);
    place_at(object, {"data", kStatusKey}) = page;
    // Until its first decision the core may know less than what an earlier leader stored.
    if (contents.status.running) place_at(object, {"data", kMemoryKey}) = memory;
    place_at(object, {"data", kLastGoodRulesKey}) = contents.last_good_rules;
    if (contents.last_good_rules.empty()) erase_at(object, {"data", kLastGoodRulesKey});
    return Result<>();
  });

  saved_ = std::move(contents);
  saved_at_ = now;
  if (written) {
    remember(*std::move(written));
    failure_.reset();
    co_return;
  }
  if (may_pass(written.error())) saved_.reset();
  if (std::exchange(failure_, written.error().kind) != written.error().kind) {
    spdlog::error("Cannot write the ConfigMap {}: {}", ref_.text(), written.error().message);
  }
}

// One conditional request, unless someone else has changed or deleted it.
Task<Result<Json>> StatusStore::write(KubeClient::Edit edit) {
  Json object = std::exchange(object_, nullptr);
  if (!object.is_null() && edit(object)) {
    auto updated = co_await client_.send_json(
        {.verb = "update", .path = path_, .body = to_text(object), .lane = kLane});
    if (updated || may_pass(updated.error())) co_return updated;
  }
  auto modified = co_await client_.modify(path_, edit, kLane);
  object = {{"apiVersion", "v1"}, {"kind", "ConfigMap"}, {"metadata", {{"name", path_.name}}}};
  if (modified || modified.error().kind != ErrorKind::kNotFound || !edit(object))
    co_return modified;
  co_return co_await client_.send_json(
      {.verb = "create", .path = {kConfigMaps, path_.ns}, .body = to_text(object), .lane = kLane});
}

void StatusStore::remember(Json object) {
  object_ = std::move(object);
  ref_.uid = Uid::parse(text_at(object_, {"metadata", "uid"})).value_or(Uid());
}

}  // namespace bellows
