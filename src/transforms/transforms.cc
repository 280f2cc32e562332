#include "transforms/transforms.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "config/spelling.h"
#include "transforms/route.h"
#include "transforms/step.h"

namespace levada::transforms {
namespace {

using Shape = Setting::Shape;

struct Kind {
  std::string_view name;
  std::string_view main_option;  ///< What a text or list after the name sets.
  std::string_view summary;
  std::unique_ptr<Step> (*make)();  ///< Null for `route`, which works on whole tables.
};

constexpr auto kKinds = std::to_array<Kind>({
    {"select", "columns", "Keeps, orders or drops columns.", MakeSelect},
    {"rename", "columns", "Renames columns.", MakeRename},
    {"compute", "columns", "Adds or replaces columns.", MakeCompute},
    {"filter", "where", "Keeps the rows that meet a condition.", MakeFilter},
    {"mask", "columns", "Hides values.", MakeMask},
    {"flatten", "column", "Makes columns of a JSON column's members.", MakeFlatten},
    {"route", "to", "Renames, copies and merges tables.", nullptr},
    {"sql", "query", "Runs a query over each row.", MakeSql},
    {"exec", "command", "Pipes rows through a program as Arrow batches.", MakeExec},
});

Result<const Kind*> KindOf(const Setting& item) {
  if (item.shape != Shape::kMap || item.children.size() != 1) {
    return Fail(ErrorKind::kConfig, "a transform is one name and its value, such as `- filter: amount > 0`")
        .Hint("start each with a dash, and indent its options under its name");
  }
  const std::string& name = item.children.front().key;
  if (const auto kind = std::ranges::find(kKinds, name, &Kind::name); kind != kKinds.end()) return &*kind;
  std::array<std::string_view, kKinds.size()> names;
  std::ranges::transform(kKinds, names.begin(), &Kind::name);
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

OptionSet OptionsOf(Route& route) {
  OptionSet options;
  route.Declare(options);
  return options;
}

/// Stores `written` in `options` and, if that went well, calls `check`.
void Configure(const Kind& kind, Setting written, const OptionSet& options,
               const std::function<Result<void>()>& check, Problems& problems) {
  const std::size_t earlier = problems.errors().size();
  written.key = kind.main_option;
  options.Apply(written.shape == Shape::kMap ? std::span(written.children) : std::span(&written, 1),
                problems);
  if (problems.errors().size() > earlier) return;
  if (auto checked = check().While("{}", kind.name); !checked) problems.Add(written.place, checked.error());
}

std::unique_ptr<Transform> Make(const Kind& kind, const Setting& written, Problems& problems) {
  std::string label = fmt::format("{} at {}", kind.name, written.place);
  if (kind.make != nullptr) {
    std::unique_ptr<Step> step = kind.make();
    Configure(kind, written, OptionsOf(*step), [&] { return step->Prepare(); }, problems);
    return MakeStepRunner(std::move(step), std::move(label));
  }
  std::vector<Route> routes;
  for (const Setting& rule :
       written.shape == Shape::kList ? std::span(written.children) : std::span(&written, 1)) {
    Route& route = routes.emplace_back();
    Configure(kind, rule, OptionsOf(route), [&] { return route.Check(); }, problems);
  }
  return MakeRouter(std::move(routes), std::move(label));
}

}  // namespace

std::vector<std::unique_ptr<Transform>> MakeTransforms(std::span<const Setting> steps, Problems& problems) {
  std::vector<std::unique_ptr<Transform>> transforms;
  for (const Setting& item : steps) {
    if (const Result<const Kind*> kind = KindOf(item)) {
      transforms.push_back(Make(**kind, item.children.front(), problems));
    } else {
      problems.Add(item.place, kind.error());
    }
  }
  return transforms;
}

std::vector<Description> DescribeTransforms() {
  std::vector<Description> descriptions;
  for (const Kind& kind : kKinds) {
    Route route;
    const std::unique_ptr<Step> step = kind.make == nullptr ? nullptr : kind.make();
    descriptions.push_back(
        {kind.name, kind.summary, (step ? OptionsOf(*step) : OptionsOf(route)).Describe()});
  }
  return descriptions;
}

}  // namespace levada::transforms
