#include "compat/flink_cdc/flink_cdc.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <utility>

#include "compat/flink_cdc/evolution.h"
#include "compat/flink_cdc/route_rules.h"
#include "compat/flink_cdc/sink.h"
#include "compat/flink_cdc/source.h"
#include "compat/flink_cdc/transform_rules.h"
#include "compat/section.h"
#include "config/yaml.h"

namespace levada::compat::flink_cdc {
namespace {

/// The zone of the expressions.
std::string LocalZone(Section& pipeline, bool is_needed, Findings& findings) {
  if (!is_needed) {
    pipeline.Ignore({"local-time-zone"});
    return "UTC";
  }
  const Setting* zone = pipeline.Take("local-time-zone");
  if (zone == nullptr || zone->text == "UTC" || zone->text == "GMT") return "UTC";
  if (!zone->text.contains('/')) findings.Refuse(*zone, "must be UTC or a name such as Asia/Shanghai");
  return zone->text;
}

Setting TranslateSteps(Section& file, Section& pipeline, bool has_op_ts, Findings& findings) {
  const std::vector<Setting>& rules = file.TakeList("transform");
  const Scope scope{LocalZone(pipeline, !rules.empty(), findings), has_op_ts};
  Setting steps = MakeList("transforms", file.place(), {});
  steps.children = TranslateTransforms(rules, scope, findings);

  const bool first_match = pipeline.TakeChoice("route-mode", {"ALL_MATCH", "FIRST_MATCH"}) == "FIRST_MATCH";
  const std::vector<Setting>& routes = file.TakeList("route");
  if (!routes.empty()) steps.children.push_back(TranslateRoutes(routes, first_match, findings));
  return steps;
}

/// Only a sink that keeps tables would have gone by them.
void RefusePartitionKeys(const std::vector<Setting>& rules, Findings& findings) {
  for (const Setting& rule : rules) {
    for (const Setting& member : rule.children) {
      if (member.key != "partition-keys") continue;
      findings.Refuse(member, "levada partitions a pipeline's tables by one list of columns",
                      "take it out, and add --set sink.partition=COLUMNS");
    }
  }
}

void FinishPipeline(Section& pipeline, const Invocation& invocation) {
  if (pipeline.TakeChoice("execution.runtime-mode", {"STREAMING", "BATCH"}) == "BATCH" && !invocation.once) {
    pipeline.Refuse("execution.runtime-mode", "a batch job must end by itself", "add --once");
  }
  pipeline.Refuse("user-defined-function", "levada runs no Java class",
                  "take it out, --print the pipeline, and add an `exec` transform to that");
  pipeline.Refuse("model", "levada calls no model",
                  "take it out, --print the pipeline, and add an `exec` transform to that");
  pipeline.Ignore(
      {"parallelism", "operator.uid.prefix", "schema.operator.uid", "schema-operator.rpc-timeout"});
  pipeline.Finish();
}

Setting TranslateDocument(const Setting& document, const Invocation& invocation, Findings& findings) {
  Section file(document, "a Flink CDC pipeline", findings);
  const Setting absent{.place = document.place, .shape = Setting::Shape::kNothing};
  const auto part = [&](std::string_view key) -> const Setting& {
    const Setting* written = file.TakeNested(key);
    return written != nullptr ? *written : absent;
  };
  Section pipeline(part("pipeline"), "pipeline", findings);
  Section sink(part("sink"), "sink", findings);

  std::vector<Setting> keys;
  if (const Setting* name = pipeline.Take("name")) keys.push_back(*name);
  SourceTranslation source = TranslateSource(part("source"), invocation, findings);
  keys.push_back(std::move(source.endpoint));
  Setting steps = TranslateSteps(file, pipeline, source.has_op_ts, findings);
  if (!steps.children.empty()) keys.push_back(std::move(steps));
  std::vector<Setting> evolution = TranslateEvolution(pipeline, sink, findings);
  Setting& endpoint = keys.emplace_back(TranslateSink(sink, invocation, findings));
  const Setting* type = sink.Take("type");
  if (type != nullptr && type->text == "kafka" && !source.has_booleans)
    endpoint.children.push_back({"booleans", "false", endpoint.place});
  if (type != nullptr && type->text == "hudi") RefusePartitionKeys(file.TakeList("transform"), findings);
  keys.append_range(std::move(evolution));
  FinishPipeline(pipeline, invocation);
  file.Finish();
  return MakeMap("", document.place, std::move(keys));
}

/// Of the endpoints' values that look like variables. A value may be a secret, so none is quoted.
std::vector<std::string> WarningsOfVariables(const Setting& document, const Invocation& invocation) {
  static const RE2 kVariable(R"(\$\{[A-Za-z_][^{}]*\})");
  std::vector<std::string> warnings;
  for (const Setting& part : document.children) {
    if (part.key != "source" && part.key != "sink") continue;
    for (const Setting& member : part.children) {
      const std::string path = part.key + "." + member.key;
      const bool is_replaced =
          invocation.set_paths.contains(path) || invocation.set_paths.contains(path + "_file");
      if (is_replaced || !RE2::PartialMatch(member.text, kVariable)) continue;
      warnings.push_back(fmt::format(
          "{}: {}: ${{...}} is not expanded, but taken as written, as Flink does{}", member.place, member.key,
          path == "source.password" ? "; --set source.password_file=FILE keeps a password out of the file"
                                    : ""));
    }
  }
  return warnings;
}

}  // namespace

Translation Translate(const std::string& path, const Invocation& invocation, Problems& problems) {
  const std::vector<Setting> documents = ReadYamlFile(path, problems, Dollars::kPlain);
  if (!problems.empty()) return {};
  if (documents.size() != 1) {
    problems.Add({path},
                 Fail(ErrorKind::kConfig, "it holds {} pipelines, and must hold one", documents.size()));
    return {};
  }
  Findings findings{problems};
  Setting pipeline = TranslateDocument(documents.front(), invocation, findings);
  if (!findings.needless.empty()) {
    findings.notes.push_back(
        fmt::format("ignoring what levada has no need of: {}", fmt::join(findings.needless, ", ")));
  }
  return {
      {std::move(pipeline)}, std::move(findings.notes), WarningsOfVariables(documents.front(), invocation)};
}

}  // namespace levada::compat::flink_cdc
