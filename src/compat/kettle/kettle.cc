#include "compat/kettle/kettle.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/strings.h"
#include "compat/kettle/graph.h"
#include "compat/kettle/pipeline.h"
#include "compat/kettle/trigger_job.h"

namespace levada::compat::kettle {
namespace {

Result<Setting> ReadTransformation(const std::string& path) {
  Setting root = LEVADA_TRY(ReadXml(path));
  if (root.key == "transformation" || root.key == "pipeline") return root;
  Error error = Fail(ErrorKind::kConfig, "it is a <{}>, not a transformation or a pipeline", root.key);
  if (root.key != "job" && root.key != "workflow") return error;
  return std::move(error).Hint("run each of its transformations by itself");
}

/// A mark belongs to one sync: of two, each would mark what the other has not seen.
Result<void> CheckShare(const Write& mark, std::span<const Write> marks,
                        const std::map<Table, std::vector<Write>>& targets) {
  const auto uses_log = [&](const Write& write) {
    const Write* own = MarkFor(write, marks);
    return own != nullptr && own->table == mark.table;
  };
  const auto users = std::ranges::count_if(
      targets, [&](const auto& target) { return std::ranges::any_of(target.second, uses_log); });
  if (users == 1) return {};
  return InStep(mark.step, Fail(ErrorKind::kConfig,
                                "the rows that it marks go to {} tables, and must go to one", users));
}

/// Whether the table may be one that the input reads.
bool MayRead(const Input& input, const Table& table) {
  if (input.query.table) return input.query.table == table;
  return input.connection.Locate(table.schema, table.name) == table &&
         std::ranges::any_of(input.query.names,
                             [&](const auto& name) { return EqualsIgnoringCase(name, table.name); });
}

/// Each target has a pipeline, which reads for itself, so one could remove rows that another has yet to see.
Result<void> CheckLeavesInput(const Write& write, const std::map<Table, std::vector<Write>>& targets) {
  if (!write.stream.input || !MayRead(*write.stream.input, write.table)) return {};
  const auto shares_input = [&](const Write& other) { return other.stream.input == write.stream.input; };
  for (const auto& [table, writes] : targets) {
    if (table == write.table || std::ranges::none_of(writes, shares_input)) continue;
    return InStep(write.step,
                  Fail(ErrorKind::kConfig, "it changes rows of {} that may not have reached {} yet",
                       write.table.name, table.name)
                      .Hint("put it in a second file, whose query selects only the rows that have arrived"));
  }
  return {};
}

}  // namespace

Translation Translate(const std::string& path, const Invocation& invocation, Problems& problems) {
  const Result<Setting> root = ReadTransformation(path);
  if (!root) {
    problems.Add({path}, root.error());
    return {};
  }
  const Variables variables(Element(*root), path, invocation.arguments, problems);
  std::vector<Write> marks;
  std::map<Table, std::vector<Write>> targets;
  for (const Write& write : TraceWrites({Element(*root), path, variables}, problems)) {
    (IsMark(write) ? marks : targets[write.table]).push_back(write);
  }
  if (!problems.empty()) return {};
  for (const Write& mark : marks) {
    if (const Result<void> fit = CheckShare(mark, marks, targets); !fit)
      problems.Add(mark.step.place(), fit.error());
  }
  for (const Write& write : targets | std::views::values | std::views::join) {
    if (const Result<void> fit = CheckLeavesInput(write, targets); !fit)
      problems.Add(write.step.place(), fit.error());
  }

  Translation translation{.warnings = variables.WarningsOfUnused()};
  for (const auto& [table, writes] : targets) {
    const Result<Sync> sync = Recognize(writes, marks);
    if (!sync) {
      problems.Add({path}, sync.error());
    } else if (Result<Setting> pipeline = ToPipeline(*sync, invocation)) {
      translation.pipelines.push_back(*std::move(pipeline));
      translation.notes.append_range(sync->notes);
    } else {
      problems.Add(sync->write.step.place(), InStep(sync->write.step, pipeline.error()));
    }
  }
  if (targets.empty()) problems.Add({path}, Fail(ErrorKind::kConfig, "no step that runs writes a table"));
  return translation;
}

}  // namespace levada::compat::kettle
