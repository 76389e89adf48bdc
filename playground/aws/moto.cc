#include "playground/aws/moto.h"

#include "net/encoding.h"
#include "net/http_client.h"

namespace bellows::playground {
namespace {

Command command_for(const Port& port) {
  Environment environment = confined_to("http://" + port.address());
  environment["MOTO_EC2_LOAD_DEFAULT_AMIS"] = "false";
  return {find_tool("bellows-moto"),
          {"--host=127.0.0.1", fmt::format("--port={}", port.number())},
          environment};
}

}  // namespace

Environment confined_to(const std::string& url) {
  return {{"AWS_REGION", kAwsRegion},
          {"AWS_ENDPOINT_URL", url},
          {"AWS_EC2_METADATA_DISABLED", "true"},
          {"AWS_EC2_METADATA_SERVICE_ENDPOINT", url},
          {"AWS_CONFIG_FILE", "/dev/null"},
          {"AWS_SHARED_CREDENTIALS_FILE", "/dev/null"}};
}

bool Moto::is_installed() {
  try {
    return !find_tool("bellows-moto").empty();
  } catch (const std::runtime_error&) {
    return false;
  }
}

Path Moto::python() { return canonical(find_tool("bellows-moto")).parent_path() / "python3"; }

Moto& Moto::shared() {
  static Moto moto;
  return moto;
}

Moto::Moto() : Process(command_for(*this)) {
  if (!wait_until([&] { return logged("Running on") || !running(); }) || !running()) {
    give_up("moto did not start:\n{}", tail(20));
  }
}

emulation::Reply Moto::send(const emulation::Request& request) const {
  EventLoop loop;
  HttpClient http(loop);
  HttpRequest sent{request.method, url() + request.target, request.headers, request.body};
  sent.headers.erase("content-length");
  sent.timeout = kPatience;
  HttpResponse reply = must(loop.run(http.send(std::move(sent))));
  for (const char* name : {"content-length", "connection"}) reply.headers.erase(name);
  return {reply.status, reply.headers, reply.body};
}

std::string Moto::call(const std::string& service, const std::string& action,
                       emulation::Fields form) const {
  form["Action"] = action;
  return post(service, "/", encode_query({form.begin(), form.end()}),
              "application/x-www-form-urlencoded");
}

std::string Moto::post(const std::string& service, const std::string& path, const std::string& body,
                       const std::string& type) const {
  // moto tells the service and the region from the signature's scope, and by default checks no
  // more.
  const std::string scope = fmt::format(
      "AWS4-HMAC-SHA256 Credential=admin/20260101/{}/{}/aws4_request, SignedHeaders=host, "
      "Signature=0",
      kAwsRegion, service);
  const emulation::Reply reply =
      send({"POST", path, {{"authorization", scope}, {"content-type", type}}, body});
  if (reply.status >= 300) give_up("moto refused {}: {}\n{}", body, reply.body, tail(12));
  return reply.body;
}

}  // namespace bellows::playground
