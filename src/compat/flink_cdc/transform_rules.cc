#include "compat/flink_cdc/transform_rules.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/strings.h"
#include "compat/flink_cdc/expression.h"
#include "compat/flink_cdc/selector.h"
#include "compat/translation.h"

namespace levada::compat::flink_cdc {
namespace {

struct EarlierRule {
  Selector tables;
  const Setting* filter = nullptr;
};

const Setting* TakeUnlessBlank(Section& rule, std::string_view key) {
  const Setting* member = rule.Take(key);
  return member == nullptr || TrimSpace(member->text).empty() ? nullptr : member;
}

Setting Select(std::span<const Projected> items, const Place& place) {
  std::vector<std::string> columns;
  for (const Projected& item : items) {
    columns.push_back(item.is_star() ? "*" : item.name);
    if (!item.is_star()) RE2::GlobalReplace(&columns.back(), R"([*?[\\])", R"(\\\0)");
  }
  return MakeMap("select", place, {MakeList("columns", place, columns)});
}

Setting Query(std::span<const Projected> items, const Place& place) {
  std::vector<std::string> columns;
  for (const Projected& item : items) {
    columns.push_back(item.is_computed() ? item.sql + " AS " + QuoteName(item.name) : item.sql);
  }
  return MakeMap("sql", place,
                 {{"query", fmt::format("SELECT {} FROM input", fmt::join(columns, ", ")), place}});
}

/// Flink's expressions all read the table's own columns, and each of `compute` sees those before it. So one
/// that replaces a column waits for those that read it; that moves no column, since it keeps its place.
Result<Setting> Compute(std::vector<Projected> waiting, const Place& place) {
  Setting columns = MakeMap("columns", place);
  while (!waiting.empty()) {
    const auto next = std::ranges::find_if(waiting, [&](const Projected& item) {
      return std::ranges::none_of(waiting, [&](const Projected& other) {
        return &other != &item && other.reads.contains(AsciiLower(item.name));
      });
    });
    if (next == waiting.end()) {
      return Fail(ErrorKind::kConfig, "beside *, columns such as {} cannot replace each other",
                  waiting[0].name)
          .Hint("list the columns in place of *");
    }
    columns.children.push_back({next->name, next->sql, place});
    waiting.erase(next);
  }
  return MakeMap("compute", place, {std::move(columns)});
}

Result<std::vector<Setting>> Project(std::span<const Projected> items, const Place& place) {
  auto computed = std::ranges::to<std::vector>(std::views::filter(items, &Projected::is_computed));
  if (std::ranges::none_of(items, &Projected::is_star)) {
    return std::vector{computed.empty() ? Select(items, place) : Query(items, place)};
  }
  std::vector<Setting> steps;
  if (!computed.empty()) steps.push_back(LEVADA_TRY(Compute(std::move(computed), place)));
  if (!items.front().is_star()) steps.push_back(Select(items, place));
  return steps;
}

/// A rule's steps, each a map under the name of its transform, that do not yet say which tables they are for.
std::vector<Setting> StepsOf(Section& rule, const Setting* filter, const Scope& scope, Findings& findings) {
  std::vector<Setting> steps;
  std::vector<Projected> items;
  if (const Setting* projection = TakeUnlessBlank(rule, "projection")) {
    auto projected = [&] -> Result<std::vector<Setting>> {
      items = LEVADA_TRY(TranslateProjection(projection->text, scope));
      return Project(items, projection->place);
    }();
    if (!projected) findings.Refuse(*projection, projected.error());
    steps = std::move(projected).value_or({});
  }
  if (filter != nullptr) {
    const Result<std::string> where = TranslateFilter(filter->text, items, scope);
    if (!where) findings.Refuse(*filter, where.error());
    steps.insert(steps.begin(),
                 MakeMap("filter", filter->place, {{"where", where.value_or(""), filter->place}}));
  }
  if (const Setting* key = TakeUnlessBlank(rule, "primary-keys")) {
    if (steps.empty()) steps.push_back(MakeMap("route", key->place));
    const auto columns = std::ranges::to<std::vector<std::string>>(SplitList(key->text, ','));
    steps.back().children.push_back(MakeList("key", key->place, columns));
  }
  return steps;
}

/// A table takes the first rule that matches it, so each rule leaves out the tables of those before it.
std::vector<std::string> Taken(const Selector& tables, const Setting& written,
                               std::span<const EarlierRule> earlier, Findings& findings) {
  std::vector<std::string> taken;
  for (const EarlierRule& rule : earlier) {
    if (!rule.tables.MayOverlap(tables)) continue;
    taken.append_range(rule.tables.Patterns());
    if (rule.filter == nullptr) continue;
    findings.Refuse(written,
                    fmt::format("levada cannot hand this rule the rows that the filter at {} rejects",
                                rule.filter->place),
                    "give each table one rule, with OR in its filter and CASE in its projection");
  }
  return taken;
}

}  // namespace

std::vector<Setting> TranslateTransforms(std::span<const Setting> rules, const Scope& scope,
                                         Findings& findings) {
  std::vector<Setting> transforms;
  std::vector<EarlierRule> earlier;
  for (const Setting& written : rules) {
    Section rule(written, "a transform rule", findings);
    const Setting* source = rule.Require("source-table");
    const Setting* filter = TakeUnlessBlank(rule, "filter");
    std::vector<Setting> steps = StepsOf(rule, filter, scope, findings);
    rule.TakeNested("description");
    rule.Ignore({"partition-keys", "table-options", "table-options.delimiter"});  // Only for sinks of tables.
    rule.Refuse("converter-after-transform", "levada has no converter that turns deletes into inserts");
    rule.Finish();

    if (source == nullptr) continue;
    Result<Selector> tables = Selector::Parse(source->text);
    if (!tables) {
      findings.Refuse(*source, tables.error());
      continue;
    }
    std::vector<Setting> scope_of_steps{MakeList("tables", source->place, tables->Patterns())};
    if (const auto taken = Taken(*tables, *source, earlier, findings); !taken.empty()) {
      scope_of_steps.push_back(MakeList("exclude", source->place, taken));
    }
    for (Setting& step : steps) {
      step.children.insert_range(step.children.begin(), scope_of_steps);
      transforms.push_back(MakeMap("", written.place, {std::move(step)}));
    }
    earlier.emplace_back(*std::move(tables), filter);
  }
  return transforms;
}

}  // namespace levada::compat::flink_cdc
