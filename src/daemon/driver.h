#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>

#include "control/autoscaler.h"
#include "daemon/cluster_view.h"
#include "daemon/config_map_watch.h"
#include "daemon/daemon.h"
#include "daemon/executor.h"
#include "daemon/herald.h"
#include "daemon/status_store.h"
#include "daemon/ui/ui_server.h"

namespace bellows {

// Drives one core: feeds it what the cluster and the cloud report and, once it leads, steps it and
// carries out what it decides. Destroying it stops every write at once.
class Driver {
 public:
  // It starts as a standby, which observes and writes nothing.
  static Result<std::unique_ptr<Driver>> start(const DaemonOptions& options, HttpClient& http,
                                               KubeClient& client,
                                               std::unique_ptr<Provider> provider);
  Driver(const DaemonOptions& options, KubeClient& client, std::unique_ptr<Provider> provider);

  void lead() { reporting_.spawn(take_charge()); }

  // Decides no more, gives what is under way a moment to end, and stores the memory.
  Task<> wind_down();

  // For a dry run that was not started, and so listens nowhere. It answers as soon as it can.
  Task<Result<explain::Reply>> explain_once(explain::Question question);

 private:
  Result<> open_ui();
  Result<explain::Reply> explain(const explain::Question& question);
  std::vector<std::string> problems() const;
  void log_report();

  void observe(Input input);
  void configure(LiveConfig::Update update);

  Task<> take_charge();
  void step_soon();
  void step();
  Task<> perform(Action action);
  Task<Result<>> consult(AskExpander question);

  Task<> save_status(Duration max_age);
  Task<> settle();

  const DaemonOptions& options_;
  EventLoop& loop_;
  std::unique_ptr<Provider> provider_;
  Autoscaler core_;
  record::Recorder recorder_;
  std::unique_ptr<Monitor> monitor_;
  std::optional<Result<>> listing_;
  std::set<GroupId> unread_groups_;
  bool deciding_ = false;
  bool step_is_due_ = false;
  Timer step_timer_{loop_};
  Timer track_timer_{loop_};
  Timer gauge_timer_{loop_};
  Signal stepped_{loop_};
  Signal action_ended_{loop_};

  LiveConfig config_;
  std::map<Notice::About, Notice> unsaid_;  // What a standby found wrong in the ConfigMaps.
  ConfigMapWatch rules_;
  std::unique_ptr<ConfigMapWatch> priorities_;
  StatusStore store_;
  Herald herald_;
  std::optional<GrpcChannel> expander_;
  Executor executor_;
  ClusterView view_;

  Scope actions_;
  Scope reporting_;
  std::unique_ptr<UiServer> ui_;
};

}  // namespace bellows
