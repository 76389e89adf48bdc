#include "kube/watch.h"

#include <absl/container/flat_hash_map.h>
#include <spdlog/spdlog.h>

#include "base/text.h"
#include "kube/envelope.h"
#include "net/encoding.h"

namespace bellows {
namespace {

// The server sends a bookmark each minute, so a stream that is silent for longer may be dead.
constexpr Duration kSilenceLimit = 90s;
constexpr Duration kLongestStream = 30min;

// A reconnection that takes longer is not routine.
constexpr Duration kReconnectLimit = 3s;

// A resumed stream opens with success, and only then catches up or says that it cannot.
constexpr Duration kCatchUpTime = 250ms;

// A stream that ends sooner than this, with nothing to show, counts as a failure.
constexpr Duration kShortStream = 1s;

bool is_denied(const Error& error) {
  return error.kind == ErrorKind::kForbidden && error.code != kUnauthorized;
}

bool is_built_in(const ApiResource& resource) {
  return !resource.group.contains('.') || resource.group.ends_with(".k8s.io");
}

bool is_older(std::string_view version, std::string_view than) {
  const auto first = parse_integer(version);
  const auto second = parse_integer(than);
  return first && second && *first < *second;
}

}  // namespace

class Watch::Reflector {
 public:
  Reflector(KubeClient& client, ApiSelection selection, WatchHandlers handlers)
      : client_(client), selection_(std::move(selection)), handlers_(std::move(handlers)) {
    scope_.spawn(run());
  }

  WatchState state() const { return state_.value_or(WatchState::kStale); }
  bool synced() const { return synced_; }

 private:
  struct Known {
    std::uint64_t version_hash : 63;
    std::uint64_t listed : 1;
  };

  // One watch request.
  struct Stream {
    WatchReader reader;
    std::optional<Instant> opened_at;
    bool progressed = false;
    std::optional<Error> failure;
  };

  Task<> run() {
    co_await loop_.sleep(0s);
    RetryDelay soon(200ms, 8s);
    RetryDelay slowly(1s, 60s);
    while (true) {
      const Result<> outcome = co_await list_or_follow();
      has_failed_ = !outcome;
      if (outcome) {
        soon.reset();
        slowly.reset();
        continue;
      }

      const Error& error = outcome.error();
      spdlog::trace("Watching {}: {}", selection_.resource.name(), error.message);
      if (error.kind == ErrorKind::kNotFound && may_be_unserved()) {
        begin_list();
        drop_unlisted();
        set_state(WatchState::kNotServed, error);
      } else {
        set_state(is_denied(error) ? WatchState::kForbidden : WatchState::kStale, error);
      }
      co_await loop_.sleep(state_ == WatchState::kStale ? soon.next() : slowly.next());
    }
  }

  // A gateway that has lost its API server says 404 too, and that must not empty the cluster.
  bool may_be_unserved() const {
    const ApiResource& resource = selection_.resource;
    return !resource.group.empty() && !(was_listed_ && is_built_in(resource));
  }

  // An exception would otherwise end the watch for good, and leave it looking fresh.
  Task<Result<>> list_or_follow() {
    try {
      if (has_failed_ && !version_.empty()) co_return co_await check_version();
      co_return version_.empty() ? co_await list() : co_await follow();
    } catch (const std::exception& error) {
      spdlog::error("Internal error watching {}: {}", selection_.resource.name(), error.what());
      verdict_.cancel();
      version_.clear();
      co_return fail(ErrorKind::kUnavailable, "internal error: {}", error.what());
    }
  }

  // A server accepts a watch from a version that its store has not reached, and sends nothing.
  Task<Result<>> check_version() {
    const KubeClient::Visitor ignore = [](const RawObject&) {};
    const auto page = co_await client_.list_page(selection_, "", ignore, ApiCall::Lane::kWatch);
    if (!page) co_return std::unexpected(page.error());
    if (is_older(page->version, version_)) co_return co_await list();
    co_return co_await follow();
  }

  // By a stream if the server can, which then goes on as the watch. Otherwise page by page,
  // though a long list is first asked of the cache.
  Task<Result<>> list() {
    if (can_stream_) {
      begin_list();
      auto streamed = co_await follow();
      if (!is_listing_) co_return streamed;
      const Error& error = streamed.error();
      if (error.kind == ErrorKind::kInvalid) {
        can_stream_ = false;
      } else if (error.kind != ErrorKind::kUnavailable || error.code == kNotSent) {
        co_return streamed;
      }
    }
    const KubeClient::Visitor visit = [this](const RawObject& object) {
      if (is_older(last_version_, object.version)) last_version_ = object.version;
      take(object);
    };
    begin_list();
    ListPage page;
    do {
      auto read = co_await client_.list_page(selection_, page.next, visit, ApiCall::Lane::kWatch);
      if (!read) co_return std::unexpected(read.error());
      page = *std::move(read);
      if (!page.next.empty() && can_use_cache_) co_return co_await list_from_cache(visit);
    } while (!page.next.empty());
    end_list(page.version);
    set_state(WatchState::kFresh, {});
    co_return Result<>();
  }

  // A cache may lag, so it must first reach the newest object seen, and is fresh only once its
  // watch has caught up. It never reaches the store's own version while the resource is quiet.
  Task<Result<>> list_from_cache(KubeClient::Visitor visit) {
    begin_list();
    can_use_cache_ = false;
    const auto list = co_await client_.list_cached(selection_, last_version_, std::move(visit));
    if (!list) co_return std::unexpected(list.error());
    end_list(list->version);
    co_return Result<>();
  }

