#include "compat/kettle/pipeline.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/strings.h"
#include "model/checkpoint.h"
#include "model/table_pattern.h"

namespace levada::compat::kettle {
namespace {

using Names = std::vector<std::string>;

bool Has(const Names& names, std::string_view name) {
  return std::ranges::any_of(names,
                             [&](const std::string& other) { return EqualsIgnoringCase(other, name); });
}

/// `text` with each of the characters of a class written twice.
std::string Doubling(const char* characters, std::string text) {
  RE2::GlobalReplace(&text, characters, R"(\0\0)");
  return text;
}

/// How the columns that are read become those of the target.
struct Projection {
  Names read;       ///< In the source's names.
  Names key;        ///< Likewise.
  Names query_key;  ///< The same, before any column is copied.
  Names dropped;
  std::vector<Setting> computed;
  std::vector<Setting> renamed;
  Names import_time;
  Names kept_on_update;
};

/// A column of the source that has the field's values. One that is needed twice is copied.
Result<std::string> ColumnFor(const Assignment& value, const Sync& sync, Projection& projection) {
  using enum Field::Kind;
  const Field& field = value.field;
  const bool is_in_query = !sync.query.empty() && !field.output.empty();
  std::string expression;
  if (is_in_query || field.kind == kColumn) {
    const std::string& column = is_in_query ? field.output : field.value;
    if (!Has(projection.read, column)) return column;
    expression = '"' + Doubling("\"", column) + '"';
  } else if (field.kind == kConstant) {
    expression = field.is_number ? field.value : "'" + Doubling("'", field.value) + "'";
  } else {
    return Fail(ErrorKind::kConfig, "'{}' is not a column of the source, a constant or the system date",
                field.name);
  }
  std::string made = "levada_" + value.column;
  projection.computed.push_back({made, expression, sync.write.step.place()});
  return made;
}

/// The values and keys of a write, each column once.
Result<std::vector<Assignment>> AssignmentsOf(const Write& write) {
  std::vector<Assignment> all = write.kind == Write::Kind::kDelete ? std::vector<Assignment>() : write.values;
  for (const Assignment& key : write.keys) {
    const auto found = std::ranges::find_if(
        all, [&](const Assignment& value) { return EqualsIgnoringCase(value.column, key.column); });
    const bool inserts = write.kind == Write::Kind::kUpsert;
    if (found == all.end() ? inserts : !IsSame(found->field, key.field)) {
      return Fail(ErrorKind::kConfig,
                  "it does not write '{}' as it looks it up, so it never finds its own rows", key.column)
          .Hint("add the key to its update fields");
    }
    if (found == all.end()) all.push_back(key);
  }
  if (all.empty() && !write.writes_others) return Fail(ErrorKind::kConfig, "it writes no field");
  return all;
}

Result<Projection> Project(const Sync& sync) {
  const Write& write = sync.write;
  Projection projection;
  const std::vector<Assignment> assignments = LEVADA_TRY(AssignmentsOf(write));
  for (const Assignment& value : assignments) {
    const bool is_key = std::ranges::any_of(
        write.keys, [&](const Assignment& key) { return EqualsIgnoringCase(key.column, value.column); });
    if (!value.is_updated && !is_key) projection.kept_on_update.push_back(value.column);
    if (value.field.kind == Field::Kind::kNow && !is_key) {
      projection.import_time.push_back(value.column);
      continue;
    }
    const std::string column = LEVADA_TRY(ColumnFor(value, sync, projection));
    projection.read.push_back(column);
    if (is_key) projection.key.push_back(column);
    if (is_key && !value.field.output.empty() && !Has(projection.query_key, value.field.output))
      projection.query_key.push_back(value.field.output);
    if (column != value.column) projection.renamed.push_back({column, value.column, write.step.place()});
  }
  if (!write.writes_others) return projection;
  if (!sync.added_column.empty()) projection.dropped.push_back(sync.added_column);
  for (const auto* fields : {&write.stream.taken, &write.stream.fields}) {
    for (const Field& field : *fields) {
      // The table's own column comes with the star, whatever else the query makes of it.
      const bool is_there =
          !sync.query.empty() || (field.kind == Field::Kind::kColumn && field.output == field.value);
      if (is_there && !field.output.empty() && !Has(projection.read, field.output)) {
        projection.dropped.push_back(field.output);
      }
    }
  }
  return projection;
}

Setting SourceOf(const Sync& sync, const Projection& projection) {
  const Input& input = *sync.write.stream.input;
  const Place place = input.step.place();
  std::vector<Setting> members =
      input.connection.Endpoint(sync.query.empty() ? input.query.table->schema : "");
  members.push_back({"capture", sync.capture, place});
  if (sync.query.empty()) {
    members.push_back(MakeList("tables", place, {TablePattern::Escape(input.query.table->name)}));
  } else {
    members.push_back({"query", sync.query, place});
    members.push_back({"table", sync.write.table.name, place});
    if (!projection.query_key.empty()) members.push_back(MakeList("key", place, projection.query_key));
  }
  members.append_range(sync.source_options);
  return MakeMap("source", place, std::move(members));
}

Setting TransformsOf(const Write& write, const Projection& projection) {
  const Place place = write.step.place();
  Setting steps = MakeList("transforms", place, {});
  const auto add = [&](const char* name, std::vector<Setting> options) {
    steps.children.push_back(MakeMap("", place, {MakeMap(name, place, std::move(options))}));
  };
  if (!projection.computed.empty()) add("compute", {MakeMap("columns", place, projection.computed)});
  if (!projection.dropped.empty()) add("select", {MakeList("drop", place, projection.dropped)});
  if (!write.writes_others) {
    std::vector options{MakeList("columns", place, projection.read)};
    if (!projection.key.empty()) options.push_back(MakeList("key", place, projection.key));
    add("select", std::move(options));
  }
  if (!projection.renamed.empty()) add("rename", {MakeMap("columns", place, projection.renamed)});
  return steps;
}

Setting SinkOf(const Sync& sync, const Projection& projection) {
  const Write& write = sync.write;
  const Place place = write.step.place();
  std::vector<Setting> members = write.connection.Endpoint(write.table.schema);
  members.push_back({"table", Doubling("[{}]", write.table.name), place});
  // Another transformation may fill the same table.
  members.push_back({"exclusive", "false", place});
  if (!projection.import_time.empty())
    members.push_back(MakeList("import_time", place, projection.import_time));
  if (!projection.kept_on_update.empty()) {
    members.push_back(MakeList("keep_on_update", place, projection.kept_on_update));
  }
  if (!sync.deletes) members.push_back({"on_delete", "ignore", place});
  if (write.kind == Write::Kind::kUpdate) members.push_back({"apply", "update", place});
  if (write.kind == Write::Kind::kDelete) members.push_back({"apply", "delete", place});
  return MakeMap("sink", place, std::move(members));
}

Result<void> CheckAuthority(const Connection& connection, const std::string& option,
                            const Invocation& invocation) {
  if (!connection.tls.starts_with("verify") || !connection.tls_ca.empty() ||
      invocation.set_paths.contains(option))
    return {};
  return Fail(ErrorKind::kConfig, "levada verifies {} against a PEM file", connection.host)
      .Hint("add --set {}=FILE", option);
}

/// Many files have the name that Spoon gave them, so a sync is known by what it reads and writes.
std::string NameOf(const Sync& sync) {
  const Input& input = *sync.write.stream.input;
  const Table from = input.query.table.value_or(input.connection.Locate("", input.step["name"].text()));
  const Table& to = sync.write.table;
  const std::string ends =
      fmt::format("{} {} {} {} {} {} {}", sync.capture, from.server, from.schema, from.name, to.server,
                  to.schema, sync.capture == "poll" ? sync.query : "");
  return fmt::format("kettle-{}-{}", to.name, Blob::Make(ends)->hash.substr(0, 8));
}

}  // namespace

Result<Setting> ToPipeline(const Sync& sync, const Invocation& invocation) {
  const Write& write = sync.write;
  if (write.kind == Write::Kind::kInsert && sync.capture == "copy" && !invocation.once && !invocation.print) {
    return Fail(ErrorKind::kConfig, "it adds every row again each time it runs").Hint("add --once");
  }
  if (write.kind == Write::Kind::kInsert && sync.capture == "poll" && !sync.query.empty() &&
      !invocation.set_paths.contains("source.key")) {
    return Fail(ErrorKind::kConfig, "levada needs a key to tell the rows that it has written from new ones")
        .Hint("add --set source.key=COLUMN, or make the step an Insert/Update");
  }
  LEVADA_TRY(CheckAuthority(write.stream.input->connection, "source.tls_ca", invocation));
  LEVADA_TRY(CheckAuthority(write.connection, "sink.tls_ca", invocation));
  const Projection projection = LEVADA_TRY(Project(sync));
  const Place place = write.step.place();
  std::vector<Setting> members{{"name", NameOf(sync), place}, SourceOf(sync, projection)};
  if (Setting steps = TransformsOf(write, projection); !steps.children.empty())
    members.push_back(std::move(steps));
  members.push_back(SinkOf(sync, projection));
  return MakeMap("", place, std::move(members));
}

}  // namespace levada::compat::kettle
