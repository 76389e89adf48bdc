#include <array>

#include <gtest/gtest.h>

#include "base/quantity.h"
#include "base/symbol.h"
#include "base/text.h"
#include "base/time.h"

namespace bellows {
namespace {

std::int64_t milli(std::string_view text) { return Quantity::parse(text).value().milli(); }

TEST(Quantity, ReadsEveryKubernetesForm) {
  EXPECT_EQ(milli("250m"), 250);
  EXPECT_EQ(milli("+1.5"), 1500);
  EXPECT_EQ(milli(".5"), 500);
  EXPECT_EQ(milli("-2k"), -2'000'000);
  EXPECT_EQ(milli("1.5Gi"), 1536 * kMiB * 1000);
  EXPECT_EQ(milli("129e6"), 129'000'000'000);
  EXPECT_EQ(milli("1E-2"), 10);
  EXPECT_EQ(milli("100n"), 1);
  EXPECT_EQ(Quantity::parse("1100m")->units(), 2);
}

TEST(Quantity, SaturatesRatherThanOverflows) {
  for (const auto* text : {"8Ei", "1E", "1e99999", "99999999999999999999999999999999999999999Ei"}) {
    EXPECT_EQ(milli(text), INT64_MAX) << text;
  }
  EXPECT_EQ((Quantity::from_milli(INT64_MAX) + Quantity::from_units(1)).milli(), INT64_MAX);
}

TEST(Quantity, RefusesWhatKubernetesRefuses) {
  for (const auto* text : {"", "Gi", "1K", "1 Gi", "1GB", "1.2.3", "1.2.", "1e", "1e+", "1mi"}) {
    EXPECT_FALSE(Quantity::parse(text)) << text;
  }
}

TEST(Duration, FollowsGoSyntax) {
  EXPECT_EQ(parse_duration("1h30m").value(), 90min);
  EXPECT_EQ(parse_duration("-1.5s").value(), -1500ms);
  EXPECT_EQ(parse_duration("3µs").value(), 3us);
  EXPECT_EQ(parse_duration("0").value(), 0s);
  for (const auto* text : {"", "10", "1d", "inf", "5 m", "9999999h"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
}

TEST(Instant, RoundTripsAndSaturates) {
  const Instant instant = parse_time("2026-01-02T16:04:05.5+01:00").value();
  EXPECT_EQ(format_time(instant), "2026-01-02T15:04:05Z");
  EXPECT_EQ(after(instant, Duration::max()), kNever);
}

TEST(Symbol, IsSharedAndGivenBack) {
  const std::size_t before = Interned<std::string>::pool_size();
  {
    const Symbol first("zone-a");
    EXPECT_EQ(&first.str(), &Symbol("zone-a").str());
    EXPECT_LT(first, Symbol("zone-b"));
    EXPECT_EQ(Symbol(""), Symbol());
    EXPECT_EQ(Interned<std::string>::pool_size(), before + 1);
  }
  EXPECT_EQ(Interned<std::string>::pool_size(), before);
}

TEST(Text, FindsTheNearestWord) {
  constexpr std::array<std::string_view, 3> kWords = {"nodes", "namespace", "scan-interval"};
  EXPECT_EQ(nearest("scan-intervall", kWords), "scan-interval");
  EXPECT_EQ(nearest("node", kWords), "nodes");
}

}  // namespace
}  // namespace bellows
