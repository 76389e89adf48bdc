#include "playground/cluster/connection.h"

#include "playground/host/wait.h"

namespace bellows::playground {

Call deletion(std::string path) {
  return {
      "DELETE", std::move(path), {{"gracePeriodSeconds", 0}, {"propagationPolicy", "Background"}}};
}

Connection::Connection(const Path& kubeconfig)
    : credentials_(must(Credentials::load(loop, {.kubeconfig = kubeconfig}))) {}

Task<Result<Json>> Connection::send(Call call) {
  const std::string place = call.method + " " + call.path;
  HttpRequest request{.method = call.method, .url = call.path, .timeout = kPatience};
  if (!call.body.is_null()) {
    request.body = to_text(call.body);
    request.headers["Content-Type"] = call.content_type;
  }
  Result<HttpRequest> signed_request = co_await credentials_->sign(std::move(request));
  if (!signed_request) co_return within(place, signed_request.error());
  const Result<HttpResponse> response = co_await lane_.send(std::move(*signed_request));
  if (!response) co_return within(place, response.error());
  if (!response->ok()) {
    co_return fail(error_kind_of(response->status), "{}: {} {}", place, response->status,
                   response->body);
  }
  Result<Json> json = parse_json(response->body);
  co_return json ? std::move(*json) : Json(response->body);
}

}  // namespace bellows::playground
