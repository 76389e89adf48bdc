#include "cli/command.h"
#include "cli/group_listing.h"
#include "cli/session.h"

namespace bellows::cli {
namespace {

class Groups final : public Command {
  FlagTable flags() override {
    FlagTable table = daemon_flags(configuration_);
    const Value format =
        choice({"table", "json"}, [this](std::size_t place) { json_ = place == 1; });
    table.insert(table.begin(), {"Output", {{"output", format, "`table` or `json`.", 'o'}}});
    return table;
  }

  Result<> run(const CommandLine& line) override {
    if (!line.words.empty()) {
      return invalid("unexpected {:?}; to change a group, run: bellows groups set NAME --max N",
                     line.words.front());
    }
    if (Result<> settled = settle(configuration_, line); !settled) return settled;
    const auto session = Session::open(configuration_);
    if (!session) return std::unexpected(session.error());

    const std::vector<GroupRule> rules = rules_in_force(**session);
    for (const std::string& problem : problems_) fmt::print(stderr, "bellows: {}\n", problem);
    const auto survey = (*session)->survey(rules);
    if (!survey) return std::unexpected(survey.error());

    std::vector<ListedGroup> listed;
    for (const auto& [id, group] : survey->groups) {
      listed.push_back({group, resolve_settings(group, survey->traits,
                                                configuration_.daemon.core.group_defaults, rules)});
      follow_schedule(listed.back().settings, std::chrono::system_clock::now());
    }
    fmt::print("{}", json_ ? groups_json(listed, problems_) : groups_table(listed));
    return {};
  }

  // Those that the daemon would follow. A stopped cluster still has groups worth listing, so
  // having none to read is only a problem to tell of.
  std::vector<GroupRule> rules_in_force(Session& session) {
    const auto data = session.read_config_map(kRulesConfigMap);
    if (!data) {
      problems_.push_back(data.error().message + ". Its rules are left out");
      return {};
    }
    LiveConfig config;
    LiveConfig::Update update = config.rules_seen(*data);
    problems_ = config.problems();
    if (!problems_.empty()) {
      auto status = session.read_config_map(configuration_.daemon.status_name);
      if (status && *status)
        update = config.restore_rules((**status)[std::string(kLastGoodRulesKey)]);
    }
    return update.input ? std::get<RulesChanged>(*update.input).rules : std::vector<GroupRule>();
  }

  Configuration configuration_;
  bool json_ = false;
  std::vector<std::string> problems_;
};

}  // namespace

std::unique_ptr<Command> make_groups_command() { return std::make_unique<Groups>(); }

}  // namespace bellows::cli
