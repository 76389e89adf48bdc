#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "kube/credentials.h"
#include "kube/envelope.h"
#include "kube/json.h"
#include "kube/resource.h"
#include "net/event_loop.h"
#include "net/http_client.h"
#include "net/retry.h"

namespace bellows {

struct KubeClientOptions {
  double qps = 0;  // 0 relies on bounded concurrency and the server's 429s.
  int burst = 10;
  std::string user_agent = "bellows";
};

// A request to the API server, in full.
struct ApiCall {
  // Each has its own bound and rate, so that none waits for another.
  enum class Lane { kScaling, kReports, kLease, kWatch };

  std::string verb;  // As RBAC names it: get, list, watch, create, update, patch or delete.
  ApiPath path;
  std::string query;  // Escaped.
  std::string body;
  std::string content_type = "application/json";
  Wire accept = Wire::kJson;
  Lane lane = Lane::kScaling;
  Retry retry = Retry::kIfSafe;
  Duration timeout = 30s;
  Duration silence_limit = kForever;
  std::function<bool(std::string_view bytes)> on_data;  // As in HttpRequest.
};

// The codes of a 401, and of a resourceVersion that is too old.
inline constexpr std::string_view kUnauthorized = "Unauthorized";
inline constexpr std::string_view kExpired = "Expired";

// What discovery says of one resource.
struct ServedResource {
  std::string plural;  // "machinesets", or "machinesets/scale" for a subresource.
  std::string kind;
  bool namespaced = false;
};

// One API server. Reads come from its store, unless they say otherwise.
//
// Errors: 404 is kNotFound, 409 kConflict, 429 kThrottled, 401 and 403 kForbidden, other 4xx
// kInvalid, and the rest kUnavailable. The code is the Status's reason, such as "AlreadyExists".
// The message of a 403 ends with the RBAC rule that would grant the request.
class KubeClient {
 public:
  // Fails only on what is wrong locally: the server is not called.
  static Result<std::unique_ptr<KubeClient>> connect(HttpClient& http, ClusterSource source,
                                                     KubeClientOptions options = {});
  ~KubeClient();

  Task<Result<Json>> get(ApiPath path);
  Task<Result<Json>> create(ApiPath collection, const Json& object);

  // PUT, on condition of the object's resourceVersion.
  Task<Result<Json>> update(ApiPath path, const Json& object);

  // A merge patch. A metadata.resourceVersion in it is a condition.
  Task<Result<Json>> patch(ApiPath path, const Json& merge_patch);
  Task<Result<Json>> remove(ApiPath path, const Json& delete_options = Json::object());

  // Reads, edits and PUTs, starting over after a conflict. Fields that the edit leaves alone are
  // kept, known or not. Writes nothing if the edit fails or changes nothing.
  using Edit = std::function<Result<>(Json& object)>;
  Task<Result<Json>> modify(ApiPath path, Edit edit, ApiCall::Lane lane = ApiCall::Lane::kScaling);

  // Hands over each object, a page at a time, and returns the list's resourceVersion.
  using Visitor = std::function<void(const RawObject&)>;
  Task<Result<std::string>> list(ApiSelection selection, Visitor visit,
                                 ApiCall::Lane lane = ApiCall::Lane::kScaling);
  Task<Result<std::vector<Json>>> list(ApiSelection selection);
  Task<Result<ListPage>> list_page(ApiSelection selection, std::string next, Visitor visit,
                                   ApiCall::Lane lane);

  // A protobuf list from the server's cache, no older than the version; "0" is any. It comes in one
  // piece, which costs the server far less than paging through its store.
  Task<Result<ListPage>> list_cached(ApiSelection selection, std::string version, Visitor visit);

  // The versions of an API group, the preferred one first. kNotFound if it is not served.
  Task<Result<std::vector<std::string>>> versions(std::string group);
  Task<Result<std::vector<ServedResource>>> resources(std::string group, std::string version);

  // What the rest are made of. A status other than 2xx is an error.
  Task<Result<HttpResponse>> send(ApiCall call);
  Task<Result<Json>> send_json(ApiCall call);

  EventLoop& loop() const;
  const std::string& server() const;

 private:
  struct Parts;
  explicit KubeClient(std::unique_ptr<Parts> parts);
  std::unique_ptr<Parts> parts_;
};

}  // namespace bellows
