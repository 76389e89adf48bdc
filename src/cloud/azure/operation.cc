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

}  // namespace

std::optional<Result<>> outcome_of(const Json& status) {
  // Only the status decides: AKS sends an error beside the others too.
  const std::string state = lower(text_at(status, {"status"}));
  if (state == "succeeded") return Result<>();
  if (state != "failed" && state != "canceled") return std::nullopt;
  Error error = error_in(status, ErrorKind::kUnavailable);
  if (error.message.empty()) error.message = "the operation " + state;
  if (error.code.empty() && state == "canceled") error.code = kPreempted;
  return std::unexpected(std::move(error));
}

Task<Result<>> follow(ArmClient& arm, Reply accepted) {
  const std::string status_url(accepted.http.header("azure-asyncoperation"));
  const std::string url =
      status_url.empty() ? std::string(accepted.http.header("location")) : status_url;
  if (url.empty()) co_return accepted.http.status == 202 ? unknown("it has no URL") : Result<>();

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
      if (status_url.empty() && reply->http.status != 202) co_return {};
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
