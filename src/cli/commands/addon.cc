#include "cli/addon/addon.h"

#include <fmt/ranges.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/providers.h"
#include "net/file.h"

namespace bellows::cli {
namespace {

constexpr std::size_t kLargestDefinition = std::size_t{4} << 20;

// AZURE_<name>, or else ARM_<name>.
std::string azure_variable(const std::string& name) {
  const std::string value = environment_variable(("AZURE_" + name).c_str());
  return std::string(trim(value.empty() ? environment_variable(("ARM_" + name).c_str()) : value));
}

Value trimmed(std::string& field) {
  return {"string", "", [&field](std::string_view given) {
            field = trim(given);
            return Result<>();
          }};
}

class PrintAddon final : public Command {
  FlagTable flags() override {
    AzureAccount& account = input_.account;
    AddonContainer& container = input_.container;
    const std::vector<std::string_view> clouds{"auto", "AzurePublicCloud", "AzureUSGovernmentCloud",
                                               "AzureChinaCloud", "AzureGermanCloud"};
    const auto set_cloud = [&account, clouds](std::size_t place) {
      account.cloud = place == 0 ? "" : clouds[place];
    };
    const auto set_engine = [this](std::size_t place) {
      input_.engine = static_cast<Engine>(place);
    };
    return {
        {"Azure",
         {
             {"subscription-id", trimmed(account.subscription), "The cluster's subscription."},
             {"tenant-id", trimmed(account.tenant),
              "The service principal's tenant. A managed identity needs none."},
             {"resource-group", trimmed(account.resource_group), "Where the scale sets are."},
             {"client-id", trimmed(account.client_id),
              "The service principal or user-assigned identity, in place of the definition's."},
             {"client-secret-file", text(secret_file_),
              "A file with the principal's secret, in place of the definition's. With neither, "
              "`AZURE_CLIENT_SECRET` or `ARM_CLIENT_SECRET` is read."},
             {"cloud", choice(clouds, set_cloud),
              "Such as `AzureChinaCloud`. `auto` goes by the definition's `location`."},
             {"engine", choice({"auto", "acs-engine", "aks-engine"}, set_engine),
              "Whose defaults apply: those of `acs-engine` or of `aks-engine`."},
         }},
        {"The container, in place of the definition's",
         {
             {"image", trimmed(container.image), "The image of bellows that you built."},
             {"cpu-requests", trimmed(container.cpu_requests), "Its request for CPU."},
             {"cpu-limits", trimmed(container.cpu_limits), "Its limit on CPU."},
             {"memory-requests", trimmed(container.memory_requests), "Its request for memory."},
             {"memory-limits", trimmed(container.memory_limits), "Its limit on memory."},
         }},
    };
  }

  Result<> run(const CommandLine& line) override {
    if (line.words.size() != 1) {
      return invalid("give one cluster definition, or - for standard input");
    }
    std::vector<std::string> mistakes;
    if (const Result<> read = read_credentials(); !read) mistakes.push_back(read.error().message);
    const Result<Addon> addon = read_definition(line.words.front());
    if (!addon) mistakes.push_back(addon.error().message);
    if (!mistakes.empty()) return invalid("{}", fmt::join(mistakes, "\n"));

    for (const std::string& note : addon->notes) fmt::print(stderr, "bellows: note: {}\n", note);
    return print_all(addon_manifests(*addon));
  }

  Result<> read_credentials() {
    input_.client_id_variable = azure_variable("CLIENT_ID");
    input_.client_secret_variable = azure_variable("CLIENT_SECRET");
    if (secret_file_.empty()) return {};
    const Result<std::string> secret = read_file(secret_file_);
    input_.account.client_secret = trim(secret.value_or(""));
    // The name is not repeated, in case the secret itself was typed there.
    if (input_.account.client_secret.empty()) {
      return invalid("--client-secret-file: the file is {}", secret ? "empty" : "not readable");
    }
    return {};
  }

  Result<Addon> read_definition(const std::string& path) const {
    const Result<std::string> text =
        read_file(path == "-" ? "/dev/stdin" : path, kLargestDefinition);
    if (!text) return std::unexpected(text.error());
    const Result<Json> definition = parse_json(*text);
    if (!definition) return within(path == "-" ? "standard input" : path, definition.error());
    return read_addon(*definition, input_);
  }

  AddonInput input_;
  std::string secret_file_;
};

}  // namespace

std::unique_ptr<Command> make_addon_command() { return std::make_unique<PrintAddon>(); }

}  // namespace bellows::cli
