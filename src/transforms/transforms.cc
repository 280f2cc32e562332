#include "transforms/transforms.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "config/spelling.h"
#include "transforms/lines/line_step.h"
#include "transforms/route.h"
#include "transforms/step.h"

namespace levada::transforms {
namespace {

using Shape = Setting::Shape;

struct TransformKind {
  std::string_view name;
  std::string_view main_option;  ///< What a text or list after the name sets.
  std::string_view summary;
  // Neither is set for `route`, which works on whole tables.
  std::unique_ptr<Step> (*make)() = nullptr;
  std::unique_ptr<LineStep> (*make_for_lines)() = nullptr;
};

constexpr auto kKinds = std::to_array<TransformKind>({
    {"select", "columns", "Keeps, orders or drops columns.", MakeSelect},
    {"rename", "columns", "Renames columns.", MakeRename},
    {"compute", "columns", "Adds or replaces columns.", MakeCompute},
    {"filter", "where", "Keeps the rows that meet a condition.", MakeFilter},
    {"mask", "columns", "Hides values.", MakeMask},
    {"flatten", "column", "Makes columns of a JSON column's members.", MakeFlatten},
    {"route", "to", "Renames, copies and merges tables."},
    {"sql", "query", "Runs a query over each row.", MakeSql},
    {"spark_sql", "query", "Runs Spark SQL over each row, or over a whole round.", MakeSparkSql},
    {"flatten_structs", "tables", "Makes a column of each field of a nested record.", MakeFlattenStructs},
    {"default_columns", "columns", "Adds the text columns that a table lacks.", MakeDefaultColumns},
    {"exec", "command", "Pipes rows through a program as Arrow batches.", MakeExec},
    {"conform", "schema", "Gives rows the fields and types of an Avro schema.", MakeConform},
    {"validate", "shapes", "Names the shape of each line, and rejects one that has none.", nullptr,
     MakeValidate},
    {"grep", "pattern", "Keeps the lines that match a regular expression.", nullptr, MakeGrep},
    {"extract", "pattern", "Makes columns of a regular expression's groups.", nullptr, MakeExtract},
    {"replace", "pattern", "Replaces the matches of a regular expression.", nullptr, MakeReplace},
    {"time", "pattern", "Reads the time that a line tells.", nullptr, MakeTime},
    {"stamp", "columns", "Adds constants, the host, the clock or a UUID to records.", nullptr, MakeStamp},
    {"lookup", "values", "Maps a column of records to other values.", nullptr, MakeLookup},
});

Result<const TransformKind*> KindOf(const Setting& item) {
  if (item.shape != Shape::kMap || item.children.size() != 1) {
    return Fail(ErrorKind::kConfig, "a transform is one name and its value, such as `- filter: amount > 0`")
        .Hint("start each with a dash, and indent its options under its name");
  }
  const std::string& name = item.children.front().key;
  if (const auto kind = std::ranges::find(kKinds, name, &TransformKind::name); kind != kKinds.end())
    return &*kind;
  std::array<std::string_view, kKinds.size()> names;
  std::ranges::transform(kKinds, names.begin(), &TransformKind::name);
  Error error = Fail(ErrorKind::kConfig, "there is no transform '{}'", LeadingName(name));
  if (const auto nearest = NearestSpelling(name, names))
    return std::move(error).Hint("did you mean '{}'?", *nearest);
  return std::move(error).Hint("the transforms are: {}", fmt::join(names, ", "));
}

OptionSet OptionsOf(Step& step) {
  OptionSet options;
  step.Declare(options);
  step.scope.Declare(options);
  return options;
}

template <typename Declarer>
OptionSet OptionsOf(Declarer& declarer) {
  OptionSet options;
  declarer.Declare(options);
  return options;
}

/// Stores `written` in `options` and, if that went well, calls `check`.
void Configure(const TransformKind& kind, Setting written, const OptionSet& options,
               const std::function<Result<void>()>& check, Problems& problems) {
  const std::size_t earlier = problems.errors().size();
  written.key = kind.main_option;
  options.Apply(written.shape == Shape::kMap ? std::span(written.children) : std::span(&written, 1),
                problems);
  if (problems.errors().size() > earlier) return;
  if (auto checked = check().While("{}", kind.name); !checked) problems.Add(written.place, checked.error());
}

std::unique_ptr<Transform> Make(const TransformKind& kind, const Setting& written, Problems& problems) {
  std::string label = fmt::format("{} at {}", kind.name, written.place);
  if (kind.make != nullptr) {
    std::unique_ptr<Step> step = kind.make();
    Configure(kind, written, OptionsOf(*step), [&] { return step->Prepare(); }, problems);
    if (std::unique_ptr<Transform> whole = step->ForRounds(label)) return whole;
    return MakeStepRunner(std::move(step), std::move(label));
  }
  if (kind.make_for_lines != nullptr) {
    std::unique_ptr<LineStep> step = kind.make_for_lines();
    Configure(kind, written, OptionsOf(*step), [&] { return step->Prepare(); }, problems);
    return MakeLineRunner(std::move(step), std::move(label));
  }
  std::vector<Route> routes;
  for (const Setting& rule :
       written.shape == Shape::kList ? std::span(written.children) : std::span(&written, 1)) {
    Route& route = routes.emplace_back();
    Configure(kind, rule, OptionsOf(route), [&] { return route.Check(); }, problems);
  }
  return MakeRouter(std::move(routes), std::move(label));
}

std::vector<OptionDescription> DescribeOptions(const TransformKind& kind) {
  if (kind.make != nullptr) return OptionsOf(*kind.make()).Describe();
  if (kind.make_for_lines != nullptr) return OptionsOf(*kind.make_for_lines()).Describe();
  Route route;
  return OptionsOf(route).Describe();
}

}  // namespace

std::vector<std::unique_ptr<Transform>> MakeTransforms(std::span<const Setting> steps, Problems& problems) {
  std::vector<std::unique_ptr<Transform>> transforms;
  for (const Setting& item : steps) {
    if (const Result<const TransformKind*> kind = KindOf(item)) {
      transforms.push_back(Make(**kind, item.children.front(), problems));
    } else {
      problems.Add(item.place, kind.error());
    }
  }
  for (std::size_t i = 0; i < transforms.size(); ++i)
    transforms[i]->Precede(std::span(transforms).subspan(i + 1));
  return transforms;
}

std::vector<Description> DescribeTransforms() {
  std::vector<Description> descriptions;
  descriptions.reserve(kKinds.size());
  for (const TransformKind& kind : kKinds)
    descriptions.push_back({kind.name, kind.main_option, kind.summary, DescribeOptions(kind)});
  return descriptions;
}

}  // namespace levada::transforms
