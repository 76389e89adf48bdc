#include "sim/whatif/document.h"

#include <algorithm>

#include <absl/strings/str_replace.h>
#include <yaml-cpp/yaml.h>

#include "base/text.h"
#include "kube/yaml.h"

namespace bellows::sim::whatif {

struct Located::Document {
  std::string file;
  int first_line = 1;
  std::string text;
  Json json;
};

namespace {

constexpr std::size_t kLongList = std::size_t{1} << 20;

struct Part {
  int first_line = 1;
  std::string text;
};

// A stream of JSON objects, as jq writes, is taken apart too. So is a long list as kubectl writes
// it, whose items then each have the limits of a document.
std::vector<Part> split_documents(std::string_view text) {
  std::vector<Part> parts(1);
  int number = 0;
  bool has_closed = false;
  std::size_t open = 0;  // The part that the document's own lines go to.
  bool in_items = false;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    const bool is_mark =
        (line.starts_with("---") || line.starts_with("...")) && trim(line.substr(3, 1)).empty();
    if (is_mark || (has_closed && line.starts_with('{'))) {
      open = parts.size();
      parts.push_back({number});
    }
    if (in_items && line.starts_with("- ")) {
      parts.push_back({number});
    } else if (!line.empty() && !line.starts_with(' ') && !line.starts_with('#')) {
      in_items = false;
      has_closed = line.starts_with('}') || (line.starts_with('{') && trim(line).ends_with('}'));
    }
    parts[in_items ? parts.size() - 1 : open]
        .text.append(is_mark ? line.substr(3) : line)
        .push_back('\n');
    in_items |= text.size() > kLongList && line == "items:";
  }
  return parts;
}

// JSON is YAML too, but is read many times faster as JSON.
Result<Json> parse_part(const Part& part, Located::Scalars scalars) {
  const bool is_typed = scalars == Located::Scalars::kTyped;
  if (is_typed && trim(part.text).starts_with('{')) {
    Result<Json> json = parse_json(part.text);
    if (json || part.text.size() > kLongList) return json;
  }
  return parse_yaml(part.text, {part.first_line, is_typed, true});
}

}  // namespace

Result<std::vector<Located>> Located::parse(const std::string& file, const std::string& text,
                                            Scalars scalars) {
  if (const std::size_t zero = text.find('\0'); zero != std::string::npos) {
    return invalid("{}:{}: this is not text in UTF-8", file,
                   std::ranges::count(text.substr(0, zero), '\n') + 1);
  }
  std::vector<Located> roots;
  for (Part& part : split_documents(absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}}))) {
    Result<Json> json = parse_part(part, scalars);
    if (!json) {
      const std::string& why = json.error().message;
      const char* hint = part.text.contains("\u00a0") ? "; the text has a no-break space" : "";
      if (!why.starts_with("line ")) return invalid("{}:{}: {}", file, part.first_line, why);
      const std::size_t colon = why.find(':');
      return invalid("{}:{}: this is not valid YAML{}{}", file, why.substr(5, colon - 5),
                     why.substr(colon), hint);
    }
    auto document = std::make_shared<const Document>(file, part.first_line, std::move(part.text),
                                                     *std::move(json));
    if (document->json.is_null()) continue;
    Located& root = roots.emplace_back();
    root.value_ = &document->json;
    root.document_ = std::move(document);
  }
  return roots;
}

Located Located::inner(const Json& value, std::string step) const {
  Located located = *this;
  located.value_ = &value;
  located.path_.push_back(std::move(step));
  return located;
}

Located Located::operator[](const std::string& key) const {
  return inner(value_at(json(), {key}), key);
}

std::vector<Located> Located::items() const {
  std::vector<Located> all;
  for (const Json& item : items_at(json(), {}))
    all.push_back(inner(item, std::to_string(all.size())));
  return all;
}

std::vector<std::pair<std::string, Located>> Located::entries() const {
  std::vector<std::pair<std::string, Located>> all;
  if (!json().is_object()) return all;
  for (const auto& [key, value] : json().items()) all.emplace_back(key, inner(value, key));
  return all;
}

std::string Located::place() const {
  if (document_->text.size() > 4 * kLongList)
    return document_->file;  // Reading would take minutes.
  int line = 0;
  try {
    YAML::Node node = YAML::Load(document_->text);
    line = node.Mark().line;
    for (const std::string& step : path_) {
      const auto found = node.IsSequence()
                             ? std::next(node.begin(), parse_integer(step).value_or(0))
                             : std::find_if(node.begin(), node.end(), [&](const auto& entry) {
                                 return entry.first.Scalar() == step;
                               });
      if (found == node.end()) break;
      line = (node.IsSequence() ? *found : found->first).Mark().line;
      node.reset(node.IsSequence() ? *found : found->second);
    }
  } catch (const YAML::Exception&) {
    line = 0;  // JSON that the YAML reader does not take.
  }
  return fmt::format("{}:{}", document_->file, document_->first_line + line);
}

}  // namespace bellows::sim::whatif
