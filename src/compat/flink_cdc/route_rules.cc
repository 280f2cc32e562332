#include "compat/flink_cdc/route_rules.h"

#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "compat/flink_cdc/selector.h"
#include "compat/translation.h"

namespace levada::compat::flink_cdc {
namespace {

struct Route {
  Selector tables;
  std::string to;
  Place place;
};

/// `symbol` is null if the rule has none.
Result<std::string> Target(std::string name, const Setting* symbol) {
  const bool has_symbol = symbol != nullptr && !symbol->text.empty();
  std::string marked = std::move(name);
  if (has_symbol) RE2::GlobalReplace(&marked, RE2::QuoteMeta(symbol->text), "\n");
  if (!RE2::FullMatch(marked, "[^.{}]+\\.[^.{}]+")) {
    return Fail(ErrorKind::kConfig, "must be of the form DATABASE.TABLE, without braces")
        .Hint("to send every table to one topic, set the sink's `topic`");
  }
  if (has_symbol) {
    RE2::GlobalReplace(&marked, "\n", "{table}");
  } else {
    RE2::GlobalReplace(&marked, R"(\$(\d))", R"({\1})");
  }
  return marked;
}

std::optional<Route> ReadRoute(const Setting& written, Findings& findings) {
  Section rule(written, "a route", findings);
  const Setting* source = rule.Require("source-table");
  const Setting* sink = rule.Require("sink-table");
  const Setting* symbol = rule.Take("replace-symbol");
  rule.TakeNested("description");
  rule.Finish();
  if (source == nullptr || sink == nullptr) return std::nullopt;

  Result<Selector> tables = Selector::Parse(source->text);
  Result<std::string> to = Target(sink->text, symbol);
  if (!tables) findings.Refuse(*source, tables.error());
  if (!to) findings.Refuse(*sink, to.error());
  if (!tables || !to) return std::nullopt;
  return Route{*std::move(tables), *std::move(to), written.place};
}

/// Whether several tables may meet under the name that `route` gives.
bool MayMerge(const Route& route, std::span<const Route> all) {
  const bool keeps_apart =
      route.tables.has_one_table() || (route.tables.has_one_database() && route.to.contains("{table}"));
  return !keeps_apart || std::ranges::count(all, route.to, &Route::to) > 1;
}

}  // namespace

Setting TranslateRoutes(std::span<const Setting> rules, bool first_match, Findings& findings) {
  std::vector<Route> routes;
  for (const Setting& written : rules) {
    if (std::optional<Route> route = ReadRoute(written, findings)) routes.push_back(*std::move(route));
  }

  Setting list = MakeList("route", rules.front().place, {});
  std::vector<std::string> taken;
  for (const Route& route : routes) {
    const std::vector<std::string> patterns = route.tables.Patterns();
    std::vector<Setting> options{MakeList("tables", route.place, patterns)};
    if (!taken.empty()) options.push_back(MakeList("exclude", route.place, taken));
    options.push_back({"to", route.to, route.place});
    if (MayMerge(route, routes)) options.push_back({"merge", "true", route.place});
    list.children.push_back(MakeMap("", route.place, std::move(options)));
    if (first_match) taken.append_range(patterns);
  }
  return MakeMap("", rules.front().place, {std::move(list)});
}

}  // namespace levada::compat::flink_cdc
