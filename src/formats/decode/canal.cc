#include <algorithm>
#include <set>
#include <utility>

#include "base/strings.h"
#include "formats/avro/columns.h"
#include "formats/decode/changes.h"

namespace levada::decode {
namespace {

using avro::Kind;
using avro::Logical;
using enum ErrorKind;

constexpr avro::JsonRules kCanalRules{
    .latin1_bytes = true, .quoted_values = true, .quoted_json = true, .invalid_dates = true};

/// A type as MySQL spells it, such as "decimal(10,2) unsigned".
struct SqlType {
  explicit SqlType(std::string_view text) : name(AsciiLower(text.substr(0, text.find_first_of("( ")))) {
    const std::size_t open = text.find('('), close = text.rfind(')');
    if (open < close && close != std::string_view::npos) arguments = text.substr(open + 1, close - open - 1);
    const std::string rest = AsciiLower(text.substr(close == std::string_view::npos ? 0 : close));
    is_unsigned = rest.contains("unsigned") || rest.contains("zerofill");
  }

  [[nodiscard]] int Number(std::size_t index, int otherwise) const {
    const std::vector<std::string_view> parts = SplitList(arguments, ',');
    return index < parts.size() ? ParseNumber<int>(parts[index]).value_or(otherwise) : otherwise;
  }

  [[nodiscard]] std::vector<std::string> Labels() const {
    std::vector<std::string> labels;
    bool quoted = false;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const bool is_doubled = quoted && (arguments.substr(i, 2) == "''" || arguments.substr(i, 2) == "\\\\");
      if (arguments[i] == '\'' && !is_doubled) {
        quoted = !quoted;
        if (quoted) labels.emplace_back();
      } else if (quoted) {
        labels.back() += arguments[is_doubled ? ++i : i];
      }
    }
    return labels;
  }

  [[nodiscard]] bool Is(std::initializer_list<std::string_view> names) const {
    return std::ranges::contains(names, name);
  }

  std::string name;
  std::string_view arguments;
  bool is_unsigned = false;
};

avro::TypePtr TypeOf(const SqlType& sql) {
  using avro::Primitive;
  if (sql.Is({"tinyint", "smallint", "mediumint", "year", "bool", "boolean"})) return Primitive(Kind::kInt);
  if (sql.Is({"int", "integer"})) return Primitive(sql.is_unsigned ? Kind::kLong : Kind::kInt);
  if (sql.Is({"bigint", "bit"})) {
    return sql.is_unsigned || (sql.name == "bit" && sql.Number(0, 1) == 64) ? avro::Decimal(20, 0)
                                                                            : Primitive(Kind::kLong);
  }
  if (sql.Is({"decimal", "numeric", "dec"})) {
    // Where the digits are left out they may be any, as in what Flink and some of Canal's imitators write.
    const int precision = std::clamp(sql.Number(0, 65), 1, avro::kMaxDecimalDigits);
    return avro::Decimal(precision, std::clamp(sql.Number(1, sql.arguments.empty() ? 30 : 0), 0, precision));
  }
  if (sql.name == "float") return Primitive(Kind::kFloat);
  if (sql.Is({"double", "real"})) return Primitive(Kind::kDouble);
  if (sql.name == "date") return Primitive(Kind::kInt, Logical::kDate);
  if (sql.name == "time") return Primitive(Kind::kLong, Logical::kTimeMicros);
  // Canal does not say in which zone it printed a TIMESTAMP, so that stays a reading of a clock.
  if (sql.Is({"datetime", "timestamp"})) return Primitive(Kind::kLong, Logical::kLocalTimestampMicros);
  if (sql.name == "json") return Primitive(Kind::kString, Logical::kJson);
  const bool is_spatial = sql.name.starts_with("geom") || sql.name.starts_with("multi") ||
                          sql.Is({"point", "linestring", "polygon"});
  const bool is_bytes = sql.name.ends_with("blob") || sql.name.ends_with("binary") || is_spatial;
  return Primitive(is_bytes ? Kind::kBytes : Kind::kString);
}

Result<Declared> DeclareCanal(std::string_view types) {
  avro::Type record{.kind = Kind::kRecord, .name = "row"};
  std::vector<Column> columns;
  std::set<std::string_view> names;
  const JsonObject members = LEVADA_TRY(JsonObject::Parse(types).While("mysqlType"));
  for (const auto& [name, json] : members.members) {
    if (!names.insert(name).second) return Fail(kBadData, "two columns are called {}", name);
    const std::string text = JsonText(json).value_or("");
    const SqlType sql(text);
    record.fields.emplace_back(name, avro::Nullable(TypeOf(sql)));
    Column& column = columns.emplace_back(avro::ColumnOf(name, *record.fields.back().type));
    if (sql.Is({"time", "datetime", "timestamp"})) column.scale = std::clamp(sql.Number(0, 0), 0, 6);
    if (sql.Is({"enum", "set"})) column.labels = sql.Labels();
    if (sql.name == "set") column.type = ValueType::kSet;
    if (column.type == ValueType::kSet || (column.type == ValueType::kText && !sql.Is({"enum", "null"}))) {
      column.source_type = text;
    }
  }
  return Declared{avro::Make(std::move(record)), std::move(columns), kCanalRules};
}

Result<Notice> OpenCanal(const JsonObject& message, std::string_view /*key*/) {
  const std::string type = message.Text("type").value_or("");
  Notice notice{.table = {message.Text("database").value_or(""), message.Text("table").value_or("")},
                .types = message.Get("mysqlType").value_or(""),
                .time = InstantOf(message.Integer("es"), std::chrono::milliseconds(1))};
  notice.key = LEVADA_TRY(message.Texts("pkNames"));
  if (type == "TRUNCATE") notice.kind = Notice::Kind::kTruncate;
  if (type == "TRUNCATE" || message.Get("isDdl") == "true" || (type == "QUERY" && !message.Get("data"))) {
    return notice;
  }
  if (type != "INSERT" && type != "UPDATE" && type != "DELETE") {
    return Fail(kBadData, "not Canal's: its type is none of INSERT, UPDATE, DELETE and TRUNCATE");
  }
  notice.kind = Notice::Kind::kRows;
  if (type != "INSERT") notice.op = type == "UPDATE" ? Op::kUpdate : Op::kDelete;
  if (!message.Get("data") && !message.Text("sql").value_or("").empty()) return notice;  // Only its SQL.

  const std::vector<std::string_view> rows =
      LEVADA_TRY(JsonItems(message.Get("data").value_or("")).While("data"));
  const std::vector<std::string_view> olds =
      LEVADA_TRY(JsonItems(message.Get("old").value_or("[]")).While("old"));
  if (type == "UPDATE" && !olds.empty() && olds.size() != rows.size()) {
    return Fail(kBadData, "its old and data differ in length");
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    JsonObject row = LEVADA_TRY(JsonObject::Parse(rows[i]).While("data"));
    if (type == "UPDATE") {
      notice.images.push_back(Overlaid(row, LEVADA_TRY(JsonObject::Parse(olds.empty() ? "{}" : olds[i]))));
    }
    notice.images.push_back(std::move(row));
  }
  return notice;
}

}  // namespace

const Dialect kCanalDialect{OpenCanal, DeclareCanal, kCanalRules};

}  // namespace levada::decode