  // Succeeds if the stream ended in a way that calls for nothing but another.
  Task<Result<>> follow() {
    if (state_ == WatchState::kFresh) {
      verdict_.set(kReconnectLimit, [this] {
        set_state(WatchState::kStale, {ErrorKind::kUnavailable, "the API server does not answer"});
      });
    }
    const Duration length = RetryDelay(kLongestStream, kLongestStream).next();
    const Query query = {{"watch", "true"},
                         {"allowWatchBookmarks", "true"},
                         {"labelSelector", selection_.labels},
                         {"fieldSelector", selection_.fields},
                         {"resourceVersion", version_},
                         {"sendInitialEvents", is_listing_ ? "true" : ""},
                         {"resourceVersionMatch", is_listing_ ? "NotOlderThan" : ""},
                         {"timeoutSeconds", std::to_string(length / 1s)}};
    Stream stream;
    const auto response = co_await client_.send(
        {.verb = "watch",
         .path = {selection_.resource, selection_.ns},
         .query = encode_query(query),
         .accept = selection_.wire,
         .lane = ApiCall::Lane::kWatch,
         .timeout = length + kSilenceLimit,
         .silence_limit = kSilenceLimit,
         .on_data = [&](std::string_view bytes) { return feed(stream, bytes); }});
    verdict_.cancel();

    // The server has refused to go on from this version, or has sent what cannot be read.
    if (stream.failure || (!response && response.error().code == kExpired)) version_.clear();
    if (stream.failure) co_return std::unexpected(*stream.failure);
    if (stream.opened_at && !is_listing_ &&
        (stream.progressed || loop_.now() - *stream.opened_at > kShortStream)) {
      co_return Result<>();
    }
    if (!response) co_return std::unexpected(response.error());
    co_return fail(ErrorKind::kUnavailable, "the API server ended the watch early");
  }

  bool feed(Stream& stream, std::string_view bytes) {
    if (!stream.opened_at) {
      stream.opened_at = loop_.now();
      if (!is_listing_) verdict_.set(kCatchUpTime, [this] { set_state(WatchState::kFresh, {}); });
    }
    const auto read = stream.reader.feed(bytes, [&](const WatchEvent& event) {
      if (!stream.failure) apply(event, stream);
    });
    if (!read) stream.failure = read.error();
    return !stream.failure;
  }

  void apply(const WatchEvent& event, Stream& stream) {
    using enum WatchEvent::Type;
    const RawObject& object = event.object;
    if (event.type == kFailure) {
      stream.failure = {ErrorKind::kUnavailable, event.failure.message, event.failure.reason};
      return;
    }
    if (event.type == kChanged) take(object);
    if (event.type == kDeleted && known_.erase(object.uid) > 0) handlers_.gone(object.uid);

    // A list's objects come in no order, so their versions are nothing to resume from.
    if (is_listing_) {
      if (event.type != kEndOfList) return;
      end_list(object.version);
      set_state(WatchState::kFresh, {});
    } else if (!object.version.empty() && object.version != version_) {
      version_ = last_version_ = object.version;
      stream.progressed = true;
    }
  }

  void take(const RawObject& object) {
    const std::uint64_t hash = std::hash<std::string_view>{}(object.version) >> 1;
    const auto [entry, is_new] = known_.try_emplace(object.uid);
    const bool changed = is_new || entry->second.version_hash != hash;
    entry->second = {hash, true};
    if (changed) handlers_.seen(object);
  }

  void begin_list() {
    is_listing_ = true;
    version_.clear();
    for (auto& [uid, known] : known_) known.listed = false;
  }

  // A restored store is the one cause of kConflict. Objects then have lower versions than before.
  void end_list(std::string_view version) {
    if (is_older(version, last_version_)) {
      set_state(WatchState::kStale,
                {ErrorKind::kConflict, "the API server's store has gone back to an earlier state"});
    }
    is_listing_ = false;
    was_listed_ = true;
    can_use_cache_ = selection_.wire == Wire::kProtobuf;
    version_ = last_version_ = version;
    drop_unlisted();
  }

  void drop_unlisted() {
    std::vector<Uid> vanished;
    for (const auto& [uid, known] : known_) {
      if (!known.listed) vanished.push_back(uid);
    }
    std::ranges::sort(vanished);
    for (const Uid uid : vanished) {
      known_.erase(uid);
      handlers_.gone(uid);
    }
  }

  void set_state(WatchState state, const Error& why) {
    synced_ |= state == WatchState::kFresh || state == WatchState::kNotServed;
    const bool is_new_state = std::exchange(state_, state) != state;
    const bool is_new_cause = std::exchange(cause_, why.kind) != why.kind;
    if ((is_new_state || is_new_cause) && handlers_.state) handlers_.state(state, why);
  }

  KubeClient& client_;
  EventLoop& loop_ = client_.loop();
  ApiSelection selection_;
  WatchHandlers handlers_;

  absl::flat_hash_map<Uid, Known> known_;
  std::string version_;  // To resume from. Empty when a list is due.
  std::string last_version_ = "0";
  bool has_failed_ = false;
  bool is_listing_ = false;
  bool was_listed_ = false;
  bool can_stream_ = true;
  bool can_use_cache_ = selection_.wire == Wire::kProtobuf;  // Not after it has just failed.

  std::optional<WatchState> state_;
  ErrorKind cause_{};
  bool synced_ = false;
  Timer verdict_{loop_};  // Changes the state unless the stream has a say first.
  Scope scope_;
};

Watch::Watch(KubeClient& client, ApiSelection selection, WatchHandlers handlers)
    : reflector_(std::make_unique<Reflector>(client, std::move(selection), std::move(handlers))) {}

Watch::~Watch() = default;

WatchState Watch::state() const { return reflector_->state(); }

bool Watch::synced() const { return reflector_->synced(); }

}  // namespace bellows
