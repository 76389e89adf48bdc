#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "playground/emulation/guests.h"
#include "playground/emulation/wire.h"

namespace bellows::gcp {

using emulation::Fields;
using emulation::Reply;
using emulation::Request;
using Json = nlohmann::json;

inline constexpr const char* kProject = "playground-project";
inline constexpr const char* kRegion = "us-central1";
inline constexpr const char* kHomeZone = "us-central1-a";  // The metadata server's; also -b and -c.

struct Timing {
  Duration schedule = 10ms;  // From a write to its effect.
  Duration conclude{};       // From its effect to the end of its operation.
  Duration create = 50ms;    // Also how long a failed attempt takes to show.
  Duration remove = 50ms;
};

struct Options {
  Timing timing;
  int page_size = 500;
  emulation::Guests* guests = nullptr;
};

// A zonal managed instance group with its instance template. Names are unique across zones.
struct GroupSpec {
  std::string name;
  std::string zone = kHomeZone;
  int size = 0;
  std::string machine_type = "n2-standard-4";

  // Its kubelets register with these, and kube-env says so.
  Fields node_labels;
  std::vector<std::string> node_taints;
  std::string variables;  // The rest of AUTOSCALER_ENV_VARS.
  std::string kube_env;   // More lines of it.

  // Merge patches, for the group and for the properties of its template.
  Json manager = Json::object();
  Json properties = Json::object();
};

struct Failure {
  std::string code;
  std::string message;
};

Failure stock_out();
Failure quota_exceeded();

struct Vm {
  std::string name;
  std::string action = "CREATING";
  std::string status;  // Empty while there is no machine.
  std::optional<Failure> last_error;
};

struct Trouble {
  std::optional<Failure> of_instances;   // Each attempt to create one fails, and is made again.
  std::optional<Failure> of_operations;  // Each write is accepted, and its operation fails.
  bool names_no_instances = false;       // A resize raises the size and nothing else.
};

// One line of the emulator's log.
struct Call {
  std::string method;    // As the discovery document names it, less "compute.". Or "token".
  std::string resource;  // The last name in its path.
  Request request;
  Reply reply;
};

// A refusal that takes the place of the usual reply.
struct Fault {
  std::string method;
  std::string resource;  // Empty for any.
  int status = 503;
  std::string reason = "backendError";
  std::optional<int> times;   // Unset for as long as it is not cleared.
  bool takes_effect = false;  // The call is carried out, and only its reply is lost.
};

std::string group_url(const GroupSpec& group);  // As --nodes wants it.
std::string provider_id(const GroupSpec& group, const Vm& vm);

}  // namespace bellows::gcp
