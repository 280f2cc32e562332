#include "compat/flink_cdc/evolution.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>
#include <utility>

#include "base/strings.h"
#include "compat/translation.h"

namespace levada::compat::flink_cdc {
namespace {

/// Flink's names for the kinds of change, and levada's.
constexpr auto kKinds = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"add.column", "add_column"},
    {"alter.column.type", "change_type"},
    {"create.table", "create_table"},
    {"drop.column", "drop_column"},
    {"drop.table", "drop_table"},
    {"rename.column", "rename_column"},
    {"truncate.table", "truncate"},
});

/// A tag is a kind's name, its first or second word, or `all`.
bool Covers(std::string_view tag, std::string_view kind) {
  const std::vector<std::string_view> words = SplitList(kind, '.');
  return tag == "all" || tag == kind || tag == words[0] || tag == words[1];
}

std::set<std::string> ReadKinds(Section& sink, std::string_view key, Findings& findings) {
  std::set<std::string> kinds;
  for (const Setting& tag : sink.TakeList(key)) {
    auto covered = std::views::filter(kKinds, [&](const auto& kind) { return Covers(tag.text, kind.first); });
    if (covered.empty()) {
      findings.problems.Add(tag.place,
                            Fail(ErrorKind::kConfig, "{}: '{}' is not a kind of change", key, tag.text)
                                .Hint("the kinds are: {}", fmt::join(std::views::keys(kKinds), ", ")));
    }
    for (const auto& kind : covered) kinds.emplace(kind.second);
  }
  return kinds;
}

}  // namespace

std::vector<Setting> TranslateEvolution(Section& pipeline, Section& sink, Findings& findings) {
  constexpr std::string_view kExclude = "exclude.schema.changes";
  const std::string_view behavior = pipeline.TakeChoice(
      "schema.change.behavior", {"lenient", "evolve", "try_evolve", "exception", "ignore"});
  const std::set<std::string> included = ReadKinds(sink, "include.schema.changes", findings);
  std::set<std::string> excluded = ReadKinds(sink, kExclude, findings);
  if (excluded.contains("create_table")) {
    sink.Refuse(kExclude, "without create.table, Flink CDC would deliver no rows",
                "use the source's tables.exclude");
  }
  for (const std::string_view kind : std::views::values(kKinds)) {
    if (!included.empty() && !included.contains(std::string(kind))) excluded.emplace(kind);
  }
  excluded.erase("create_table");

  std::string mode(behavior.ends_with("evolve") ? "follow" : behavior);
  std::vector<std::string> followed;
  if (behavior == "exception") mode = "stop";
  if (behavior == "ignore") excluded.clear();
  if (behavior == "lenient") {
    // Flink rewrites these two before it consults the lists.
    excluded.erase("drop_column");
    excluded.erase("rename_column");
    // It withholds these two unless the file has a list of its own to exclude.
    for (const std::string kind : {"drop_table", "truncate"}) {
      if (excluded.erase(kind) == 0 && sink.TakeNested(kExclude) != nullptr) followed.push_back(kind);
    }
  }

  std::vector<Setting> keys{{"schema_changes", mode, pipeline.place()}};
  if (!followed.empty()) keys.push_back(MakeList("include_changes", sink.place(), followed));
  if (!excluded.empty()) {
    keys.push_back(MakeList("exclude_changes", sink.place(), {excluded.begin(), excluded.end()}));
  }
  return keys;
}

}  // namespace levada::compat::flink_cdc
