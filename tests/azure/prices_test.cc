#include "tests/azure/rig.h"
#include "tests/net/mock_server.h"

namespace bellows::azure {
namespace {

constexpr const char* kSize = "Standard_D4s_v5";

Json meter(std::string_view product, std::string_view sku, double price,
           std::string_view since = "2024-01-01T00:00:00Z") {
  return {{"productName", product}, {"skuName", sku},      {"retailPrice", price},
          {"type", "Consumption"},  {"armSkuName", kSize}, {"effectiveStartDate", since}};
}

void read_prices_from(const MockServer& server, Rig& rig) {
  rig.environment["AZURE_RETAIL_PRICES_URL"] = server.url();
  rig.environment["AZURE_ENABLE_RETAIL_PRICES"] = "true";
}

TEST(RetailPrices, EachGroupGetsTheCurrentPriceOfItsOwnMeter) {
  const std::string linux_product = "Virtual Machines Dsv5 Series";
  const MockServer api([&](int number, const httplib::Request& request, httplib::Response& reply) {
    Json page{{"NextPageLink", nullptr}};
    if (number == 0) {
      page["NextPageLink"] = "http://" + request.get_header_value("Host") + "/next?$filter=a eq b";
      page["Items"] = {meter(linux_product, "D4s v5", 0.23),
                       meter(linux_product, "D4s v5", 0.5, "2020-01-01T00:00:00Z"),
                       meter(linux_product, "D4s v5", 0.9, "2200-01-01T00:00:00Z")};
    } else {
      page["Items"] = {meter(linux_product, "D4s v5 Spot", 0.031),
                       meter(linux_product, "D4s v5 Low Priority", 0.046),
                       meter(linux_product + " Windows", "D4s v5", 0.414),
                       meter("Dsv5 Series Cloud Services", "D4s v5", 0.6)};
    }
    reply.set_content(to_text(page), "application/json");
  });
  Rig rig;
  read_prices_from(api, rig);
  const GroupId regular = rig.add({.name = "regular", .size = kSize});
  const GroupId spot = rig.add({.name = "spot", .size = kSize, .spot = arm::Spot::kDelete});
  ASSERT_TRUE(rig.start());
  ASSERT_TRUE(rig.until([&] { return rig.group(spot).hourly_price == 0.031; }));
  EXPECT_EQ(rig.group(regular).hourly_price, 0.23);

  ASSERT_EQ(api.requests().size(), 2);
  EXPECT_TRUE(mentions(api.requests()[0].get_param_value("$filter"), "'Standard_D4s_v5'"));
  EXPECT_FALSE(api.requests()[0].has_header("Authorization"));
}

TEST(RetailPrices, TakeAProductOfAnyNameAndNoEmptyReply) {
  const MockServer api([&](int number, const httplib::Request&, httplib::Response& reply) {
    Json items = Json::array();
    if (number == 0) {
      items = {meter("NCads A100 v4 Series Linux", "NC24ads_A100_v4", 3.673),
               meter("NCads A100 v4 Series Windows", "NC24ads_A100_v4", 4.777),
               meter("NCads A100 v4 Series CloudServices", "NC24ads_A100_v4", 5)};
    }
    reply.set_content(to_text({{"Items", items}}), "application/json");
  });
  EventLoop loop;
  HttpClient http(loop);
  RetailPrices prices(http, api.url());
  const Definition gpu{.location = "eastus", .size = "Standard_NC24ads_A100_v4"};
  const Definition unlisted{.location = "eastus", .size = kSize};
  EXPECT_TRUE(loop.run(prices.read_if_due({gpu})));
  EXPECT_EQ(prices.of(gpu), 3.673);
  EXPECT_FALSE(loop.run(prices.read_if_due({unlisted})));
}

TEST(RetailPrices, ASilentApiDelaysNothingAndLeavesTheBuiltInPrice) {
  const MockServer api([&](int, const httplib::Request&, httplib::Response&) { api.hang(); });
  Rig rig;
  read_prices_from(api, rig);
  const GroupId id = rig.add({.name = "regular", .size = kSize});
  ASSERT_TRUE(rig.start());
  ASSERT_TRUE(rig.until([&] { return !api.requests().empty(); }));
  EXPECT_EQ(rig.group(id).hourly_price, built_in_size(kSize)->hourly_price);
}

TEST(RetailPrices, AreReadOnlyWhenAskedFor) {
  Environment environment = arm::Emulator().environment();
  EXPECT_EQ(load_config("", environment)->endpoints.retail_prices, "");
  environment["AZURE_ENABLE_RETAIL_PRICES"] = "true";
  EXPECT_EQ(load_config("", environment)->endpoints.retail_prices, "https://prices.azure.com");
}

}  // namespace
}  // namespace bellows::azure
