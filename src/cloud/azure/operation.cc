#include "cloud/azure/operation.h"

#include "base/text.h"
#include "cloud/azure/errors.h"

namespace bellows::azure {
namespace {

constexpr Duration kFirstPoll = 250ms;
constexpr Duration kPollInterval = 2s;
constexpr Duration kPatience = 1h;

std::unexpected<Error> unknown(std::string_view why) {
  return std::unexpected(Error{ErrorKind::kUnavailable,
                               fmt::format("the operation could not be followed: {}", why),
                               std::string(kOutcomeUnknown)});
}

// Azure's own SDK also takes "Completed" and "Cancelled", which some services send.
std::optional<Result<>> outcome_in(std::string_view given, const Json& document) {
  const std::string state = lower(given);
  if (state == "succeeded" || state == "completed") return Result<>();
  const bool is_canceled = state == "canceled" || state == "cancelled";
  if (state != "failed" && !is_canceled) return std::nullopt;
  Error error = error_in(document, ErrorKind::kUnavailable);
  if (error.message.empty()) error.message = "the operation " + state;
  if (error.code.empty() && is_canceled) error.code = kPreempted;
  return std::unexpected(std::move(error));
}

// For want of a status document: the resource's own state if it is given, or else the HTTP status.
std::optional<Result<>> outcome_by_resource(const Reply& reply) {
  const std::string_view state = text_at(reply.body, {"properties", "provisioningState"});
  if (!state.empty()) return outcome_in(state, reply.body);
  return reply.http.status == 202 ? std::nullopt : std::optional(Result<>());
}

}  // namespace

std::optional<Result<>> outcome_of(const Json& status) {
  // Only the status decides: AKS sends an error beside the others too.
  return outcome_in(text_at(status, {"status"}), status);
}

Task<Result<>> follow(ArmClient& arm, Reply accepted) {
  const std::string status_url(accepted.http.header("azure-asyncoperation"));
  std::string url = status_url.empty() ? std::string(accepted.http.header("location")) : status_url;
  if (url.empty()) co_return outcome_by_resource(accepted).value_or(unknown("it has no URL"));

  // The Retry-After of a 2xx is a hint that would delay a fallback, so the budget sets the pace.
  EventLoop& loop = arm.loop();
  TokenBucket budget(15.0 / 60, 43);
  const Instant deadline = loop.now() + kPatience;
  for (Duration wait = kFirstPoll; loop.now() < deadline;
       wait = std::min(wait * 2, kPollInterval)) {
    co_await loop.sleep(std::max(wait, budget.take(loop.now())));
    const auto reply = co_await arm.send({.kind = CallKind::kPoll, .url = url});
    if (reply) {
      if (const auto outcome = outcome_of(reply->body)) co_return *outcome;
      if (!status_url.empty()) continue;
      if (const auto outcome = outcome_by_resource(*reply)) co_return *outcome;
      if (const auto moved = reply->http.header("location"); !moved.empty()) url = moved;
      continue;
    }
    const Error& error = reply.error();
    if (error.kind == ErrorKind::kThrottled || error.kind == ErrorKind::kUnavailable) continue;
    // A Location answers with the operation's own failure.
    const bool is_verdict = status_url.empty() && !error.code.empty() &&
                            error.kind != ErrorKind::kForbidden &&
                            error.kind != ErrorKind::kNotFound;
    co_return is_verdict ? std::unexpected(error) : unknown(error.message);
  }
  co_return unknown("it did not end within " + format_duration(kPatience));
}

}  // namespace bellows::azure
