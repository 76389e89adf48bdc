#include <algorithm>

#include "base/text.h"
#include "cli/command.h"
#include "cli/session.h"
#include "daemon/config/rules.h"

namespace bellows::cli {
namespace {

class GroupsSet final : public Command {
  FlagTable flags() override {
    Section settings{"Settings of the group"};
    for (const Setting& row : all_settings()) {
      settings.flags.push_back({row.name, setting(row, values_), row.help});
      settings.flags.back().value.initial.clear();
    }
    settings.flags.push_back(
        {"dry-run", boolean(dry_run_), "Print the rules as they would be, and write nothing."});
    return {std::move(settings), daemon_flags(configuration_).front()};
  }

  Result<> run(const CommandLine& line) override {
    if (line.words.size() != 1 || trim(line.words.front()).empty()) {
      return invalid("give one group's name, as `bellows groups` shows it");
    }
    name_ = trim(line.words.front());
    for (const Setting& row : all_settings()) {
      if (line.given.contains(row.name)) changes_[std::string(row.name)] = row.show(values_);
    }
    if (changes_.empty()) return invalid("give a setting to change, such as --min or --max");

    const auto session = Session::open(configuration_);
    if (!session) return std::unexpected(session.error());
    if (!configuration_.provider.name.empty()) {
      if (Result<> found = find_group(**session); !found) return found;
    }
    if (dry_run_) return rehearse(**session);
    const auto written = write(**session);
    if (!written) return within(fmt::format("ConfigMap {}", kRulesConfigMap), written.error());
    report(*written);
    return {};
  }

  Result<> find_group(Session& session) {
    const auto survey = session.survey({});
    if (!survey) return std::unexpected(survey.error());
    std::vector<std::string_view> names;
    for (const auto& [id, group] : survey->groups) {
      if (lower(id.str()) == lower(name_)) group_ = group;
      names.push_back(id.str());
    }
    traits_ = survey->traits;
    if (group_) return {};
    return invalid("there is no group {:?}{}", name_,
                   names.empty() ? "" : fmt::format("; did you mean {}?", nearest(name_, names)));
  }

  // Refuses an edit after which the group would be unmanaged or have a new problem.
  Result<> check(const std::string& before, const std::string& after) const {
    const Group group = group_.value_or(Group{.id = GroupId(name_)});
    const auto resolve = [&](const std::string& text) {
      return resolve_settings(group, traits_, {},
                              parse_rules(text).value_or(std::vector<GroupRule>()));
    };
    const ResolvedSettings was = resolve(before);
    const ResolvedSettings is = resolve(after);
    for (const std::string& problem : is.problems) {
      if (std::ranges::count(was.problems, problem) == 0) return invalid("{}: {}", name_, problem);
    }
    if (group_ && !is.managed) {
      return invalid("{} would not be managed: {}", name_, is.why_unmanaged);
    }
    return {};
  }

  Result<std::string> edited(const std::optional<ConfigData>& data) const {
    const auto has_text = [](const auto& entry) { return !trim(entry.second).empty(); };
    const auto before =
        rules_text(data && std::ranges::any_of(*data, has_text) ? data : std::nullopt);
    if (!before) return before;
    auto after = edit_rules(*before, name_, changes_);
    if (!after) return after;
    if (const Result<> safe = check(*before, *after); !safe) return std::unexpected(safe.error());
    return after;
  }

  Result<> rehearse(Session& session) const {
    const auto data = session.read_config_map(kRulesConfigMap);
    const auto text = data ? edited(*data) : std::unexpected(data.error());
    if (!text) return std::unexpected(text.error());
    fmt::print("{}", *text);
    return {};
  }

  Result<Json> write(Session& session) const {
    const KubeClient::Edit edit = [this](Json& object) -> Result<> {
      const auto text = edited(strings_at(object, {"data"}));
      if (!text) return std::unexpected(text.error());
      place_at(object, {"data", kRulesKey}) = *text;
      return {};
    };
    const ApiPath path = session.config_map(kRulesConfigMap);
    auto written = session.await(session.cluster().modify(path, edit));
    if (written || written.error().kind != ErrorKind::kNotFound) return written;

    Json object{{"apiVersion", "v1"}, {"kind", "ConfigMap"}, {"metadata", {{"name", path.name}}}};
    if (const Result<> filled = edit(object); !filled) return std::unexpected(filled.error());
    written = session.await(session.cluster().create(session.config_map(""), object));
    if (written || written.error().kind != ErrorKind::kConflict) return written;
    return session.await(session.cluster().modify(path, edit));  // Another was quicker.
  }

  void report(const Json& config_map) const {
    for (const auto& [setting, value] : changes_)
      fmt::print("{}: {} is {}\n", name_, setting, value);
    if (!group_) {
      fmt::print(stderr, "bellows: without --cloud-provider, the group was not looked up\n");
    }
    if (text_at(config_map, {"metadata", "labels", "addonmanager.kubernetes.io/mode"}) ==
        "Reconcile") {
      fmt::print(stderr,
                 "bellows: the addon manager will undo this unless the ConfigMap's mode "
                 "becomes EnsureExists\n");
    }
  }

  Configuration configuration_;
  GroupSettings values_;
  bool dry_run_ = false;
  std::string name_;
  std::map<std::string, std::string> changes_;
  std::optional<Group> group_;  // Only if there is a provider to ask.
  ProviderTraits traits_;
};

}  // namespace

std::unique_ptr<Command> make_groups_set_command() { return std::make_unique<GroupsSet>(); }

}  // namespace bellows::cli
