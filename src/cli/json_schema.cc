#include "cli/json_schema.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "cli/connector_table.h"
#include "cli/testing/test_case.h"
#include "config/pipeline_spec.h"
#include "transforms/transforms.h"

// levada reads every scalar as text, and an editor gives it a type. So a number serves as text, text as a
// number, and a variable as anything.
namespace levada::cli {
namespace {

using Json = nlohmann::ordered_json;
using Options = std::vector<OptionDescription>;

constexpr const char* kVariable = R"(\$\{)";

/// librdkafka's properties, of which only these have no dot.
constexpr const char* kProperties = R"(\.|^(acks|debug|retries|log_level)$)";

Json Types(std::initializer_list<const char*> names) {
  return {{"type", std::vector<std::string>(names.begin(), names.end())}};
}

Json Scalar() { return Types({"string", "number", "boolean"}); }
Json Text(const std::string& pattern) { return {{"type", "string"}, {"pattern", pattern}}; }
Json AnyOf(std::vector<Json> choices) { return {{"anyOf", std::move(choices)}}; }
Json Ref(const std::string& name) { return {{"$ref", "#/definitions/" + name}}; }

Json Choice(const std::vector<std::string_view>& words) {
  Json values = Json::array();
  for (const std::string_view word : words) {
    values.push_back(word);
    if (Json typed = Json::parse(word, nullptr, false); !typed.is_discarded())
      values.push_back(std::move(typed));
  }
  return AnyOf({{{"enum", values}}, Text(kVariable)});
}

/// What the help calls `syntax`.
Json ValueOf(const std::string& syntax) {
  const auto quantity = [](std::string_view units) {
    return Text(fmt::format(R"(^(0|[0-9.]+ *({}))$|{})", units, kVariable));
  };
  if (syntax == "true|false") return Choice({"true", "false", "yes", "no", "on", "off", "1", "0"});
  if (syntax == "NUMBER") return AnyOf({Types({"integer"}), Text(fmt::format("^-?[0-9]+$|{}", kVariable))});
  if (syntax == "SIZE") return AnyOf({Types({"number"}), quantity("([kKmMgGtT]i?)?[bB]|")});
  if (syntax == "DURATION") return AnyOf({{{"const", 0}}, quantity("ms|s|m|min|h|d")});
  if (syntax == "MAP") return Types({"object"});
  if (syntax.contains('|') && syntax == AsciiLower(syntax)) return Choice(SplitList(syntax, '|'));
  if (syntax.contains("LIST")) return Types({"array", "string", "number", "boolean"});
  return syntax.contains(',') ? Types({"object", "array", "string", "number"}) : Scalar();
}

/// A map that may have `options`, and no other key.
Json MapOf(const Options& options) {
  Json map{{"type", "object"}, {"properties", Json::object()}, {"additionalProperties", false}};
  for (const auto& [name, syntax, default_text, help] : options) {
    Json value = ValueOf(syntax);
    value["description"] = default_text.empty() ? help : fmt::format("{} Default: {}", help, default_text);
    if (name == "PROPERTY") {
      map["patternProperties"][kProperties] = value;
    } else {
      map["properties"][name] = value;
    }
  }
  return map;
}

/// The schema of a source or a sink, which takes the options of the connector that its URL's scheme names.
class EndpointSchema {
 public:
  /// `default_scheme` serves for a map with no URL, unless it is empty.
  explicit EndpointSchema(std::string_view default_scheme) : default_scheme_(default_scheme) {}

  template <typename Endpoint>
  void Add(std::span<const ConnectorEntry<Endpoint>> table) {
    for (const auto& entry : table) {
      const std::string start = entry.scheme == "-"   ? R"(^-(\?|$))"
                                : entry.alias.empty() ? fmt::format("^{}:", entry.scheme)
                                                      : fmt::format("^({}|{}):", entry.scheme, entry.alias);
      starts_.push_back(start);
      forms_.push_back(entry.form);

      Json is_chosen{{"type", "object"}, {"properties", {{"url", Text(start)}}}};
      if (entry.scheme != default_scheme_) is_chosen["required"] = Json::array({"url"});
      Json options = MapOf(entry.DescribeOptions());
      options["properties"]["url"] = {{"description", entry.summary}};
      by_scheme_.push_back({{"if", is_chosen}, {"then", options}});
    }
  }

  [[nodiscard]] Json Finish() const {
    Json url{{"pattern", fmt::format("{}|^{}", fmt::join(starts_, "|"), kVariable)}, {"examples", forms_}};
    Json schema = url;
    schema.update(Types({"string", "object"}));
    url["type"] = "string";
    schema["properties"]["url"] = url;
    if (default_scheme_.empty()) schema["required"] = Json::array({"url"});
    schema["allOf"] = by_scheme_;
    return schema;
  }

 private:
  std::string_view default_scheme_;
  std::vector<std::string> starts_;
  std::vector<std::string_view> forms_;
  std::vector<Json> by_scheme_;
};

/// One name, and after it a map of options or the value of the main one.
Json TransformSchema() {
  Json schema{
      {"type", "object"}, {"minProperties", 1}, {"maxProperties", 1}, {"additionalProperties", false}};
  for (const auto& [name, main_option, summary, options] : transforms::DescribeTransforms()) {
    const Json map = MapOf(options);
    Json otherwise = map["properties"][std::string(main_option)];
    if (name == "route")
      otherwise = AnyOf({Scalar(), {{"type", "array"}, {"items", AnyOf({Scalar(), map})}}});
    schema["properties"][std::string(name)] = {
        {"description", summary}, {"if", Types({"object"})}, {"then", map}, {"else", otherwise}};
  }
  return schema;
}

std::string Document(std::string_view title, const Json& body) {
  Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", title}};
  schema.update(body);
  return schema.dump(1) + "\n";
}

}  // namespace

std::string PipelineSchema() {
  PipelineSpec spec;
  OptionSet options;
  Problems unused;
  spec.Declare(options, unused);
  Json schema = MapOf(options.Describe());
  schema["required"] = Json::array({"source"});

  EndpointSchema source("");
  source.Add(Sources());
  EndpointSchema sink("-");
  sink.Add(Sinks());
  sink.Add(Services());
  schema["definitions"] = {
      {"source", source.Finish()}, {"sink", sink.Finish()}, {"transform", TransformSchema()}};

  const auto refine = [&](const char* key, Json value) {
    value["description"] = schema["properties"][key]["description"];
    schema["properties"][key] = std::move(value);
  };
  refine("source", {{"allOf", Json::array({Ref("source")})}});
  refine("sink", {{"allOf", Json::array({Ref("sink")})}});
  refine("transforms", {{"type", Json::array({"array", "null"})}, {"items", Ref("transform")}});
  return Document("A levada pipeline", schema);
}

std::string TestsSchema() {
  testing::TestCase test;
  OptionSet options;
  test.Declare(options);
  Json schema = MapOf(options.Describe());
  schema["required"] = Json::array({"input"});
  return Document("A test of a levada pipeline", schema);
}

}  // namespace levada::cli
