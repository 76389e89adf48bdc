#include "cloud/azure/retail_prices.h"

#include <absl/strings/str_replace.h>
#include <spdlog/spdlog.h>

#include "base/text.h"
#include "cloud/azure/sizes.h"
#include "cloud/azure/url.h"
#include "net/encoding.h"

namespace bellows::azure {
namespace {

constexpr Duration kReadEvery = 12h;
constexpr Duration kRetryAfter = 10min;
constexpr int kMostPages = 10;  // One size in one region has about a dozen meters.

std::string literal(const std::string& text) {
  return fmt::format("'{}'", absl::StrReplaceAll(text, {{"'", "''"}}));
}

// The API's newer versions mind letter case in a filter, which ARM does not.
std::pair<std::string, std::string> key_of(const Definition& pool) {
  const std::optional<VmSize> known = built_in_size(pool.size);
  return {lower(pool.location), known ? known->name : pool.size};
}

// The classic platform's meters share the service's name. Not every other product's name begins
// with it: "NCads A100 v4 Series Linux".
bool is_cloud_service(std::string_view product) {
  return product.contains("Cloud Services") || product.contains("CloudServices");
}

}  // namespace

RetailPrices::RetailPrices(HttpClient& http, std::string url)
    : loop_(http.loop()), lane_(http, {.concurrency = 1, .per_second = 1}), url_(std::move(url)) {}

Task<bool> RetailPrices::read_if_due(std::vector<Definition> pools) {
  bool has_news = false;
  for (const Definition& pool : pools) {
    if (url_.empty() || pool.size.empty()) continue;
    const auto key = key_of(pool);
    Size& size = sizes_[key];
    if (loop_.now() < size.due) continue;
    size.due = loop_.now() + kRetryAfter;
    Result<Rates> rates = co_await read(key.first, key.second);
    if (!rates) {
      spdlog::warn("Keeping the known price of {}: {}", pool.size, rates.error().message);
      continue;
    }
    size = {*std::move(rates), loop_.now() + kReadEvery};
    has_news = true;
  }
  co_return has_news;
}

std::optional<double> RetailPrices::of(const Definition& pool) const {
  const auto size = sizes_.empty() ? sizes_.end() : sizes_.find(key_of(pool));
  if (size == sizes_.end()) return std::nullopt;
  const auto rate = size->second.rates.find({pool.is_spot, pool.is_windows});
  if (rate == size->second.rates.end()) return std::nullopt;
  return rate->second.hourly;
}

Task<Result<RetailPrices::Rates>> RetailPrices::read(std::string location, std::string size) {
  const std::string filter = fmt::format(
      "serviceName eq 'Virtual Machines' and priceType eq 'Consumption' and armRegionName eq {} "
      "and armSkuName eq {}",
      literal(location), literal(size));
  std::string url = fmt::format("{}/api/retail/prices?$filter={}", url_, url_escape(filter));
  Rates rates;
  for (int pages = 0; pages < kMostPages; ++pages) {
    const auto reply = co_await lane_.send({.url = url});
    if (!reply) co_return within(url_, reply.error());
    if (!reply->ok()) co_return invalid("{} answered {}", url_, reply->status);
    const Result<Json> page = parse_json(reply->body);
    if (!page) co_return within(url_, page.error());
    if (!value_at(*page, {"Items"}).is_array()) co_return invalid("{} listed no items", url_);
    for (const Json& item : items_at(*page, {"Items"})) take(item, rates);

    url = escape_spaces(text_at(*page, {"NextPageLink"}));
    // At times the API lists nothing of sizes that it has.
    if (url.empty() && rates.empty()) co_return invalid("{} lists no price for it", url_);
    if (url.empty()) co_return rates;
    if (origin_of(url) != origin_of(url_)) co_return invalid("{} links to another host", url_);
  }
  co_return invalid("{} gave over {} pages", url_, kMostPages);
}

// A meter is listed once for each date from which a price holds, some of them yet to come.
void RetailPrices::take(const Json& item, Rates& rates) const {
  const std::string_view product = text_at(item, {"productName"});
  const std::string_view sku = text_at(item, {"skuName"});
  const Rate rate{parse_time(text_at(item, {"effectiveStartDate"})).value_or(Instant()),
                  number_at(item, {"retailPrice"}).value_or(0)};
  if (text_at(item, {"type"}) != "Consumption" || is_cloud_service(product) ||
      sku.ends_with("Low Priority") || rate.hourly <= 0 || rate.since > loop_.now()) {
    return;
  }
  Rate& known = rates[{sku.ends_with("Spot"), product.ends_with("Windows")}];
  if (rate.since >= known.since) known = rate;
}

}  // namespace bellows::azure
