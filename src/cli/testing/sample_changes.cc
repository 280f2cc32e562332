#include "cli/testing/sample_changes.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/json_reader.h"
#include "base/strings.h"
#include "cli/testing/test_case.h"
#include "databases/mysql/client/sql_text.h"
#include "databases/mysql/schema/statement.h"
#include "formats/avro/columns.h"
#include "formats/avro/json_walk.h"
#include "formats/decode/batch_builder.h"
#include "formats/decode/changes.h"

namespace levada::cli::testing {
namespace {

using enum ErrorKind;
using Tables = std::map<TableName, SchemaPtr>;

constexpr mysql::ServerVersion kDialect{.number = 80400};

/// In the order of Op.
constexpr auto kOpNames = std::to_array<std::string_view>({"READ", "CREATE", "UPDATE", "DELETE"});

Result<Tables> DeclareTables(std::string_view script, std::string_view database) {
  mysql::Catalog catalog;
  LEVADA_TRY(
      mysql::ApplyScript(fmt::format("USE {}; {}", mysql::QuoteName(database), script), kDialect, catalog));
  Tables tables;
  for (const TableName& name : catalog.TableNames()) {
    if (const mysql::TableDefPtr table = catalog.Find(name)) tables[name] = mysql::MakeSchema(*table);
  }
  if (tables.empty()) return Fail(kConfig, "it creates no table").Hint("write CREATE TABLE NAME (COLUMNS)");
  return tables;
}

Error Unfit(const Column& column) { return Fail(kConfig, "the value does not fit {}", column.source_type); }

template <typename Integer>
Result<void> StoreInteger(const Column& column, std::string_view json, ColumnBuilder& to, std::size_t image) {
  const std::optional<Integer> value = ParseNumber<Integer>(json);
  if (!value) return Unfit(column);
  to.Set(image, *value);
  return {};
}

Result<void> StoreLabel(const Column& column, std::string_view json, ColumnBuilder& to, std::size_t image) {
  const auto label = std::ranges::find(column.labels, JsonText(json));
  if (label == column.labels.end()) return Unfit(column);
  to.Set(image, static_cast<std::uint16_t>(label - column.labels.begin() + 1));
  return {};
}

Result<void> StoreValue(const Column& column, std::string_view json, ColumnBuilder& to, std::size_t image) {
  if (json == "null") {
    if (!column.nullable) return Fail(kConfig, "it needs a value");
    to.SetNull(image);
    return {};
  }
  using enum ValueType;
  switch (column.type) {
    case kInt8:
      return StoreInteger<std::int8_t>(column, json, to, image);
    case kInt16:
    case kYear:
      return StoreInteger<std::int16_t>(column, json, to, image);
    case kUInt8:
      return StoreInteger<std::uint8_t>(column, json, to, image);
    case kUInt16:
      return StoreInteger<std::uint16_t>(column, json, to, image);
    case kUInt32:
      return StoreInteger<std::uint32_t>(column, json, to, image);
    case kUInt64:
    case kBit:
      return StoreInteger<std::uint64_t>(column, json, to, image);
    case kEnum:
      return StoreLabel(column, json, to, image);
    default: {  // The rest are held as Avro's types are.
      JsonReader in(json);
      return avro::StoreJson(*LEVADA_TRY(avro::TypeOf(column, "row")), in, {.invalid_dates = true}, to,
                             image);
    }
  }
}

/// A column that it lacks is NULL.
Result<void> StoreImage(const TableSchema& table, const JsonObject& values, RowsBuilder& rows) {
  for (const auto& [name, value] : values.members) {
    if (!std::ranges::contains(table.columns, name, &Column::name))
      return Fail(kConfig, "{} has no column '{}'", table.name, name);
  }
  const std::size_t image = rows.AddImage();
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    const std::string_view json = values.Find(column.name).value_or("null");
    LEVADA_TRY(StoreValue(column, json, rows.columns()[i], image).While("{}", column.name));
  }
  return {};
}

/// A change may leave out as much of its table's name as it is clear without.
Result<SchemaPtr> TableOf(const JsonObject& change, const Tables& tables) {
  SchemaPtr found;
  for (const auto& [name, schema] : tables) {
    if (change.Text("db").value_or(name.database) != name.database ||
        change.Text("tableName").value_or(name.table) != name.table) {
      continue;
    }
    if (found) return Fail(kConfig, "it fits several of the tables").Hint("give it db and tableName");
    found = schema;
  }
  if (!found) return Fail(kConfig, "its db and tableName are those of none of the tables");
  return found;
}

Result<void> AddChange(std::string_view line, const Tables& tables, const Origin& origin,
                       decode::BatchBuilder& batch) {
  const JsonObject change = LEVADA_TRY(JsonObject::Parse(line));
  const SchemaPtr table = LEVADA_TRY(TableOf(change, tables));
  const std::string op_name = change.Text("op").value_or("");
  if (op_name == "TRUNCATE") {
    batch.Add(Truncate{table->name, origin});
    return {};
  }
  const auto* known = std::ranges::find(kOpNames, op_name);
  if (known == kOpNames.end()) {
    return Fail(kConfig, "its op is none of READ, CREATE, UPDATE, DELETE and TRUNCATE")
        .Hint(R"(write a change as in {{"op":"CREATE","after":{{"id":1}}}})");
  }
  const auto op = static_cast<Op>(known - kOpNames.begin());
  RowsBuilder& rows = batch.RowsOf(table, ImagesPerChange(op));
  JsonObject row;  // An update's after need only say what changed.
  const auto store = [&](std::string_view member) -> Result<void> {
    const std::optional<std::string_view> image = change.Get(member);
    if (!image) return Fail(kConfig, "{} needs the member {}", op_name, member);
    row = decode::Overlaid(row, LEVADA_TRY(JsonObject::Parse(*image).While("{}", member)));
    return StoreImage(*table, row, rows).While("{}", member);
  };
  if (op == Op::kUpdate || op == Op::kDelete) LEVADA_TRY(store("before"));
  if (op != Op::kDelete) LEVADA_TRY(store("after"));
  batch.KeepChanges(op, 1, origin);
  return {};
}

}  // namespace

Result<ChangeBatch> ReadSampleChanges(std::string_view input, std::string_view tables,
                                      std::string_view database, Origin origin) {
  const Tables declared = LEVADA_TRY(DeclareTables(tables, database).While("tables"));
  decode::BatchBuilder batch(false);
  for (const std::string& line : LinesOf(input)) {
    ++origin.offset;
    if (TrimSpace(line).empty()) continue;
    LEVADA_TRY(AddChange(line, declared, origin, batch).While("line {} of the input", origin.offset));
  }
  return std::move(batch).Finish();
}

}  // namespace levada::cli::testing
