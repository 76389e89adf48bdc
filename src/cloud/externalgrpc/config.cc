#include "cloud/externalgrpc/config.h"

#include <spdlog/spdlog.h>

#include "base/text.h"
#include "kube/json.h"
#include "net/file.h"

namespace bellows::externalgrpc {
namespace {

Result<GrpcTarget> parse_config(std::string_view text) {
  const Result<Json> document = parse_yaml(text);
  if (!document) return std::unexpected(document.error());
  if (!document->is_object()) return invalid("it is not a YAML map with an address");

  GrpcTarget target;
  std::string timeout;
  const std::map<std::string, std::string*> fields = {{"address", &target.address},
                                                      {"cacert", &target.authority_file},
                                                      {"cert", &target.cert_file},
                                                      {"key", &target.key_file},
                                                      {"grpc_timeout", &timeout}};
  for (const auto& [key, value] : document->items()) {
    const auto field = fields.find(lower(key));
    if (field == fields.end()) {
      spdlog::warn("--cloud-config has the unknown key {:?}, which is ignored", key);
    } else if (value.is_structured()) {
      return invalid("{} is not a string", key);
    } else {
      *field->second = trim(text_at(value, {}));
    }
  }

  if (target.address.empty()) return invalid("address is missing");
  // Upstream splits any address as if it were HOST:PORT.
  target.socket_name = target.address.substr(0, target.address.find(':'));
  if (!timeout.empty()) {
    target.timeout = parse_duration(timeout).value_or(0s);
    if (target.timeout <= 0s) {
      return invalid("grpc_timeout {:?} is not a positive duration, such as 5s", timeout);
    }
  }
  if (target.cert_file.empty()) {
    spdlog::warn("--cloud-config has no cert, so the plug-in is called without TLS");
    target.authority_file = target.key_file = "";
  } else if (target.key_file.empty() || target.authority_file.empty()) {
    return invalid("cert needs both key and cacert");
  }
  return target;
}

}  // namespace

Result<GrpcTarget> load_config(const std::string& path) {
  if (path.empty()) return invalid("externalgrpc needs --cloud-config, with the plug-in's address");
  const Result<std::string> text = read_file(path);
  if (!text) return within("--cloud-config", text.error());
  Result<GrpcTarget> target = parse_config(*text);
  return target ? target : within(path, target.error());
}

}  // namespace bellows::externalgrpc
