#include "cloud/common/listing.h"

#include "net/retry.h"

namespace bellows {

Task<> keep_listing(EventLoop& loop, GroupSink& sink, Polling polling) {
  RetryDelay delay(std::min<Duration>(1s, polling.longest_retry), polling.longest_retry);
  std::optional<Result<>> announced;
  for (;;) {
    const Result<> outcome = co_await polling.refresh();
    if (std::exchange(announced, outcome) != outcome) sink.groups_listed(outcome);

    if (outcome) {
      delay.reset();
      co_await polling.pause();
    } else {
      do {
        co_await loop.sleep(polling.is_throttled() ? 1s : delay.next());
      } while (polling.is_throttled());
    }
  }
}

void Reporter::seen(Group group) {
  const auto [known, is_new] = reported_.try_emplace(group.id);
  if (!is_new && known->second == group) return;
  known->second = group;
  sink_.group_seen(std::move(group));
}

void Reporter::gone(const GroupId& id) {
  if (const auto known = reported_.extract(id)) sink_.group_gone(known.key());
}

}  // namespace bellows
