#include "cli/flags/reference.h"

#include "base/text.h"

namespace bellows::cli {
namespace {

constexpr std::size_t kColumns = 100;

std::string wrapped(std::string_view text, std::string_view indent) {
  std::string out(indent);
  std::size_t line_start = 0;
  for (const std::string_view word : split(trim(text), ' ')) {
    if (out.size() - line_start + word.size() >= kColumns) {
      line_start = out.size() + 1;
      out += fmt::format("\n{}", indent);
    }
    out += fmt::format("{}{}", out.size() - line_start == indent.size() ? "" : " ", word);
  }
  std::erase(out, '`');
  return out + '\n';
}

std::string code(std::string_view text) { return text.empty() ? "" : fmt::format("`{}`", text); }

// Flags in a row that share their reason share a line.
std::string needless_rows(const Section& section) {
  std::string out = "| Flags | Why |\n|---|---|\n";
  std::vector<std::string> names;
  for (auto flag = section.flags.begin(); flag != section.flags.end(); ++flag) {
    names.push_back(fmt::format("`--{}`", flag->name));
    if (flag + 1 != section.flags.end() && flag[1].help == flag->help) continue;
    out += fmt::format("| {} | {} |\n", fmt::join(names, ", "), flag->help);
    names.clear();
  }
  return out;
}

}  // namespace

std::string help_text(const FlagTable& table) {
  std::string out;
  for (const Section& section : table) {
    out += fmt::format("\n{}:\n", section.title);
    std::string needless_names;
    for (const auto& [name, value, help, letter] : section.flags) {
      if (value.fate == Fate::kNeedless) {
        needless_names += fmt::format("--{} ", name);
        continue;
      }
      out += fmt::format("  {}--{}{}{}\n{}", letter != 0 ? fmt::format("-{}, ", letter) : "", name,
                         value.is_switch() ? "" : fmt::format(" {}", value.type),
                         value.initial.empty() ? "" : fmt::format(" (default {})", value.initial),
                         wrapped(help, "      "));
    }
    if (!needless_names.empty()) out += wrapped(needless_names, "  ");
  }
  return out;
}

std::string flags_markdown(const FlagTable& table) {
  std::string out;
  for (const Section& section : table) {
    out += fmt::format("\n## {}\n\n", section.title);
    if (section.flags.front().value.fate == Fate::kNeedless) {
      out += needless_rows(section);
      continue;
    }
    out += "| Flag | Type | Default | Meaning |\n|---|---|---|---|\n";
    for (const Flag& flag : section.flags) {
      out += fmt::format("| `--{}` | {} | {} | {} |\n", flag.name, flag.value.type,
                         code(flag.value.initial), flag.help);
    }
  }
  return out;
}

std::string settings_markdown() {
  std::string out = "\n| Setting | Value | Default | Meaning |\n|---|---|---|---|\n";
  for (const Setting& row : all_settings()) {
    const bool is_bound = row.name == "min" || row.name == "max";
    out += fmt::format("| `{}` | {} | {}{} | {} |\n", row.name, row.form,
                       is_bound ? "none" : code(row.show({})),
                       row.flag.empty() ? "" : fmt::format(", or `--{}`", row.flag), row.help);
  }
  return out;
}

}  // namespace bellows::cli
