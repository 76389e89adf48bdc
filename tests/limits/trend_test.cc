#include "control/up/trend.h"

#include <gtest/gtest.h>

#include "tests/support/builders.h"

namespace bellows::test {
namespace {

TEST(Trend, GivesBackTheShapesOfPodsThatCameLongAgo) {
  const std::size_t before = Shape::pool_size();
  Trend trend;
  trend.note(Shape(make_shape("early")), Instant(1h));
  trend.note(Shape(make_shape("late")), Instant(1h + 4min));
  trend.forget_old(Instant(1h + 5min));
  EXPECT_EQ(Shape::pool_size(), before + 1);
  trend.forget_old(Instant(1h + 9min));
  EXPECT_EQ(Shape::pool_size(), before);
}

}  // namespace
}  // namespace bellows::test
