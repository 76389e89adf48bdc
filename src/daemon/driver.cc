#include "daemon/driver.h"

#include <spdlog/spdlog.h>

#include "base/text.h"
#include "cloud/unread.h"
#include "daemon/grpc_expander.h"
#include "daemon/ui/render.h"

namespace bellows {
namespace {

constexpr Duration kReportGap = 1s;
constexpr Duration kTimeToSettle = 1s;
constexpr Duration kTimeToSave = 3s;
constexpr Duration kGlance = 10ms;

bool uses_priorities(const Options& options) {
  return std::ranges::count(options.scale_up.purchase.expanders, Expander::kPriority) > 0;
}

}  // namespace

Result<std::unique_ptr<Driver>> Driver::start(const DaemonOptions& options, HttpClient& http,
                                              KubeClient& client,
                                              std::unique_ptr<Provider> provider) {
  auto driver = std::make_unique<Driver>(options, client, std::move(provider));
  if (!options.expander.address.empty()) {
    auto channel = GrpcChannel::open(http, options.expander);
    if (!channel) return within("--grpc-expander-url and --grpc-expander-cert", channel.error());
    driver->expander_.emplace(*std::move(channel));
  }
  auto monitor = Monitor::start(options.monitor, options.core.limits, driver->core_,
                                std::bind_front(&EventLoop::post, &client.loop()));
  if (!monitor) return std::unexpected(monitor.error());
  driver->monitor_ = *std::move(monitor);
  driver->provider_->time_calls(std::bind_front(&Monitor::called, driver->monitor_.get()));
  if (const Result<> opened = driver->recorder_.opened(); !opened) {
    return within("--record", opened.error());
  }
  if (const Result<> opened = driver->open_ui(); !opened) {
    if (options.ui_address_is_given) return within("--ui-address", opened.error());
    spdlog::warn("Not serving explanations: {}. Set --ui-address", opened.error().message);
  }
  return driver;
}

Result<> Driver::open_ui() {
  const std::string& address = options_.ui_address;
  if (address.empty()) return {};
  if (address.ends_with(fmt::format(":{}", monitor_->port()))) {
    return invalid("{} is on the port of --address, whose clients must not see pods' names",
                   address);
  }
  auto ui = UiServer::start(address, {options_.ui_hosts, std::bind_front(&EventLoop::post, &loop_),
                                      std::bind_front(&Driver::explain, this)});
  if (!ui) return std::unexpected(ui.error());
  ui_ = *std::move(ui);
  spdlog::info("Serving explanations and the status page on port {}", ui_->port());
  return {};
}

Driver::Driver(const DaemonOptions& options, KubeClient& client, std::unique_ptr<Provider> provider)
    : options_(options),
      loop_(client.loop()),
      provider_(std::move(provider)),
      core_(options.core, provider_->traits()),
      recorder_(options.recording, options.core, provider_->traits()),
      rules_(client, options.ns, kRulesConfigMap,
             [this](const auto& data) { configure(config_.rules_seen(data)); }),
      priorities_(!uses_priorities(options.core)
                      ? nullptr
                      : std::make_unique<ConfigMapWatch>(client, options.ns, kPrioritiesConfigMap,
                                                         [this](const auto& data) {
                                                           configure(config_.priorities_seen(data));
                                                         })),
      store_(client, options.ns, options.status_name),
      herald_(client, options.core.dry_run, options.record_duplicated_events,
              options.write_status ? &store_.ref() : nullptr,
              priorities_ ? &priorities_->ref() : nullptr),
      executor_(client, options.wire, *provider_, options.core.dry_run,
                std::bind_front(&Driver::consult, this)),
      view_(client, options.wire, *provider_, std::bind_front(&Driver::observe, this)) {}

void Driver::observe(Input input) {
  const auto* group = std::get_if<Group>(&input);
  const auto* gone = std::get_if<GroupGone>(&input);
  if (group != nullptr) herald_.group_seen(*group);
  if (gone != nullptr) herald_.group_gone(gone->group);
  if (group != nullptr || gone != nullptr) unread_groups_.erase(group ? group->id : gone->group);
  if (group != nullptr && is_unread(*group)) unread_groups_.insert(group->id);
  if (const auto* listed = std::get_if<GroupsListed>(&input)) listing_ = listed->outcome;

  // On a later turn, since the provider may be the caller.
  if (!std::holds_alternative<Change>(input) && !track_timer_.is_set()) {
    track_timer_.set(0s, [this] { view_.track(core_.managed_groups()); });
  }
  recorder_.observed(input);
  if (core_.observe(std::move(input))) step_soon();
}

void Driver::configure(LiveConfig::Update update) {
  if (update.input) observe(*std::move(update.input));
  if (!update.notice) return;
  if (deciding_) {
    herald_.announce(*update.notice);
  } else {
    unsaid_.insert_or_assign(update.notice->about, *update.notice);
  }
}

Task<> Driver::take_charge() {
  if (monitor_) monitor_->lead();
  if (!options_.core.dry_run) provider_->lead();
  StatusStore::Stored stored;
  if (options_.write_status) stored = co_await store_.load();

  // The rules set bounds, so no decision is sound before they are known.
  co_await rules_.settled();
  if (priorities_) co_await priorities_->settled();
  configure(config_.restore_rules(stored.last_good_rules));
  if (stored.memory) observe(*std::move(stored.memory));

  // Events need the ConfigMap's UID, so one that is missing is created first.
  if (store_.ref().uid == Uid()) co_await ends_within(loop_, kTimeToSave, save_status(0s));
  deciding_ = true;
  for (const auto& [about, notice] : std::exchange(unsaid_, {})) herald_.announce(notice);
  step_soon();

  while (true) {
    co_await stepped_.wait();
    co_await save_status(options_.core.scan_interval);
    co_await loop_.sleep(kReportGap);
  }
}

// Everything that arrives in one turn of the loop shares a step.
void Driver::step_soon() {
  if (deciding_ && !std::exchange(step_is_due_, true)) step_timer_.set(0s, [this] { step(); });
}

void Driver::step() {
  step_is_due_ = false;
  const Instant now = loop_.now();
  recorder_.stepping(now);
  Decisions decisions = core_.step(now);
  recorder_.decided(decisions);
  if (monitor_) monitor_->stepped(decisions, loop_.now() - now, now);

  const Instant next_scan = after(now, std::max(options_.core.scan_interval, kReportGap));
  step_timer_.set(std::min(decisions.next_step, next_scan), [this] { step(); });
  for (Action& action : decisions.actions) actions_.spawn(perform(std::move(action)));
  for (const Notice& notice : decisions.notices) {
    herald_.announce(notice);
    if (ui_) ui_->history().note(notice, now);
  }
  for (const std::string& explanation : decisions.explanations) spdlog::info("{}", explanation);

  stepped_.notify();
  if (monitor_ && !gauge_timer_.is_set()) {
    gauge_timer_.set(kReportGap, [this] {
      const Status status = core_.status();
      monitor_->show(status);
      if (ui_) ui_->history().sample(status, loop_.now());
    });
  }
}

Task<> Driver::perform(Action action) {
  const ActionId id = action.id;
  Outcome outcome = co_await executor_.carry_out(std::move(action));
  if (!outcome) spdlog::debug("An action failed: {}", outcome.error().message);
  recorder_.finished(id, outcome);
  core_.finish(id, std::move(outcome));
  step_soon();
  action_ended_.notify();
}

Task<Result<>> Driver::consult(AskExpander question) {
  if (!expander_) co_return invalid("there is no --grpc-expander-url");
  Result<Advice> advice = co_await ask_expander(*expander_, std::move(question));
  if (!advice) co_return std::unexpected(advice.error());
  observe(*std::move(advice));
  co_return {};
}

Result<explain::Reply> Driver::explain(const explain::Question& question) {
  if (!deciding_) {
    if (!options_.leader_elect || reporting_.size() > 0) {
      return fail(ErrorKind::kUnavailable, "the daemon has not read the cluster yet");
    }
    return fail(ErrorKind::kUnavailable,
                "this replica is a standby; ask the one that `kubectl get lease -n {} {}` names",
                options_.ns, options_.lease.name);
  }
  if (step_is_due_) step();
  Result<explain::Reply> reply = core_.explain(question, loop_.now());
  if (reply) std::ranges::move(problems(), std::back_inserter(reply->warnings));
  return reply;
}

Task<Result<explain::Reply>> Driver::explain_once(explain::Question question) {
  const auto is_unread = [&](const GroupId& id) { return unread_groups_.contains(id); };
  co_await rules_.settled();
  while (!listing_ || (*listing_ && std::ranges::any_of(core_.managed_groups(), is_unread))) {
    co_await loop_.sleep(kGlance);
  }
  if (!*listing_) {
    co_return fail(ErrorKind::kUnavailable, "cannot list the groups: {}",
                   listing_->error().message);
  }
  lead();
  while (!core_.has_looked_at_everything()) {
    if (view_.is_blind()) co_return fail(ErrorKind::kForbidden, "{}", fmt::join(problems(), "\n"));
    co_await loop_.sleep(kGlance);
  }
  Result<explain::Reply> reply = explain(question);
  if (auto* overview = reply ? std::get_if<explain::Overview>(&reply->body) : nullptr) {
    overview->dry_run.reset();
  }
  co_return reply;
}

std::vector<std::string> Driver::problems() const {
  std::vector<std::string> problems = view_.problems();
  std::ranges::move(config_.problems(), std::back_inserter(problems));
  for (const auto* watch : {&rules_, static_cast<const ConfigMapWatch*>(priorities_.get())}) {
    if (watch != nullptr && !watch->problem().empty()) problems.push_back(watch->problem());
  }
  return problems;
}

Task<> Driver::save_status(Duration max_age) {
  if (!options_.write_status || options_.core.dry_run) co_return;
  co_await store_.save({core_.status(), problems(), core_.memory(), config_.last_good_rules()},
                       max_age);
}

// What a dry run has found is stored nowhere else.
void Driver::log_report() {
  const Result<explain::Reply> last = explain({});
  const std::string text = last ? reply_text(*last) : "";
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty()) spdlog::info("{}", line);
  }
}

Task<> Driver::wind_down() {
  if (options_.core.dry_run) log_report();
  reporting_.cancel();
  step_timer_.cancel();
  if (!std::exchange(deciding_, false)) co_return;
  co_await ends_within(loop_, kTimeToSettle, settle());
  actions_.cancel();
  co_await ends_within(loop_, kTimeToSave, save_status(0s));
}

Task<> Driver::settle() {
  while (actions_.size() > 0) co_await action_ended_.wait();
  co_await herald_.flush();
}

}  // namespace bellows
