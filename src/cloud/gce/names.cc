#include "cloud/gce/names.h"

#include <absl/strings/ascii.h>

#include "base/text.h"

namespace bellows::gce {
namespace {

bool is_made_of(std::string_view text, std::string_view punctuation) {
  const auto is_allowed = [&](char c) {
    return absl::ascii_islower(c) || absl::ascii_isdigit(c) || punctuation.contains(c);
  };
  return !text.empty() && absl::ascii_isalnum(text.front()) &&
         std::ranges::all_of(text, is_allowed);
}

std::optional<ZonalName> checked(std::string_view project, std::string_view zone,
                                 std::string_view name) {
  if (!is_project(project) || !is_resource_name(zone) || !is_resource_name(name)) return {};
  return ZonalName{{std::string(project), std::string(zone)}, std::string(name)};
}

std::optional<ZonalName> parse_url(std::string_view url, std::string_view collection) {
  const auto parts = split(resource_path(url), '/');
  if (parts.size() != 6 || parts[2] != "zones" || parts[4] != collection) return {};
  return checked(parts[1], parts[3], parts[5]);
}

}  // namespace

// A project may lie in a domain: example.com:name.
bool is_project(std::string_view text) { return is_made_of(text, "-.:"); }
bool is_resource_name(std::string_view text) { return text.size() <= 63 && is_made_of(text, "-"); }

std::string_view last_segment(std::string_view url) { return url.substr(url.rfind('/') + 1); }

std::string_view resource_path(std::string_view url) {
  if (url.starts_with("projects/")) return url;
  const std::size_t start = url.find("/projects/");
  return start == std::string_view::npos ? "" : url.substr(start + 1);
}

std::string Zone::path() const { return fmt::format("projects/{}/zones/{}", project, name); }

GroupId ZonalName::group_id() const {
  return GroupId(
      fmt::format("https://www.googleapis.com/compute/v1/{}/instanceGroups/{}", zone.path(), name));
}

std::string ZonalName::manager_path() const {
  return fmt::format("{}/instanceGroupManagers/{}", zone.path(), name);
}

ProviderId ZonalName::provider_id() const {
  return ProviderId(fmt::format("gce://{}/{}/{}", zone.project, zone.name, name));
}

Result<ZonalName> parse_group_url(std::string_view url) {
  if (auto name = parse_url(url, "instanceGroups")) return *std::move(name);
  if (auto name = parse_url(url, "instanceGroupManagers")) return *std::move(name);
  if (url.contains("/regions/")) return invalid("regional groups are not supported");
  return invalid(
      "expected https://www.googleapis.com/compute/v1/projects/<project>/zones/<zone>/"
      "instanceGroups/<name>, in lower case");
}

std::optional<ZonalName> parse_instance_url(std::string_view url) {
  return parse_url(url, "instances");
}

std::optional<ZonalName> parse_provider_id(std::string_view id) {
  constexpr std::string_view kScheme = "gce://";
  if (!id.starts_with(kScheme)) return {};
  const auto parts = split(id.substr(kScheme.size()), '/');
  return parts.size() == 3 ? checked(parts[0], parts[1], parts[2]) : std::nullopt;
}

}  // namespace bellows::gce
