#pragma once

#include <string>
#include <vector>

#include "cli/flags/flag.h"
#include "cli/providers.h"
#include "daemon/daemon.h"
#include "daemon/report/logging.h"

namespace bellows::cli {

// All that the daemon's flags say.
struct Configuration {
  DaemonOptions daemon;
  ProviderOptions provider;
  LogOptions log;
  int max_empty_bulk_delete = 10;
  bool print_version = false;
};

// The one table of the daemon's flags. The first section says how to reach the cluster and its
// groups. The configuration must outlive the table.
FlagTable daemon_flags(Configuration& into);

// Its last two sections.
Section refused_flags();
Section needless_flags();

// Checks and settles what depends on more than one flag.
Result<> settle(Configuration& configuration, const CommandLine& line);

}  // namespace bellows::cli
