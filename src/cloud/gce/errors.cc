#include "cloud/gce/errors.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "net/retry.h"

namespace bellows::gce {
namespace {

using enum ErrorKind;

struct Cause {
  std::string_view reported;
  ErrorKind kind;
  RE2 code;  // Each is looked for anywhere in its text.
  RE2 message;
};

const Cause* recognise(const std::string& code, const std::string& message) {
  static const Cause kCauses[] = {
      {"RESOURCE_POOL_EXHAUSTED", kOutOfStock, "RESOURCE_POOL_EXHAUSTED|INSUFFICIENT_CAPACITY", ""},
      {"QUOTA_EXCEEDED", kQuota, "QUOTA", ""},
      {"IP_SPACE_EXHAUSTED", kInvalid, "IP_SPACE_EXHAUSTED", ""},
      {"PERMISSIONS_ERROR", kForbidden, "PERMISSIONS_ERROR", ""},
      {"VM_EXTERNAL_IP_ACCESS_POLICY_CONSTRAINT", kForbidden, "CONDITION_NOT_MET",
       "constraints/compute.vmExternalIpAccess violated"},
      {"RESERVATION_NOT_READY", kInvalid, "", "requires reservation to be in READY state"},
      {"INVALID_RESERVATION", kInvalid, "",
       "(?i)aggregate ?reservation|must use ReservationAffinity of|find the given reservation|"
       "reservation must exist in the same project|reservation with workload_type|"
       "reservation .* is incorrect for|zone does not currently have sufficient capacity"},
      {"RESERVATION_NOT_FOUND", kInvalid, "", "Specified reservations? .* not exist"},
      {"RESERVATION_CAPACITY_EXCEEDED", kInvalid, "",
       "Specified reservation .* does not have available resources"},
      {"RESERVATION_INCOMPATIBLE", kInvalid, "", "No available resources in specified reservation"},
      {"UNSUPPORTED_TPU_CONFIGURATION", kInvalid, "CONDITION_NOT_MET",
       "Unsupported TPU configuration"},
      {"AUTOMATIC_RESERVATIONS_NOT_AVAILABLE", kInvalid, "", "no automatic reservation matching"},
      {"AUTOMATIC_RESERVATIONS_NO_CAPACITY", kInvalid, "",
       "All automatic reservations .* fully consumed"},
  };
  const auto* const found = std::ranges::find_if(kCauses, [&](const Cause& cause) {
    return RE2::PartialMatch(code, cause.code) && RE2::PartialMatch(message, cause.message);
  });
  return found == std::end(kCauses) ? nullptr : found;
}

// A rate limit and a quota come as 403, like a missing permission.
ErrorKind kind_of(int status, std::string_view reason) {
  if (reason == "rateLimitExceeded" || reason == "userRateLimitExceeded") return kThrottled;
  if (reason == "quotaExceeded" && status != 429) return kQuota;
  if (reason == "resourceNotReady") return kConflict;
  return error_kind_of(status);
}

}  // namespace

Error error_of(const HttpResponse& refusal) {
  const Json body = parse_json(refusal.body).value_or(Json());
  const auto details = items_at(body, {"error", "errors"});
  const std::string_view reason = details.empty() ? "" : text_at(details.front(), {"reason"});
  const std::string_view message = text_at(body, {"error", "message"});
  const ErrorKind kind = kind_of(refusal.status, reason);
  return {kind, fmt::format("HTTP {}{}{}", refusal.status, message.empty() ? "" : ": ", message),
          std::string(kind == kQuota ? "QUOTA_EXCEEDED" : reason)};
}

std::optional<Error> failure_of(std::span<const Json> errors) {
  if (errors.empty()) return std::nullopt;
  Error failure{.code = std::string(kOtherCode)};
  std::vector<std::string> messages;
  for (const Json& error : errors) {
    const std::string code(text_at(error, {"code"}));
    const std::string message(text_at(error, {"message"}));
    if (const Cause* cause = recognise(code, message)) {
      failure.kind = cause->kind;
      failure.code = cause->reported;
    }
    messages.push_back(message.empty() ? code : message);
  }
  failure.message = fmt::format("{}", fmt::join(messages, "; "));
  return failure;
}

}  // namespace bellows::gce
