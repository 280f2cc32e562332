#include "compat/flume/flow.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <stdexcept>

#include "base/strings.h"
#include "compat/translation.h"

namespace levada::compat::flume {
namespace {

/// Names that mean something else in a template or to a transform.
constexpr auto kReserved = std::to_array<std::string_view>({"line", "database", "table", "event_time"});

}  // namespace

void Put(Setting& map, std::string key, std::string text) {
  map.children.push_back({std::move(key), std::move(text), map.place});
}

void PutList(Setting& map, std::string key, const std::vector<std::string>& items) {
  map.children.push_back(MakeList(std::move(key), map.place, items));
}

void PutMap(Setting& map, std::string key, const std::vector<std::pair<std::string, std::string>>& members) {
  if (members.empty()) return;
  Setting& inner = map.children.emplace_back(MakeMap(std::move(key), map.place));
  for (const auto& [name, text] : members) Put(inner, name, text);
}

std::string UrlPath(std::string_view text) {
  std::string path(text);
  RE2::GlobalReplace(&path, "%([[:xdigit:]]{2})", R"(%25\1)");  // Any other % stands for itself.
  RE2::GlobalReplace(&path, R"(\?)", "%3F");
  RE2::GlobalReplace(&path, "@", "%40");
  return path;
}

std::string Literal(std::string_view text) {
  std::string doubled(text);
  RE2::GlobalReplace(&doubled, "[{}]", R"(\0\0)");
  return doubled;
}

std::filesystem::path FlumeHome() {
  const char* home = std::getenv("HOME");
  return std::filesystem::path(home == nullptr ? "/" : home) / ".flume";
}

std::string LocalZone() {
  const char* variable = std::getenv("TZ");
  std::string_view name = variable == nullptr ? "" : variable;
  if (name.starts_with(':')) name.remove_prefix(1);
  try {
    if (name.empty() || name.starts_with('/')) name = std::chrono::current_zone()->name();
  } catch (const std::runtime_error&) {
    return "UTC";
  }
  return name == "Etc/UTC" ? "UTC" : std::string(name);
}

Header* Flow::Find(const std::string& name) {
  if (const auto known = headers.find(name); known != headers.end()) return &known->second;
  if (!is_wrapped || removed_.contains(name)) return nullptr;
  wanted.push_back(name);
  columns.insert(AsciiLower(name));
  return &(headers[name] = {.column = name, .is_certain = false});
}

Header& Flow::Change(const std::string& name) {
  if (Header* known = Find(name)) return *known = {.column = known->column, .is_certain = known->is_certain};
  std::string column = name;
  RE2::GlobalReplace(&column, R"(^__|[^\w.-])", "x");
  while (std::ranges::contains(kReserved, AsciiLower(column)) || !columns.insert(AsciiLower(column)).second)
    column += '_';
  return headers[name] = {.column = std::move(column), .is_certain = false};
}

void Flow::Remove(const std::string& name) {
  if (is_wrapped) columns.insert(AsciiLower(name));
  headers.erase(name);
  removed_.insert(name);
}

void Flow::ClearSourceTopic(Header& header, const Place& place) {
  if (header.is_certain || !std::exchange(header.is_source_topic, false)) return;
  const std::string own =
      kafka->topics.empty() ? kafka->pattern : fmt::format(R"(\Q{}\E)", fmt::join(kafka->topics, R"(\E|\Q)"));
  Setting& extract = AddStep("extract", place);
  Put(extract, "column", header.column);
  Put(extract, "pattern", fmt::format("^((?!(?:{})$).+)?", own));

  PutList(extract, "into", {header.column});
}

std::string Flow::Scratch(std::string_view purpose) {
  std::string column = fmt::format("__{}", purpose);
  for (int number = 2; !scratch_.insert(column).second; ++number)
    column = fmt::format("__{}{}", purpose, number);
  return column;
}

Setting& Flow::AddStep(std::string kind, const Place& place) {
  return steps_.emplace_back(MakeMap("", place, {MakeMap(std::move(kind), place)})).children.front();
}

std::string Flow::Stamp(std::string_view purpose, std::string text, const Place& place) {
  std::string column = Scratch(purpose);
  PutMap(AddStep("stamp", place), "columns", {{column, std::move(text)}});
  return column;
}

void Flow::KeepOnlyHeaders(const Place& place) {
  std::set<std::string> others = columns;
  std::vector<std::pair<std::string, std::string>> renamed;
  for (auto& [name, header] : headers) {
    others.erase(AsciiLower(header.column));
    if (header.column != name) renamed.emplace_back(std::exchange(header.column, name), name);
    if (EqualsIgnoringCase(name, "line")) renamed.emplace_back("line", Scratch("body"));
  }
  if (!others.empty()) {
    Setting& select = AddStep("select", place);
    PutList(select, "drop", {others.begin(), others.end()});
    if (is_wrapped) Put(select, "optional", "true");
  }
  if (!renamed.empty()) PutMap(AddStep("rename", place), "columns", renamed);
  columns.clear();
}

Setting Flow::Finish(std::string name, Setting sink) && {
  if (!wanted.empty()) PutList(source, "headers", wanted);
  // A group cannot share standard output.
  if (kafka && std::ranges::find(sink.children, "url", &Setting::key)->text == "-")
    std::ranges::find(source.children, "group", &Setting::key)->key = "offsets_group";
  Setting pipeline = MakeMap("", source.place);
  Put(pipeline, "name", std::move(name));
  pipeline.children.push_back(std::move(source));
  if (!steps_.empty())
    pipeline.children.emplace_back(MakeList("transforms", pipeline.place, {})).children = steps_;
  pipeline.children.push_back(std::move(sink));
  return pipeline;
}

}  // namespace levada::compat::flume
