#include "kube/lease.h"

#include <array>
#include <random>

#include <absl/time/time.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

namespace bellows {
namespace {

// The RBAC of upstream's chart allows no watch on the Lease, so a standby polls.
constexpr Duration kLongestPoll = 1s;

// Two pods on one host's network share its name.
std::string unique_identity() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}_{:08x}", host.data(), std::random_device{}());
}

std::string micro_time(Instant instant) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ",
                          absl::FromUnixNanos(instant.time_since_epoch().count()),
                          absl::UTCTimeZone());
}

std::string_view holder_of(const Json& lease) { return text_at(lease, {"spec", "holderIdentity"}); }

}  // namespace

Result<> LeaseOptions::check() const {
  if (duration > renew_deadline && renew_deadline > retry_period && retry_period > 0s) return {};
  return invalid(
      "the Lease's duration ({}), renew deadline ({}) and retry period ({}) must each be "
      "longer than the next, and above zero",
      format_duration(duration), format_duration(renew_deadline), format_duration(retry_period));
}

Lease::Lease(KubeClient& client, std::string ns, LeaseOptions options)
    : client_(client),
      options_(std::move(options)),
      path_{{"coordination.k8s.io", "v1", "leases"}, std::move(ns), options_.name} {
  if (options_.identity.empty()) options_.identity = unique_identity();
}

Task<> Lease::acquire() {
  std::string reported;
  while (true) {
    const auto taken = co_await try_to_take();
    if (taken && *taken) break;
    if (!taken && taken.error().kind != ErrorKind::kConflict) {
      if (std::exchange(reported, taken.error().code + "!") != reported) {
        spdlog::error("Cannot take the Lease {}/{}, and will keep trying: {}", path_.ns, path_.name,
                      taken.error().message);
      }
    } else if (taken && std::exchange(reported, holder_of(seen_)) != reported) {
      spdlog::info("Standing by: {} holds the Lease {}/{}", reported, path_.ns, path_.name);
    }
    co_await client_.loop().sleep(std::min(options_.retry_period, kLongestPoll));
  }
  spdlog::info("Leading: took the Lease {}/{} as {}", path_.ns, path_.name, options_.identity);
}

Task<> Lease::hold(std::function<void()> renewed) {
  EventLoop& loop = client_.loop();
  while (true) {
    co_await loop.sleep(std::min(options_.retry_period, safe_until() - loop.now()));
    if (loop.now() >= safe_until()) co_return;
    const auto kept = co_await with_timeout(loop, safe_until() - loop.now(), renew());
    if (!kept) {
      spdlog::warn("Cannot renew the Lease: {}", kept.error().message);
    } else if (*kept) {
      renewed();
    } else {
      co_return;
    }
  }
}

Task<> Lease::release() {
  const auto give_up = [this](Json& lease) {
    if (holder_of(lease) == options_.identity) {
      place_at(lease, {"spec", "holderIdentity"}) = "";
      place_at(lease, {"spec", "leaseDurationSeconds"}) = 1;
    }
    return Result<>();
  };
  const auto released = co_await client_.modify(path_, give_up, ApiCall::Lane::kLease);
  if (!released) spdlog::warn("Cannot release the Lease: {}", released.error().message);
}

KubeEvent Lease::became_leader() const {
  const Uid uid = Uid::parse(text_at(seen_, {"metadata", "uid"})).value_or(Uid());
  return {.api_version = "coordination.k8s.io/v1",
          .kind = "Lease",
          .object = {uid, Symbol(path_.ns), path_.name},
          .reason = "LeaderElection",
          .message = options_.identity + " became leader"};
}

// One request, unless the Lease has changed since we wrote it.
Task<Result<bool>> Lease::renew() {
  const auto written = co_await write_claim(seen_);
  if (written) co_return true;
  if (written.error().kind == ErrorKind::kUnavailable) co_return std::unexpected(written.error());
  co_return co_await try_to_take();
}

Task<Result<bool>> Lease::try_to_take() {
  auto lease = co_await call("get", {});
  const Instant now = client_.loop().now();
  if (lease) {
    if (value_at(*lease, {"spec"}) != value_at(seen_, {"spec"})) seen_at_ = now;
    seen_ = *lease;
  } else if (lease.error().kind == ErrorKind::kNotFound) {
    // Whoever held a Lease that was deleted may not know it yet, so what we last saw still counts.
    lease = Json{{"apiVersion", "coordination.k8s.io/v1"},
                 {"kind", "Lease"},
                 {"metadata", {{"name", path_.name}}}};
  } else {
    co_return std::unexpected(lease.error());
  }

  const std::string_view holder = holder_of(seen_);
  const std::chrono::seconds term(std::clamp<std::int64_t>(
      integer_at(seen_, {"spec", "leaseDurationSeconds"}).value_or(0), 0, INT32_MAX));
  if (!holder.empty() && holder != options_.identity && now < after(seen_at_, term))
    co_return false;
  const auto written = co_await write_claim(*std::move(lease));
  if (!written) co_return std::unexpected(written.error());
  co_return true;
}

Task<Result<>> Lease::write_claim(Json lease) {
  const Instant now = client_.loop().now();
  const bool exists = !text_at(lease, {"metadata", "resourceVersion"}).empty();
  if (holder_of(lease) != options_.identity) {
    const auto transitions = integer_at(lease, {"spec", "leaseTransitions"}).value_or(0);
    place_at(lease, {"spec", "leaseTransitions"}) = exists ? transitions % INT32_MAX + 1 : 0;
    place_at(lease, {"spec", "holderIdentity"}) = options_.identity;
    place_at(lease, {"spec", "acquireTime"}) = micro_time(now);
  }
  place_at(lease, {"spec", "renewTime"}) = micro_time(now);
  place_at(lease, {"spec", "leaseDurationSeconds"}) =
      std::chrono::ceil<std::chrono::seconds>(options_.duration).count();

  auto written = co_await call(exists ? "update" : "create", lease);
  if (!written) co_return std::unexpected(written.error());
  seen_ = *std::move(written);
  renewed_at_ = now;  // From before the request: others may have started counting since then.
  co_return Result<>();
}

Task<Result<Json>> Lease::call(const std::string& verb, const Json& lease) {
  return client_.send_json({.verb = verb,
                            .path = verb == "create" ? ApiPath{path_.resource, path_.ns} : path_,
                            .body = to_text(lease),
                            .lane = ApiCall::Lane::kLease,
                            // Half, so that a dead connection leaves time to try another.
                            .timeout = std::max<Duration>(options_.renew_deadline / 2, 1s)});
}

}  // namespace bellows
