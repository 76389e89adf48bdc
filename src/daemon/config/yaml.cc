#include "daemon/config/yaml.h"

#include <re2/re2.h>

namespace bellows {

Result<YAML::Node> parse_config_yaml(const std::string& text) try {
  if (text.size() > kMaxConfigBytes) {
    return invalid("it is longer than the limit of {} KiB", kMaxConfigBytes / 1024);
  }
  // LoadAll would tell, but it never ends on some broken texts, such as a lone comma.
  static const RE2 kSecondDocument(R"((?ms)^[ \t]*[\w"'\[{].*?^---.*?^[ \t]*[^#\s])");
  if (RE2::PartialMatch(text, kSecondDocument)) {
    return invalid("it has more than one YAML document; remove the --- between them");
  }
  return YAML::Load(text);
} catch (const YAML::Exception& error) {
  const char* hint = text.contains("\u00a0") ? "; the text has a no-break space"
                     : !text.contains('\n') && text.contains('\r') ? "; its lines end in CR alone"
                                                                   : "";
  return invalid("line {}: this is not valid YAML ({}){}", error.mark.line + 1, error.msg, hint);
}

std::string yaml_scalar(const std::string& text) {
  static const RE2 kPlain(R"([A-Za-z][\w./-]*( [\w./()-]+)*|[\d-]{10} [\d:.]+ \+0000 UTC)");
  static const RE2 kKeyword("(?i)y|n|yes|no|on|off|true|false|null");
  if (RE2::FullMatch(text, kPlain) && !RE2::FullMatch(text, kKeyword)) return text;
  YAML::Emitter out;
  out.SetOutputCharset(YAML::EscapeNonAscii);
  out << YAML::DoubleQuoted << text;
  return out.c_str();
}

}  // namespace bellows
