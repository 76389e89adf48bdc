#include "cloud/aws/client.h"

#include "cloud/aws/errors.h"

namespace bellows::aws {
namespace {

constexpr std::size_t kCallsAtOnce = 8;
constexpr double kCallsPerSecond = 10;
constexpr int kBurst = 50;
constexpr int kMostPages = 200;

}  // namespace

Client::Gate::Gate(EventLoop& loop) : places(loop, kCallsAtOnce), budget(kCallsPerSecond, kBurst) {}

Client::Client(HttpClient& http, Config config)
    : loop_(http.loop()),
      config_(std::move(config)),
      wire_(http, config_),
      credentials_(http, wire_, config_) {}

Task<Result<std::string>> Client::attempt(Lane lane, Call call) {
  Gate& gate = gates_.try_emplace({call.service, lane}, loop_).first->second;
  Semaphore::Permit place;
  // A write follows its read at once.
  if (!call.is_write) {
    place = co_await gate.places.acquire();
    if (const Duration wait = gate.budget.take(loop_.now()); wait > 0s) co_await loop_.sleep(wait);
  }
  const auto keys = co_await credentials_.keys();
  if (!keys) co_return within("getting AWS credentials", keys.error());
  auto body = co_await wire_.send(std::move(call), *keys);
  if (!body && is_about_keys(body.error())) credentials_.refused(*keys);
  co_return body;
}

Task<Result<std::string>> Client::send(Lane lane, Call call) {
  RetryDelay delay = retry_delay();
  for (int number = 1;; ++number) {
    auto body = co_await attempt(lane, call);
    if (body || number >= config_.attempts) co_return body;
    // The refusal has set the clock right, and the keys are renewed.
    if (number == 1 && is_about_keys(body.error())) continue;
    if (call.is_write || !may_pass(body.error())) co_return body;
    co_await loop_.sleep(delay.next());
  }
}

Task<Result<>> Client::list(Lane lane, Call call, const char* name,
                            std::function<void(Xml)> on_item, bool follows_pages) {
  const bool is_ec2 = call.service == Service::kEc2;
  call.parameters.emplace_back("NextToken", "");
  for (int page = 0; page < kMostPages; ++page) {
    const auto body = co_await send(lane, call);
    if (!body) co_return std::unexpected(body.error());
    const auto document = parse_xml(*body);
    if (!document) co_return within(call.action, document.error());

    // Some other page, such as a proxy's, must not read as an empty list.
    const Xml root = document->child((call.action + "Response").c_str());
    const Xml result = is_ec2 ? root : root.child((call.action + "Result").c_str());
    if (!result)
      co_return fail(ErrorKind::kUnavailable, "{}: the answer is not AWS's", call.action);
    for (const Xml item : items_in(result, name)) on_item(item);

    call.parameters.back().second = text_in(result, is_ec2 ? "nextToken" : "NextToken");
    if (!follows_pages || call.parameters.back().second.empty()) co_return {};
  }
  co_return fail(ErrorKind::kUnavailable, "{}: more than {} pages", call.action, kMostPages);
}

}  // namespace bellows::aws
