#include "compat/kettle/writers.h"

#include <array>
#include <utility>

namespace levada::compat::kettle {
namespace {

/// Boxes that would change the result, and what each does.
constexpr auto kRefusedBoxes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"ignore_errors", "ignores rows that cannot be inserted"},
    {"partitioning_enabled", "spreads rows over tables by date"},
    {"tablename_in_field", "takes the table's name from a field"},
    {"return_keys", "returns generated keys"},
    {"always_drop_and_recreate", "drops its table"},
    {"drop_columns", "drops columns of its table"},
});

Result<void> ReadOutputFields(Element step, Write& write) {
  write.truncates = step["truncate"].is_on();
  if (step["specify_fields"].is_on()) {
    for (const Element field : step["fields"].All("field")) {
      write.values.push_back(
          {field["column_name"].text(), LEVADA_TRY(write.stream.Find(field["stream_name"].text()))});
    }
    return {};
  }
  for (const Field& field : write.stream.fields) write.values.push_back({field.name, field});
  write.writes_others = write.stream.has_others;
  return {};
}

Result<void> ReadLookup(Element step, Write& write) {
  for (const Element key : step["lookup"].All("key")) {
    if (const std::string relation = key["condition"].text(); !relation.empty() && relation != "=") {
      return Fail(ErrorKind::kConfig, "it looks up '{}' by {}, and levada only by =", key["field"].text(),
                  relation);
    }
    write.keys.push_back({key["field"].text(), LEVADA_TRY(write.stream.Find(key["name"].text()))});
  }
  if (write.keys.empty()) return Fail(ErrorKind::kConfig, "it has no key to look rows up by");
  for (const Element value : step["lookup"].All("value")) {
    // In spite of their names, `name` is the table's column and `rename` is the stream's field.
    const std::string column = value["name"].text();
    const std::string field = value["rename"].text().empty() ? column : value["rename"].text();
    const bool is_updated = !step["update_bypassed"].is_on() && (!value["update"] || value["update"].is_on());
    write.values.push_back({column, LEVADA_TRY(write.stream.Find(field)), is_updated});
  }
  return {};
}

/// Synchronize after merge is an insert, an update and a delete, each behind a filter.
Result<std::vector<Write>> SplitByFlag(Element step, const Write& whole, const Variables& variables) {
  if (LEVADA_TRY(whole.stream.Find(step["operation_order_field"].text())).kind != Field::Kind::kFlag) {
    return Fail(ErrorKind::kConfig, "its operation is not the flag of a Merge rows");
  }
  std::vector<Write> writes;
  using enum Write::Kind;
  for (const auto& [box, kind] : {std::pair("order_insert", kInsert), std::pair("order_update", kUpdate),
                                  std::pair("order_delete", kDelete)}) {
    const std::string flag = LEVADA_TRY(variables.Expand(step[box]));
    if (!whole.stream.flags.contains(flag)) continue;
    writes.push_back(whole);
    writes.back().kind = kind;
    writes.back().stream.flags = {flag};
  }
  if (writes.empty()) return Fail(ErrorKind::kConfig, "none of its operations is a flag that reaches it");
  return writes;
}

}  // namespace

Result<std::vector<Write>> ReadWrites(Element step, const Stream& stream, const Surroundings& file) {
  for (const auto& [box, effect] : kRefusedBoxes) {
    if (step[box].is_on()) return Fail(ErrorKind::kConfig, "it {}", effect);
  }
  if (!stream.input) return Fail(ErrorKind::kConfig, "its rows come from no Table input");

  const std::string type = step["type"].text();
  const Element names = type == "TableOutput" ? step : step["lookup"];
  const std::string connection = LEVADA_TRY(file.variables.Expand(step["connection"]));
  Write write{.step = step, .stream = stream};
  write.connection = LEVADA_TRY(FindConnection(connection, file.root, file.path, file.variables));
  const std::string schema = LEVADA_TRY(file.variables.Expand(names["schema"]));
  write.table = write.connection.LocateAsStep(schema, LEVADA_TRY(file.variables.Expand(names["table"])));
  if (write.table.name.empty()) return Fail(ErrorKind::kConfig, "it names no table");

  LEVADA_TRY(type == "TableOutput" ? ReadOutputFields(step, write) : ReadLookup(step, write));
  if (type == "SynchronizeAfterMerge") return SplitByFlag(step, write, file.variables);
  if (type == "InsertUpdate") write.kind = Write::Kind::kUpsert;
  if (type == "Update") write.kind = Write::Kind::kUpdate;
  if (type == "Delete") write.kind = Write::Kind::kDelete;
  if (stream.flags.empty()) return std::vector<Write>();
  return std::vector{std::move(write)};
}

}  // namespace levada::compat::kettle
