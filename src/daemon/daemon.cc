#include "daemon/daemon.h"

#include <csignal>

#include <spdlog/spdlog.h>

#include "daemon/driver.h"

namespace bellows {
namespace {

constexpr Duration kTimeToRelease = 3s;

// The life of the process: a standby, then a leader, until it is told to stop. A leader that loses
// the Lease throws away all it was doing, since another may have acted meanwhile, and stands by.
class Daemon {
 public:
  Daemon(const DaemonOptions& options, const ProviderFactory& make_provider, HttpClient& http,
         KubeClient& client)
      : options_(options),
        make_provider_(make_provider),
        http_(http),
        client_(client),
        lease_(client, options.ns, options.lease),
        events_(client, /*keep_repeats=*/true),
        woken_(http.loop()) {}

  Task<Result<>> run() {
    if (options_.leader_elect || options_.core.dry_run) close_fence();
    while (!stopping_) {
      if (auto started = stand_by(); !started) co_return started;
      co_await woken_.wait();
      if (driver_) co_await driver_->wind_down();
    }

    // The Lease goes last, once nothing of ours can write.
    election_.cancel();
    driver_.reset();
    if (holds_lease_) co_await give_up_lease();
    spdlog::info("Stopped");
    co_return Result<>();
  }

  void stop() {
    stopping_ = true;
    woken_.notify();
  }

 private:
  // Whatever the core or a provider may try, nothing but the Lease is written.
  void close_fence() { http_.allow_writes_until(Instant()); }

  // After a write with no answer a standby must wait, as it would after a crash, so that it starts
  // from what became of that write.
  Task<> give_up_lease() {
    if (http_.loop().now() < after(http_.last_unanswered_write(), options_.lease.duration)) {
      spdlog::warn("Leaving the Lease to run out, since a write got no answer and may yet land");
      co_return;
    }
    co_await ends_within(http_.loop(), kTimeToRelease, lease_.release());
  }

  Result<> stand_by() {
    auto provider = make_provider_(http_.loop(), http_, client_);
    if (!provider) return std::unexpected(provider.error());
    auto driver = Driver::start(options_, http_, client_, *std::move(provider));
    if (!driver) return std::unexpected(driver.error());
    driver_ = *std::move(driver);
    if (options_.leader_elect) {
      election_.spawn(lead_while_elected());
    } else {
      driver_->lead();
    }
    return {};
  }

  Task<> lead_while_elected() {
    co_await lease_.acquire();
    holds_lease_ = true;
    if (stopping_) co_return;

    // The fence holds even if this process is frozen, and wakes with a write ready to go.
    const auto move_fence = [this] { http_.allow_writes_until(lease_.safe_until()); };
    move_fence();
    events_.record(lease_.became_leader());
    driver_->lead();
    co_await lease_.hold(move_fence);

    holds_lease_ = false;
    close_fence();
    if (stopping_) co_return;  // The driver is winding down, behind the fence.
    spdlog::error("Lost the Lease: stopped all work, and standing by again");
    driver_.reset();
    woken_.notify();
  }

  const DaemonOptions& options_;
  const ProviderFactory& make_provider_;
  HttpClient& http_;
  KubeClient& client_;
  Lease lease_;
  EventRecorder events_;
  bool holds_lease_ = false;
  bool stopping_ = false;
  Signal woken_;
  std::unique_ptr<Driver> driver_;
  Scope election_;
};

}  // namespace

Result<> run_daemon(const DaemonOptions& options, const ProviderFactory& make_provider) {
  if (auto sound = options.lease.check(); options.leader_elect && !sound) return sound;
  EventLoop loop;
  HttpClient http(loop);
  const auto client = KubeClient::connect(http, options.cluster, options.client);
  if (!client) return std::unexpected(client.error());
  spdlog::info("{} the cluster at {}", options.core.dry_run ? "Dry run: only reading" : "Scaling",
               (*client)->server());

  Daemon daemon(options, make_provider, http, **client);
  loop.on_signals({SIGTERM, SIGINT, SIGQUIT}, [&] { daemon.stop(); });
  return loop.run(daemon.run());
}

}  // namespace bellows
