#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/result.h"
#include "cloud/provider.h"
#include "control/options.h"
#include "daemon/report/monitor.h"
#include "kube/client.h"
#include "kube/lease.h"
#include "net/grpc.h"
#include "record/recorder.h"

namespace bellows {

struct DaemonOptions {
  Options core;
  MonitorOptions monitor;
  std::string ui_address = "127.0.0.1:8086";  // Empty for none.
  bool ui_address_is_given = false;           // If so, being unable to listen there is an error.
  std::vector<std::string> ui_hosts;          // Names that it answers to, beside localhost.
  record::RecordOptions recording;
  GrpcTarget expander;  // Without an address unless the chain has the grpc expander.

  ClusterSource cluster;  // The one that is scaled.
  KubeClientOptions client;
  Wire wire = Wire::kProtobuf;

  std::string ns = "kube-system";  // Of the ConfigMaps and the Lease.
  bool write_status = true;
  std::string status_name = "cluster-autoscaler-status";
  bool record_duplicated_events = false;

  bool leader_elect = true;
  LeaseOptions lease;
};

// Its arguments outlive the provider. It is called again after leadership is lost, since the
// daemon then starts afresh as a standby.
using ProviderFactory = std::function<Result<std::unique_ptr<Provider>>(
    EventLoop& loop, HttpClient& http, KubeClient& cluster)>;

// Runs until SIGTERM, SIGINT or SIGQUIT. Fails only on what is wrong locally, such as a bad
// kubeconfig or an address in use: no answer from a server is ever fatal.
Result<> run_daemon(const DaemonOptions& options, const ProviderFactory& make_provider);

}  // namespace bellows
