#include "base/text.h"
#include "cli/command.h"

namespace bellows::cli {
namespace {

// One line of roff, in which `code` is bold.
std::string roff(std::string_view text) {
  std::string out = "\\&";
  bool is_code = false;
  for (const char letter : text) {
    if (letter == '`') {
      is_code = !is_code;
      out += is_code ? "\\fB" : "\\fR";
    } else if (letter == '\\') {
      out += "\\e";
    } else {
      if (letter == '-') out += '\\';
      out += letter;
    }
  }
  return out + '\n';
}

std::string invocation(const CommandEntry& entry) {
  return std::string(trim(fmt::format("bellows {}", entry.name)));
}

std::string describe(const Section& section) {
  std::string out = ".SS " + roff(section.title);
  for (const auto& [name, value, help, letter] : section.flags) {
    out += ".TP\n" +
           roff(fmt::format(
               "{}`--{}`{}{}", letter != 0 ? fmt::format("`-{}`, ", letter) : "", name,
               value.is_switch() ? "" : fmt::format(" {}", value.type),
               value.initial.empty() ? "" : fmt::format(" (default {})", value.initial))) +
           roff(help);
  }
  return out;
}

// A section that commands share is spelled out under the first of them.
std::string flag_pages() {
  std::string out;
  std::set<std::string> described;
  for (const CommandEntry& entry : all_commands()) {
    const std::unique_ptr<Command> command = entry.make();
    std::string own;
    std::string shared;
    for (const Section& section : command->flags()) {
      if (const std::string text = describe(section); described.insert(text).second) {
        own += text;
      } else {
        shared += fmt::format("{}{}", shared.empty() ? "As above: " : "; ", section.title);
      }
    }
    if (own.empty() && shared.empty()) continue;
    out += fmt::format(".SH FLAGS OF {}\n{}{}", invocation(entry),
                       shared.empty() ? "" : roff(shared + '.'), own);
  }
  return out;
}

class Manual final : public Command {
  FlagTable flags() override { return {}; }

  Result<> run(const CommandLine&) override {
    std::string page = ".TH BELLOWS 1 \"\" \"bellows " BELLOWS_VERSION R"("
.nh
.ad l
.SH NAME
bellows \- add and remove the nodes of a Kubernetes cluster
.SH DESCRIPTION
bellows adds nodes for pods that cannot be scheduled, and removes nodes that are not needed.
It takes the flags of Cluster Autoscaler.
.PP
\fBkubectl bellows\fR runs any command but the daemon, and \fBexplain\fR if none is named.
KIND is pod, node or group.
.SH COMMANDS
)";
    for (const CommandEntry& entry : all_commands()) {
      page += ".TP\n" + roff(fmt::format("`{}` {}", invocation(entry), entry.operands)) +
              roff(entry.summary);
    }
    return print_all(page + flag_pages() + R"(.SH EXIT STATUS
0 on success, 2 if the command line or an input is wrong, and 1 on any other failure.
.SH SEE ALSO
The pages installed in share/doc/bellows.
)");
  }
};

}  // namespace

std::unique_ptr<Command> make_manual_command() { return std::make_unique<Manual>(); }

}  // namespace bellows::cli
