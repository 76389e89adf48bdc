#include "cloud/aws/wire.h"

#include <curl/curl.h>

#include "cloud/aws/errors.h"
#include "cloud/aws/signature.h"

namespace bellows::aws {
namespace {

constexpr Duration kCallTime = 20s;
constexpr std::int64_t kLargestSkewSeconds = std::int64_t{366} * 24 * 3600;

const char* version_of(Service service) {
  if (service == Service::kAutoScaling) return "2011-01-01";
  return service == Service::kEc2 ? "2016-11-15" : "2011-06-15";
}

}  // namespace

HttpRequest Wire::request_for(const Call& call) const {
  HttpRequest request{.url = config_.endpoints.at(call.service).url,
                      .route = config_.route,
                      .timeout = kCallTime,
                      .passes_fence = !call.is_write};
  if (!call.path.empty()) {
    request.url += call.path;
    return request;
  }
  Query form{{"Action", call.action}, {"Version", version_of(call.service)}};
  form.insert(form.end(), call.parameters.begin(), call.parameters.end());
  request.method = "POST";
  request.url += '/';
  request.headers["content-type"] = "application/x-www-form-urlencoded; charset=utf-8";
  request.body = encode_query(form);
  return request;
}

Task<Result<std::string>> Wire::send(Call call, std::optional<Keys> keys) {
  const Instant began = http_.loop().now();
  HttpRequest request = request_for(call);
  if (keys) sign(request, config_.endpoints.at(call.service), *keys, aws_time(began));
  request.headers["user-agent"] = "bellows";

  auto response = co_await http_.send(std::move(request));
  std::string status = response && response->ok() ? "success" : "error";
  if (response) read_clock(*response);
  if (response && !response->ok()) {
    response = std::unexpected(error_of(*response));
    if (!response.error().code.empty()) status = response.error().code;
  }
  if (observer) {
    // Dashboards know the listing by Cluster Autoscaler's name for it.
    const bool is_listing = call.action == "DescribeAutoScalingGroups";
    observer(
        {"aws", call.action + (is_listing ? "Pages" : ""), status, http_.loop().now() - began});
  }
  if (response) co_return std::move(response->body);
  co_return within(fmt::format("{}:{}", name_of(call.service), call.action), response.error());
}

void Wire::read_clock(const HttpResponse& response) {
  const Instant now = http_.loop().now();
  const std::time_t date = curl_getdate(std::string(response.header("date")).c_str(), nullptr);
  if (date < 0 || std::abs(date - to_unix_seconds(now)) > kLargestSkewSeconds) return;
  const Duration skew = from_unix_seconds(date) - now;
  if (std::chrono::abs(skew - skew_) > kClockSlack) skew_ = skew;
}

}  // namespace bellows::aws
