#include "net/event_loop.h"

#include <thread>

#include <gtest/gtest.h>

#include "tests/net/run_until.h"

namespace bellows {
namespace {

struct Loop : testing::Test {
  void turn() { loop.run(loop.sleep(1ms)); }

  EventLoop loop;
};

Task<> hold_forever(EventLoop& loop, std::shared_ptr<int> token) {
  co_await loop.sleep(kForever);
  ++*token;
}

Task<> enter(Semaphore& door, Signal& leave, std::string& inside, char name) {
  const auto permit = co_await door.acquire();
  inside += name;
  co_await leave.wait();
}

Task<Result<int>> answer_after(EventLoop& loop, Duration wait) {
  co_await loop.sleep(wait);
  co_return 7;
}

Task<> throw_later(EventLoop& loop) {
  co_await loop.sleep(0s);
  throw std::runtime_error("on purpose");
}

TEST_F(Loop, AScopeCancelsItsTasksAndFreesWhatTheyHold) {
  const auto token = std::make_shared<int>(0);
  {
    Scope scope;
    scope.spawn(hold_forever(loop, token));
    EXPECT_EQ(token.use_count(), 2);
  }
  turn();
  EXPECT_EQ(token.use_count(), 1);
  EXPECT_EQ(*token, 0);
}

TEST_F(Loop, AnExceptionReachesTheAwaiterButNotBeyondAScope) {
  EXPECT_THROW(loop.run(throw_later(loop)), std::runtime_error);
  Scope scope;
  scope.spawn(throw_later(loop));
  EXPECT_TRUE(run_until(loop, [&] { return scope.size() == 0; }));
}

TEST_F(Loop, ATimerThatIsAlreadyDueCanStillBeTakenBack) {
  std::string fired;
  Timer cancelled(loop);
  Timer replaced(loop);
  cancelled.set(0s, [&] { fired += "cancelled"; });
  replaced.set(0s, [&] { fired += "first"; });
  Timer(loop).set(0s, [&] { fired += "destroyed"; });
  cancelled.cancel();
  replaced.set(0s, [&] { fired += "second"; });
  turn();
  EXPECT_EQ(fired, "second");
}

TEST_F(Loop, ASignalIsRememberedOnce) {
  Signal signal(loop);
  signal.notify();
  signal.notify();
  EXPECT_TRUE(loop.run(signal.wait()));
  EXPECT_FALSE(loop.run(signal.wait(1ms)));
}

TEST_F(Loop, ASemaphoreKeepsOrderAndSkipsTheCancelled) {
  Semaphore door(loop, 2);
  Signal leave(loop);
  std::string inside;
  std::array<Scope, 5> scopes;
  for (int i = 0; i < 5; ++i) scopes.at(i).spawn(enter(door, leave, inside, "abcde"[i]));
  scopes[2].cancel();
  turn();
  EXPECT_EQ(inside, "ab");
  scopes[0].cancel();
  turn();
  EXPECT_EQ(inside, "abd");
  leave.notify();
  EXPECT_TRUE(run_until(loop, [&] { return inside == "abde"; }));
}

TEST_F(Loop, ATimeOutEndsOnlyASlowTask) {
  EXPECT_EQ(loop.run(with_timeout(loop, 1h, answer_after(loop, 0s))), 7);
  EXPECT_EQ(loop.run(with_timeout(loop, 1ms, answer_after(loop, 1h))).error().kind,
            ErrorKind::kUnavailable);
}

TEST_F(Loop, WaitsForTheLastOfSeveral) {
  std::array<std::optional<Result<int>>, 2> answers;
  std::vector<Task<>> tasks;
  tasks.push_back(store(answer_after(loop, 20ms), answers[0]));
  tasks.push_back(store(answer_after(loop, 0s), answers[1]));
  loop.run(wait_for_all(loop, std::move(tasks)));
  EXPECT_TRUE(answers[0] && answers[1]);
}

TEST_F(Loop, ABlockingJobRunsOnAnotherThread) {
  EXPECT_NE(loop.run(loop.compute<std::thread::id>(std::this_thread::get_id)),
            std::this_thread::get_id());
}

}  // namespace
}  // namespace bellows
