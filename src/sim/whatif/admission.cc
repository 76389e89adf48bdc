#include "sim/whatif/admission.h"

#include "kube/decode/decode.h"
#include "sim/names.h"

namespace bellows::sim::whatif {
namespace {

void find_keys(const Located& in, std::string_view name, std::vector<Located>& found) {
  for (const Located& item : in.items()) find_keys(item, name, found);
  for (const auto& [key, value] : in.entries()) {
    if (key == name) found.push_back(value);
    find_keys(value, name, found);
  }
}

// A fault names only its field, of which an object may have many.
Located place_of(const Located& object, std::string_view field, std::string_view why) {
  std::vector<Located> fields;
  find_keys(object, field, fields);
  const auto is_quoted = [&](const Located& value) {
    return value.json().is_string() && why.contains(fmt::format("{:?}", text_at(value.json(), {})));
  };
  for (const Located& candidate : fields) {
    if (is_quoted(candidate)) return candidate;
    for (const auto& [key, value] : candidate.entries()) {
      if (is_quoted(value)) return value;
    }
  }
  for (const Located& candidate : fields) {
    for (const auto& [key, value] : candidate.entries()) {
      if (why.contains("type") && !value.json().is_string()) return value;
    }
  }
  return fields.size() == 1 ? fields.front() : object;
}

std::unexpected<Error> report(const Manifest& manifest, const Error& fault) {
  // "Pod default/web: requests: why".
  const std::string_view rest =
      std::string_view(fault.message).substr(fault.message.find(": ") + 2);
  const std::string_view field = rest.substr(0, rest.find(": "));
  const std::string_view why = rest.substr(std::min(field.size() + 2, rest.size()));
  return place_of(manifest.source, field, why)
      .mistake("{} {}: {}: {}", manifest.kind, manifest.name, field,
               why == "wrong JSON type" ? "the value is of the wrong type; text such as 1 or true "
                                          "needs quotes, and a number must have none"
                                        : why);
}

void add_missing(Json& resources, std::string_view field, const Json& defaults) {
  if (!defaults.is_object()) return;
  for (const auto& [name, amount] : defaults.items()) {
    if (value_at(resources, {field, name}).is_null()) place_at(resources, {field, name}) = amount;
  }
}

}  // namespace

std::string namespace_of(const Manifest& manifest) {
  return manifest.ns.empty() ? "default" : manifest.ns;
}

bool Admission::learn(const Manifest& manifest) {
  const Json& object = manifest.source.json();
  if (manifest.kind == "PriorityClass") {
    priorities_[manifest.name] = integer_at(object, {"value"}).value_or(0);
    if (bool_at(object, {"globalDefault"}) == true) priorities_[""] = priorities_[manifest.name];
    return true;
  }
  if (manifest.kind != "LimitRange") return false;
  for (const Json& limit : items_at(object, {"spec", "limits"})) {
    if (text_at(limit, {"type"}) == "Container") {
      container_limits_.emplace(namespace_of(manifest), limit);
    }
  }
  return true;
}

void Admission::fill_in(Json& pod_spec, const std::string& ns) {
  const std::string name(text_at(pod_spec, {"priorityClassName"}));
  if (value_at(pod_spec, {"priority"}).is_null()) {
    if (const auto found = priorities_.find(name); found != priorities_.end()) {
      pod_spec["priority"] = found->second;
    } else if (!name.empty() && !name.starts_with("system-")) {
      missing_classes_.insert(name);
    }
  }
  for (const char* list : {"containers", "initContainers"}) {
    if (items_at(pod_spec, {list}).empty()) continue;
    for (Json& container : pod_spec[list]) {
      Json& resources = place_at(container, {"resources"});
      for (auto [limit, end] = container_limits_.equal_range(ns); limit != end; ++limit) {
        add_missing(resources, "requests", Json(value_at(resources, {"limits"})));
        for (const std::string_view field : {"defaultRequest", "default", "max", "min"}) {
          add_missing(resources, "requests", value_at(limit->second, {field}));
        }
      }
    }
  }
}

Result<Change> Admission::admit(Kind kind, const Manifest& manifest, Json object) {
  const std::string ns = kind_info(kind).is_namespaced ? namespace_of(manifest) : "";
  place_at(object, {"metadata", "name"}) = manifest.name;
  place_at(object, {"metadata", "namespace"}) = ns;
  if (!Uid::parse(text_at(object, {"metadata", "uid"}))) {
    place_at(object, {"metadata", "uid"}) =
        uid_of(fmt::format("{}/{}/{}", manifest.kind, ns, manifest.name)).text();
  }
  if (value_at(object, {"spec", "template", "spec"}).is_object()) {
    fill_in(object["spec"]["template"]["spec"], ns);
  }
  Decoded decoded = decode(kind, Wire::kJson, to_text(object));
  if (decoded.fault) return report(manifest, *decoded.fault);
  return *std::move(decoded.change);
}

}  // namespace bellows::sim::whatif
