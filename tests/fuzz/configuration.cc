// What users write: values, flags, ConfigMaps and files.

#include "cli/flags/configuration.h"

#include "base/quantity.h"
#include "base/week.h"
#include "cli/addon/addon.h"
#include "daemon/config/priorities.h"
#include "daemon/config/rules.h"
#include "daemon/report/memory_codec.h"
#include "daemon/ui/routes.h"
#include "kube/exec_plugin.h"
#include "kube/kubeconfig.h"
#include "net/audience.h"
#include "net/encoding.h"
#include "net/file.h"
#include "net/retry.h"
#include "tests/fuzz/targets.h"

namespace bellows::fuzz {
namespace {

bool quantity(const std::string& input) {
  const Result<Quantity> parsed = Quantity::parse(input);
  require(!parsed || Quantity::parse(fmt::format("{}m", parsed->milli())) == parsed, "round trip");
  require(!parsed || input.starts_with('-') || *parsed + *parsed >= *parsed, "sums saturate");
  return parsed.has_value();
}

bool duration(const std::string& input) {
  const Result<Duration> parsed = parse_duration(input);
  require(!parsed || parse_duration(format_duration(*parsed)) == parsed, "round trip");
  return parsed.has_value();
}

bool time(const std::string& input) {
  const Result<Instant> parsed = parse_time(input);
  if (parsed) format_time(*parsed);
  return retry_after({.headers = {{"retry-after", input}}}, Instant(1h)) || parsed;
}

bool link(const std::string& input) {
  if (!check_audience(input, {"https://api.example.invalid"})) return false;
  require(lower(input).starts_with("https:/"), "only over TLS");
  require(origin_of(input)->host == "api.example.invalid", "only to the endpoint");
  return true;
}

bool text_file(const std::string& input) { return read_file(file_with(input)).has_value(); }

bool flags(const std::string& input) {
  cli::Configuration configuration;
  const auto line = cli::parse_flags(cli::daemon_flags(configuration), lines_of(input));
  return line && cli::settle(configuration, *line);
}

bool settings(const std::string& input) {
  bool accepted = false;
  for (const Setting& setting : all_settings()) {
    GroupSettings values;
    if (!setting.read(input, values)) continue;
    setting.show(values);
    accepted = true;
  }
  return accepted;
}

bool schedule(const std::string& input) {
  const Result<Schedule> parsed = parse_schedule(input);
  require(!parsed || parse_schedule(format_schedule(*parsed)), "what is shown can be read");
  return parsed.has_value();
}

bool weekly_hours(const std::string& input) {
  const Result<WeeklyHours> hours = parse_weekly_hours(input);
  if (!hours) return false;
  const Result<WeeklyHours> shown = parse_weekly_hours(format_weekly_hours(*hours));
  require(shown.has_value(), "what is shown can be read");

  const TimeZone zone{"Europe/Berlin"};
  const Instant now = parse_time("2026-03-29T00:30:00Z").value();  // The clocks go forward soon.
  const Instant next = hours->next_change(now, zone);
  require(next > now && shown->next_change(now, zone) == next, "the next change is ahead");
  require(next == kNever || hours->contains(next - 1ns, zone) == hours->contains(now, zone),
          "nothing changes before it");
  return true;
}

bool rules(const std::string& input) {
  const auto parsed = parse_rules(input);
  if (parsed) resolve_settings({.id = GroupId("web"), .tags = {{"team", "a"}}}, {}, {}, *parsed);
  const auto edited = edit_rules(input, "web", {{"min", "1"}, {"max", "7"}});
  require(!edited || parse_rules(*edited), "an edit leaves valid rules");
  return parsed.has_value();
}

bool priorities(const std::string& input) { return parse_priorities(input).has_value(); }

bool memory(const std::string& input) {
  const Result<Memory> decoded = decode_memory(input);
  require(!decoded || decode_memory(encode_memory(*decoded)), "what was read can be stored");
  return decoded.has_value();
}

bool kubeconfig(const std::string& input) {
  // An input that names a file would read one of this machine's.
  if (input.contains('\\') || lower(input).contains("file")) return false;
  for (const std::string_view key : {"certificate-authority", "client-certificate", "client-key"}) {
    for (auto at = input.find(key); at != std::string::npos; at = input.find(key, at + 1)) {
      if (!std::string_view(input).substr(at + key.size()).starts_with("-data")) return false;
    }
  }
  return read_access({.kubeconfig = file_with(input)}).has_value();
}

bool exec_credential(const std::string& input) {
  return read_exec_credential(input, "v1").has_value();
}

bool base64(const std::string& input) {
  require(base64_decode(base64_encode(input)) == input, "round trip");
  require(base64_decode(base64url_encode(input)) == input, "round trip without padding");
  return base64_decode(input).has_value();
}

// The path, a newline, and the limit.
bool question(const std::string& input) {
  const std::size_t end = input.find('\n');
  const auto asked = question_in({input.substr(0, end), {{"limit", input.substr(end + 1)}}});
  require(!asked || std::ranges::count(url_of(*asked, false), '?') == 1, "a name stays a name");
  return asked.has_value();
}

bool addon(const std::string& input) {
  const Result<Json> definition = parse_json(input);
  if (!definition) return false;
  const cli::AzureAccount account{.subscription = "s", .tenant = "t", .resource_group = "g"};
  const auto read = cli::read_addon(*definition, {.account = account, .container = {"image:1"}});
  return read && !cli::addon_manifests(*read).empty();
}

constexpr const char* kFlags = R"(--cloud-provider=clusterapi
--nodes=1:5:web
--cores-total
0:100
--gpu-total=a100:0:8
--expander=priority,least-waste
--scan-interval=1m30s
--max-nodes-total=0x10
--drain-priority-config=10000:20,0:60
--scale-down-utilization-threshold=0.5
--feature-gates=Some=true
-v=4)";

constexpr const char* kRules = R"(version: 1
groups:
  # The front end.
  - name: web
    min: 1
    max: 5  # For now.
  - {pattern: "gpu-.*", scale-down-unneeded-time: 5m}
  - tags: &team {team: a}
    max: 9
)";

