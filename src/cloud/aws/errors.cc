#include "cloud/aws/errors.h"

#include "base/text.h"
#include "cloud/aws/xml.h"
#include "kube/json.h"
#include "net/retry.h"

namespace bellows::aws {
namespace {

using enum ErrorKind;

constexpr std::size_t kLongestCode = 80;
constexpr std::size_t kLongestMessage = 600;

// After each of these nothing was done, and a later try may work.
constexpr std::string_view kNotNow =
    "Throttling ThrottlingException ThrottledException RequestThrottled RequestThrottledException "
    "RequestLimitExceeded TooManyRequestsException EC2ThrottledException ResourceContention "
    "ScalingActivityInProgress";
constexpr std::string_view kBadKeys =
    "ExpiredToken ExpiredTokenException RequestExpired InvalidClientTokenId AuthFailure "
    "UnrecognizedClientException SignatureDoesNotMatch InvalidSignatureException";
constexpr std::string_view kNoAnswer =
    "RequestTimeout RequestTimeoutException IDPCommunicationError";

struct Cause {
  std::string_view code;
  std::string_view phrase;  // In lower case. Messages for On-Demand instances name no code.
  ErrorKind kind;
};

constexpr Cause kCauses[] = {
    {"VcpuLimitExceeded", "more vcpu capacity than your current vcpu limit", kQuota},
    {"MaxSpotInstanceCountExceeded", "max spot instance count exceeded", kQuota},
    {"InstanceLimitExceeded", "your quota allows for", kQuota},
    {"InstanceLimitExceeded", "than your current instance limit", kQuota},
    {"VolumeLimitExceeded", "volume limit exceeded", kQuota},
    {"InsufficientFreeAddressesInSubnet", "not enough free addresses", kQuota},
    {"UnfulfillableCapacity", "unable to fulfill capacity", kOutOfStock},
    {"SpotMaxPriceTooLow", "lower than the minimum required spot request", kOutOfStock},
    {"ReservationCapacityExceeded", "reservation does not have sufficient", kOutOfStock},
    {"InsufficientInstanceCapacity", "do not have sufficient", kOutOfStock},
    {"InsufficientInstanceCapacity", "insufficient capacity", kOutOfStock},
    {"InsufficientInstanceCapacity", "no spot capacity available", kOutOfStock},
    {"Unsupported", "not supported in your requested availability zone", kInvalid}};

bool is_among(std::string_view codes, std::string_view code) {
  return std::ranges::count(split(codes, ' '), code) > 0;
}

}  // namespace

Error error_of(const HttpResponse& response) {
  Error error{error_kind_of(response.status)};
  if (const auto document = parse_xml(response.body)) {
    const Xml root = document->document_element();
    const Xml xml = root.child("Error") ? root.child("Error") : element_at(root, "Errors/Error");
    error.code = text_in(xml, "Code");
    error.message = text_in(xml, "Message");
  } else if (const auto json = parse_json(response.body)) {
    const std::string_view type = response.header("x-amzn-errortype");
    error.code = type.substr(0, type.find(':'));
    error.message = text_at(*json, {json->contains("Message") ? "Message" : "message"});
  }
  error.code = error.code.substr(0, kLongestCode);
  // A refused signature's message goes on to quote the request, session token and all.
  const std::string_view said =
      trim(std::string_view(error.message)
               .substr(0, std::min(error.message.find('\n'), kLongestMessage)));
  error.message = fmt::format(
      "{}{}{}", error.code.empty() ? fmt::format("HTTP {}", response.status) : error.code,
      said.empty() ? "" : ": ", said);

  if (is_among(kNotNow, error.code)) error.kind = kThrottled;
  if (is_among(kNoAnswer, error.code)) error.kind = kUnavailable;
  if (is_about_keys(error) || error.code.starts_with("AccessDenied")) error.kind = kForbidden;
  return error;
}

bool may_pass(const Error& error) {
  return error.kind == ErrorKind::kThrottled || error.kind == ErrorKind::kUnavailable;
}

bool is_about_keys(const Error& error) { return is_among(kBadKeys, error.code); }

Error launch_error(const std::string& message) {
  const std::string text = lower(message);
  for (const Cause& cause : kCauses) {
    if (message.contains(cause.code) || text.contains(cause.phrase)) {
      return {cause.kind, message, std::string(cause.code)};
    }
  }
  return {kInvalid, message.empty() ? "AWS gave no cause" : message, "LaunchFailed"};
}

}  // namespace bellows::aws
