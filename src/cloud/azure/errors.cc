#include "cloud/azure/errors.h"

#include <array>

#include "base/text.h"
#include "net/retry.h"

namespace bellows::azure {
namespace {

constexpr std::size_t kLongestMessage = 1000;

constexpr std::array<std::string_view, 8> kStockCodes = {"allocationfailed",
                                                         "zonalallocationfailed",
                                                         "overconstrainedallocationrequest",
                                                         "overconstrainedzonalallocationrequest",
                                                         "skunotavailable",
                                                         "spotallocationfailed",
                                                         "subnetisfull",
                                                         "insufficientsubnetsize"};

bool is_shortage(const Error& error) {
  return error.kind == ErrorKind::kQuota || error.kind == ErrorKind::kOutOfStock;
}

}  // namespace

Error classify(std::string code, std::string message, ErrorKind otherwise) {
  const std::string name = lower(code);
  ErrorKind kind = otherwise;
  if (std::ranges::count(kStockCodes, name) > 0) {
    kind = ErrorKind::kOutOfStock;
  } else if (name.contains("quota") ||
             (name == "operationnotallowed" && lower(message).contains("quota"))) {
    kind = ErrorKind::kQuota;
  }
  if (message.size() > kLongestMessage) {
    std::size_t end = kLongestMessage;
    while (end > 0 && (message[end] & 0xC0) == 0x80) --end;  // Not inside a UTF-8 sequence.
    message.resize(end);
  }
  message = code.empty() || message.empty() ? code + message : fmt::format("{}: {}", code, message);
  return {kind, std::move(message), std::move(code)};
}

Error error_in(const Json& document, ErrorKind otherwise) {
  const Json& wrapped = value_at(document, {"error"});
  const Json& error = wrapped.is_object() ? wrapped : document;
  Error outer = classify(std::string(text_at(error, {"code"})),
                         std::string(text_at(error, {"message"})), otherwise);
  if (is_shortage(outer)) return outer;
  for (const Json& detail : items_at(error, {"details"})) {
    if (Error inner = error_in(detail, otherwise); is_shortage(inner)) return inner;
  }
  return outer;
}

Error error_of(const HttpResponse& refusal) {
  // A token that is not accepted says nothing of what the role allows.
  const ErrorKind usual =
      refusal.status == 401 ? ErrorKind::kUnavailable : error_kind_of(refusal.status);
  Error error = error_in(parse_json(refusal.body).value_or(Json()), usual);
  if (refusal.status == 429) error.kind = ErrorKind::kThrottled;  // It shares a code with quota.
  if (error.code.empty()) error.code = refusal.header("x-ms-error-code");
  if (error.message.empty()) error.message = fmt::format("HTTP {}", refusal.status);
  return error;
}

}  // namespace bellows::azure