constexpr const char* kKubeconfig = R"(current-context: a
contexts: [{name: a, context: {cluster: c, user: u}}, {name: b, context: {cluster: c, user: p}}]
clusters:
- name: c
  cluster: {server: "https://127.0.0.1:6443/", tls-server-name: api, insecure-skip-tls-verify: true}
users:
- {name: u, user: {token: secret}}
- name: p
  user:
    exec: {apiVersion: client.authentication.k8s.io/v1, command: x, args: [y], env: [{name: A, value: b}]}
)";

constexpr const char* kCredential = R"({"apiVersion": "v1", "status": {"token": "t",
"clientCertificateData": "c", "clientKeyData": "k", "expirationTimestamp": "2026-01-02T15:04:05Z"}})";

constexpr const char* kDefinition = R"({"apiVersion": "vlabs", "properties": {
"orchestratorProfile": {"orchestratorType": "Kubernetes", "kubernetesConfig": {"addons": [
  {"name": "cluster-autoscaler", "enabled": true, "config": {"scan-interval": "1m"},
   "containers": [{"name": "cluster-autoscaler", "cpuRequests": "100m"}],
   "pools": [{"name": "pool1", "config": {"min-nodes": "1", "max-nodes": "5"}}]}]}},
"masterProfile": {"count": 1, "dnsPrefix": "demo"},
"agentPoolProfiles": [{"name": "pool1", "count": 2, "availabilityProfile": "VirtualMachineScaleSets"}],
"servicePrincipalProfile": {"clientId": "id", "secret": "secret"}}})";

}  // namespace

std::vector<Target> configuration_targets() {
  return {
      {"quantity", quantity, {"500m", "1.5Gi", "-2e3", "9223372036854775807Ei"}},
      {"duration", duration, {"1h30m", "1.5s", "-5µs", "2562047h"}},
      {"time", time, {"2026-01-02T15:04:05.5+01:00", "120", "Wed, 21 Oct 2026 07:28:00 GMT"}},
      {"link", link, {"https://API.example.invalid:443/a/b@c?next=@#d"}},
      {"text-file", text_file, {"\xEF\xBB\xBFx", std::string("\xFF\xFEx\0y\0", 6)}},
      {"flags", flags, {kFlags}},
      {"settings", settings, {"3", "0.5", "10m", "true", "Deallocate"}},
      {"schedule", schedule, {"mon-fri 08:00-18:00 min=3 headroom=10%; sat,sun max=2"}},
      {"weekly-hours", weekly_hours, {"mon-fri 08:00-18:00; sat,sun", "22-2:30 fri-mon 0-24"}},
      {"rules", rules, {kRules, "{version: 1, groups: [{name: web, max: 2}]}"}},
      {"priorities", priorities, {"10: &a ['.*']\n50:\n  - spot-(a|b)+\n-1: *a\n"}},
      {"memory", memory, {read_file(BELLOWS_SOURCE_DIR "/tests/report/memory-v1.json").value()}},
      {"kubeconfig", kubeconfig, {kKubeconfig}},
      {"exec-credential", exec_credential, {kCredential}},
      {"base64", base64, {"YWJj\nZA==", "-_8"}},
      {"question", question, {"/api/v1/pods/a/b\n10", "/api/v1/overview\n1"}},
      {"addon", addon, {kDefinition}},
  };
}

}  // namespace bellows::fuzz
