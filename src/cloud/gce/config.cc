#include "cloud/gce/config.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "base/text.h"
#include "cloud/common/oauth.h"
#include "cloud/gce/names.h"
#include "net/file.h"

namespace bellows::gce {
namespace {

constexpr const char* kEndpointVariable = "CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE";

using Section = std::map<std::string, std::string>;

// As git reads a value: quotes keep spaces and comment signs, and a backslash escapes.
Result<std::string> parse_value(std::string_view text) {
  std::string value;
  std::size_t kept = 0;
  bool is_quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    if (!is_quoted && (c == ';' || c == '#')) break;
    if (c == '"') {
      is_quoted = !is_quoted;
      continue;
    }
    if (c == '\\' && i + 1 < text.size()) {
      c = text[++i];
      if (c == 'n') c = '\n';
      if (c == 't') c = '\t';
    }
    value += c;
    if (is_quoted || !absl::ascii_isspace(c)) kept = value.size();
  }
  if (is_quoted) return invalid("a quote is not closed");
  return value.substr(0, kept);
}

// The section [global] of a git-style INI file, with keys in lower case. Errors quote no value.
Result<Section> parse_global(const std::string& file) {
  const std::string text =
      absl::StrReplaceAll(file, {{"\\\r\n", ""}, {"\\\n", ""}, {"\r\n", "\n"}, {"\r", "\n"}});
  Section global;
  std::optional<std::string> section;
  int number = 0;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    line = trim(line);
    if (line.empty() || line.front() == ';' || line.front() == '#') continue;
    if (line.front() == '[' && line.contains(']')) {
      section = lower(trim(line.substr(1, line.find(']') - 1)));
      continue;
    }
    if (!section) return invalid("line {}: expected [global]", number);
    const std::size_t equals = line.find('=');
    const std::string key = lower(trim(line.substr(0, equals)));
    if (!is_resource_name(key)) return invalid("line {}: expected key = value", number);
    if (section != "global" || equals == std::string_view::npos) continue;
    auto value = parse_value(trim(line.substr(equals + 1)));
    if (!value) return within(fmt::format("line {}", number), value.error());
    global[key] = *std::move(value);
  }
  return global;
}

Result<> read_cloud_config(const std::string& text, Config& config) {
  auto parsed = parse_global(text);
  if (!parsed) return std::unexpected(parsed.error());
  Section& global = *parsed;
  config.project = global["project-id"];
  config.zone = global["local-zone"];
  config.token_body = global["token-body"];
  // The cloud controller, which shares the file, takes "nil" for none.
  if (global["token-url"] != "nil") config.token_url = global["token-url"];

  if (!config.project.empty() && !is_project(config.project)) {
    return invalid("project-id \"{}\" is no project's ID", config.project);
  }
  if (!config.zone.empty() && !is_resource_name(config.zone)) {
    return invalid("local-zone \"{}\" is no zone's name", config.zone);
  }
  if (!config.token_url.empty() && !is_confidential(config.token_url)) {
    return invalid("token-url must be an https URL");
  }
  return {};
}

}  // namespace

Result<Config> load_config(const Options& options) {
  const auto variable = [&](const char* name, std::string_view otherwise) {
    const auto found = options.environment.find(name);
    const std::string_view value = found == options.environment.end() ? "" : trim(found->second);
    return std::string(value.empty() ? otherwise : value);
  };
  Config config{
      .credentials_path = variable("GOOGLE_APPLICATION_CREDENTIALS", ""),
      .metadata_url = fmt::format("http://{}/computeMetadata/v1/",
                                  variable("GCE_METADATA_HOST", "169.254.169.254")),
      .compute_url = variable(kEndpointVariable, "https://compute.googleapis.com/compute/v1/"),
      .user_agent = options.user_agent};
  if (!config.compute_url.ends_with('/')) config.compute_url += '/';
  if (!is_confidential(config.compute_url)) {
    return invalid("{} must be an https URL, or http on loopback", kEndpointVariable);
  }
  if (variable("GCE_METADATA_HOST", "").contains('/') || !origin_of(config.metadata_url)) {
    return invalid("GCE_METADATA_HOST must be a host, with a port or without");
  }
  if (options.cloud_config.empty()) return config;

  const auto text = read_file(options.cloud_config);
  if (!text) return within("--cloud-config", text.error());
  if (auto read = read_cloud_config(*text, config); !read) {
    return within(options.cloud_config, read.error());
  }
  return config;
}

}  // namespace bellows::gce
