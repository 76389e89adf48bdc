#include "playground/plugin/plugin.h"

#include "net/grpc.h"
#include "playground/host/certificates.h"

namespace bellows::playground {

Plugin::Plugin() {
  const KeyPair authority = make_authority();
  const KeyPair own = issue_certificate(authority, "plug-in");
  files.write("ca.crt", authority.certificate);
  files.write("tls.crt", own.certificate);
  files.write("tls.key", own.key);
  Arguments arguments = {Path(BELLOWS_SOURCE_DIR) / "playground/plugin/plugin.py",
                         "--keys=" + files.path().string(), "--plain=" + plain.address(),
                         "--tls=" + tls.address(), "--mutual=" + mutual.address()};
  if (const char* protos = std::getenv("BELLOWS_PLUGIN_PROTOS")) {
    arguments.push_back(fmt::format("--protos={}", protos));
  }
  process.emplace(Command{"/usr/bin/python3", arguments});
  if (!wait_until([&] { return process->logged("Serving") || !process->running(); }) ||
      !process->running()) {
    give_up("the plug-in did not start; run `scripts/setup grpc`\n{}", process->tail(20));
  }
}

Json Plugin::control(const Json& change) const {
  EventLoop loop;
  HttpClient http(loop);
  GrpcChannel channel =
      must(GrpcChannel::open(http, {.address = plain.address(), .timeout = kPatience}));
  return must(parse_json(
      must(loop.run(channel.call("control/Set", to_text(change), GrpcChannel::Access::kWrite)))));
}

void Plugin::set(const std::string& group, const Json& fields) const {
  control({{"groups", {{group, fields}}}});
}

Json Plugin::groups() const { return control(Json::object()).at("groups"); }

int Plugin::size(const std::string& group) const { return groups().at(group).at("size"); }

void Plugin::set_fault(const std::string& call, const Json& fault) const {
  control({{"faults", {{call, fault}}}});
}

void Plugin::set_choice(const std::vector<std::string>& groups) const {
  control({{"choice", groups}});
}

Json Plugin::requests(const std::string& method) const {
  return control({{"requests", method}}).at("requests");
}

Path Plugin::plain_config(std::string_view timeout) const {
  return files.write("plain.yaml",
                     fmt::format("address: {}\ngrpc_timeout: {}\n", plain.address(), timeout));
}

Path Plugin::mutual_config(const std::string& address) const {
  return files.write(
      "mutual.yaml",
      fmt::format("address: {0}\ncacert: {1}/ca.crt\ncert: {1}/tls.crt\n"
                  "key: {1}/tls.key\ngrpc_timeout: 60s\n",
                  address.empty() ? mutual.address() : address, files.path().string()));
}

}  // namespace bellows::playground
