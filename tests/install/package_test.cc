#include <gtest/gtest.h>
#include <re2/re2.h>

#include "cli/command.h"
#include "cli/install/permissions.h"
#include "daemon/report/metrics.h"
#include "net/encoding.h"
#include "tests/install/manifests.h"

namespace bellows::playground {
namespace {

Finished shell(const std::string& script, const TempFolder& folder) {
  return run({"/bin/bash",
              {"-euc", "cd \"$HOME\"; " + script},
              {{"HOME", folder.path()},
               {"SOURCE", kSource},
               {"BUILD", BELLOWS_BINARY_DIR},
               {"KUBEBUILDER_ASSETS", find_tool("helm").parent_path()}}});
}

// "namespace group resource name verb", for each thing that the roles allow.
std::set<std::string> grants(const Finished& printed) {
  std::set<std::string> all;
  for (const Json& role : parse_manifests(printed.output)) {
    for (const Json& rule : items_at(role, {"rules"})) {
      for (const Json& resource : rule["resources"]) {
        for (const Json& verb : rule["verbs"]) {
          EXPECT_EQ(rule["apiGroups"].size(), 1);
          EXPECT_LE(items_at(rule, {"resourceNames"}).size(), 1);
          all.insert(fmt::format("{} {} {} {} {}", text_at(role, {"metadata", "namespace"}),
                                 text_at(rule["apiGroups"][0], {}), text_at(resource, {}),
                                 rule.value("/resourceNames/0"_json_pointer, ""),
                                 text_at(verb, {})));
        }
      }
    }
  }
  return all;
}

TEST(Chart, GrantsWhatTheDaemonNeedsAndNoMore) {
  for (const bool dry_run : {false, true}) {
    DaemonOptions options;
    options.core.dry_run = dry_run;
    options.core.scale_up.purchase.expanders = {Expander::kPriority};
    options.lease.name = "lease";
    options.status_name = "status";
    std::set<std::string> needed;
    for (const auto& [group, resource, verbs, ns, name] : cli::needed_permissions(options)) {
      for (const std::string& verb : verbs) {
        needed.insert(fmt::format("{} {} {} {} {}", ns, group, resource, name, verb));
      }
    }
    EXPECT_EQ(grants(render_chart({{"cloudProvider", "azure"},
                                   {"azure", {{"existingSecret", "mine"}, {"identity", "managed"}}},
                                   {"leaseName", "lease"},
                                   {"dryRun", dry_run},
                                   {"statusConfigMapName", "status"}})),
              needed);
  }
}

TEST(Chart, ADryRunMayOnlyRead) {
  const Finished chart = render_chart({{"cloudProvider", "clusterapi"}, {"dryRun", true}});
  EXPECT_EQ(container_of(object_in(chart, "Deployment"))["args"].back(), "--dry-run");
  EXPECT_EQ(object_in(chart, "Deployment")["spec"]["replicas"], 1);
  for (const std::string& grant : grants(chart)) {
    EXPECT_TRUE(RE2::PartialMatch(grant, " (get|list|watch)$")) << grant;
  }
}

TEST(Chart, GrantsOnlyClusterApiInAManagementCluster) {
  const Finished chart = render_chart(
      {{"cloudProvider", "clusterapi"}, {"clusterapi", {{"workloadKubeconfigSecret", "prod"}}}},
      "fleet");
  EXPECT_TRUE(chart.output.contains("--namespace=kube-system"));
  EXPECT_TRUE(chart.output.contains("--kubeconfig=/etc/bellows/kubeconfig/value")) << chart.errors;
  for (const std::string& grant : grants(chart)) EXPECT_TRUE(grant.contains("cluster.x-k8s.io"));
}

TEST(Chart, GivesGceItsProjectAndCredentials) {
  const Finished chart = render_chart(
      {{"cloudProvider", "gce"}, {"gce", {{"projectID", "one"}, {"credentialsSecret", "key"}}}});
  EXPECT_EQ(base64_decode(text_at(object_in(chart, "Secret"), {"data", "gce.conf"})),
            "[global]\nproject-id = one\nlocal-zone = \n");
  const Json container = container_of(object_in(chart, "Deployment"));
  EXPECT_TRUE(to_text(container["args"]).contains("--cloud-config=/etc/bellows/gce/gce.conf"));
  EXPECT_EQ(container["volumeMounts"][0]["mountPath"], "/etc/bellows/gce");
  EXPECT_EQ(container["volumeMounts"][1]["mountPath"], "/etc/bellows/google");
  EXPECT_EQ(container["env"][0]["value"], "/etc/bellows/google/credentials.json");
}

TEST(Chart, GivesAPluginItsAddressAndCertificates) {
  Json values = {{"cloudProvider", "externalgrpc"}, {"externalgrpc", {{"address", "cloud:8086"}}}};
  EXPECT_TRUE(render_chart(values).errors.contains("tlsSecret or plainText"));
  values["externalgrpc"]["tlsSecret"] = "keys";
  const Finished chart = render_chart(values);
  const std::string config =
      base64_decode(text_at(object_in(chart, "Secret"), {"data", "config.yaml"})).value();
  EXPECT_TRUE(config.contains("address: cloud:8086\n") &&
              config.contains("cert: /etc/bellows/tls/tls.crt"));
  const Json container = container_of(object_in(chart, "Deployment"));
  EXPECT_EQ(container["args"].back(), "--cloud-config=/etc/bellows/plugin/config.yaml");
  EXPECT_EQ(container["volumeMounts"][0]["mountPath"], "/etc/bellows/plugin");
  EXPECT_EQ(container["volumeMounts"][1]["mountPath"], "/etc/bellows/tls");
}

TEST(Chart, TextStaysText) {
  const Finished chart =
      render_chart({{"cloudProvider", "clusterapi"}, {"discovery", {"a: #\n$(B)"}}});
  EXPECT_EQ(container_of(object_in(chart, "Deployment"))["args"].back(),
            "--node-group-auto-discovery=a: #\n$$(B)");
  EXPECT_NE(render_chart({{"cloudProvider", "clusterapi"}, {"leaseName", "$(B)"}}).status, 0);
}

TEST(Chart, GivesAwsItsRegionAndRole) {
  const Finished chart = render_chart(
      {{"cloudProvider", "aws"}, {"aws", {{"region", "eu-west-1"}, {"roleARN", "arn:role"}}}});
  EXPECT_EQ(container_of(object_in(chart, "Deployment"))["env"][0]["value"], "eu-west-1");
  EXPECT_TRUE(chart.output.contains("eks.amazonaws.com/role-arn: \"arn:role\""));
  EXPECT_TRUE(render_chart({{"cloudProvider", "aws"}}).errors.contains("aws.region"));
}

TEST(Chart, NamesAMissingOrMistypedValue) {
  EXPECT_TRUE(render_chart({{"cloudProvider", "azure"}}).errors.contains("azure."));
  EXPECT_TRUE(
      render_chart({{"cloudProvider", "clusterapi"}, {"grups", 1}}).errors.contains("grups"));
}

TEST(Chart, ThePlainManifestsAreCurrent) {
  const Finished compared =
      shell("mkdir new; $SOURCE/scripts/render-manifests new; diff -r new $SOURCE/deploy/manifests",
            TempFolder());
  EXPECT_EQ(compared.status, 0) << "run make manifests\n" << compared.output << compared.errors;
}

TEST(Monitoring, AlertsFireWhenTheyShould) {
  const Finished tested =
      run({find_tool("promtool"), {"test", "rules", kSource / "tests/install/alerts_test.yaml"}});
  EXPECT_EQ(tested.status, 0) << tested.output << tested.errors;
}

TEST(Monitoring, QueriesAreValidAndNameOnlyMetricsThatAreExported) {
  const Finished chart =
      render_chart({{"cloudProvider", "clusterapi"}, {"monitoring", {{"dashboard", true}}}});
  const Json dashboard =
      Json::parse(text_at(object_in(chart, "ConfigMap"), {"data", "bellows.json"}));
  Json rules;
  for (const Json& panel : dashboard["panels"]) {
    for (const Json& target : panel["targets"]) {
      std::string query = target["expr"];
      RE2::GlobalReplace(&query, R"(\$__rate_interval)", "5m");
      rules.push_back({{"record", "panel"}, {"expr", query}});
    }
  }
  const TempFolder folder;
  const Json file = {{"groups", Json::array({{{"name", "panels"}, {"rules", rules}}})}};
  const Finished checked = run(
      {find_tool("promtool"), {"check", "rules", "--lint=none", folder.write("f", to_text(file))}});
  EXPECT_EQ(checked.status, 0) << checked.output << checked.errors;

  Metrics metrics({}, true, false);
  metrics.stepped({}, 1ms, Instant());
  Status status;
  status.groups.emplace_back();
  metrics.show(status);
  const std::string exported = metrics.text();

  const std::string queries =
      to_text(dashboard) + read_text(kSource / "deploy/chart/files/alerts.yaml");
  re2::StringPiece rest(queries);
  int named = 0;
  for (std::string name;
       RE2::FindAndConsume(&rest, R"(((?:cluster_autoscaler|process)_\w+))", &name); ++named) {
    EXPECT_TRUE(exported.contains("# TYPE " + name + ' ')) << name;
  }
  EXPECT_GT(named, 20);
}

TEST(Package, InstallsAProgramWithItsManualAndCompletion) {
  const TempFolder folder;
  const Finished installed = shell(R"(
    cmake --install "$BUILD" --prefix "$PWD" >/dev/null
    bin/bellows version
    PATH=$PWD/bin:$KUBEBUILDER_ASSETS:$PATH
    kubectl bellows --help | grep 'bellows explain' >/dev/null
    kubectl __complete bellows gr 2>/dev/null | grep -x group/ >/dev/null
    test -f share/bellows/chart/Chart.yaml
    source share/bash-completion/completions/bellows
    offer() { COMP_WORDS=(bellows "$@") COMP_CWORD=$# COMPREPLY=(); _bellows; echo "${COMPREPLY[*]};"; }
    offer doc; offer groups ''; offer addon x.json --sub; offer --max-nodes-t; offer addon '')",
                                   folder);
  EXPECT_TRUE(
      installed.output.ends_with("\ndoctor;\nset;\n--subscription-id;\n--max-nodes-total;\n;\n"))
      << installed.output << installed.errors;

  std::string manual = read_text(folder.path() / "share/man/man1/bellows.1");
  std::erase(manual, '\\');
  for (const cli::CommandEntry& entry : cli::all_commands()) {
    const auto command = entry.make();
    for (const cli::Section& section : command->flags()) {
      for (const cli::Flag& flag : section.flags) {
        EXPECT_TRUE(manual.contains(fmt::format("fB--{}fR", flag.name))) << flag.name;
      }
    }
  }
}

TEST(Package, TheImageAnswersToClusterAutoscalersName) {
  if (geteuid() != 0) GTEST_SKIP() << "chroot needs root";
  const Finished ran = shell(R"(
    "$SOURCE/scripts/assemble-image" "$BUILD/bellows" root
    test -s root/etc/ssl/certs/ca-certificates.crt
    inside() { PATH=$PATH:/usr/sbin chroot --userspec=65532:65532 root "$@"; }
    inside ./cluster-autoscaler --version
    echo '{"properties": 1}' | iconv -t UTF-16 >root/wide.json
    inside /cluster-autoscaler addon wide.json)",
                             TempFolder());
  EXPECT_TRUE(ran.output.starts_with("bellows ")) << ran.errors;
  EXPECT_TRUE(ran.errors.contains("$.properties: must be an object")) << ran.errors;
}

}  // namespace
}  // namespace bellows::playground
