#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "model/identity.h"

namespace bellows::gce {

bool is_project(std::string_view text);
bool is_resource_name(std::string_view text);  // Of a zone, a group or an instance.

std::string_view last_segment(std::string_view url);

// The part of a resource's URL from "projects/" on. Empty if it has none.
std::string_view resource_path(std::string_view url);

struct Zone {
  std::string project;
  std::string name;

  std::string region() const { return name.substr(0, name.rfind('-')); }
  std::string path() const;  // "projects/P/zones/Z".

  auto operator<=>(const Zone&) const = default;
};

// A group or an instance.
struct ZonalName {
  Zone zone;
  std::string name;

  GroupId group_id() const;
  std::string manager_path() const;
  ProviderId provider_id() const;
};

Result<ZonalName> parse_group_url(std::string_view url);
std::optional<ZonalName> parse_instance_url(std::string_view url);
std::optional<ZonalName> parse_provider_id(std::string_view id);

}  // namespace bellows::gce
