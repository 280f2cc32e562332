#include "connectors/sql/sink/design.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "formats/avro/columns.h"
#include "formats/sql_facts.h"
#include "model/source_types.h"

namespace levada::sql {
namespace {

using enum ValueType;

/// The most characters or bytes of a value, if the source limits them.
std::optional<int> LengthOf(const Column& column) {
  const std::string_view type = column.source_type;
  const std::size_t open = type.find('(');
  constexpr auto kLimited = std::to_array<std::string_view>(
      {"char", "varchar", "character", "character varying", "binary", "varbinary"});
  if (type == "uuid") return 36;
  if (type.starts_with("inet") && !type.ends_with(']')) return 49;
  if (!type.ends_with(')') || !std::ranges::contains(kLimited, type.substr(0, open))) return std::nullopt;
  return ParseNumber<int>(type.substr(open + 1, type.size() - open - 2)).transform([](int length) {
    return std::max(length, 1);
  });
}

/// `longest` is the limit beyond which text and bytes are kept outside the row.
std::string MySqlType(const Column& column, bool are_records, int longest) {
  constexpr auto kIntegers = std::to_array<std::string_view>({"tinyint", "smallint", "int", "bigint"});
  const int scale = column.scale.value_or(0);
  switch (column.type) {
    case kFloat:
    case kDouble:
      if (column.scale && column.source_type.contains(',')) return column.source_type;
      return column.type == kFloat ? "float" : "double";
    case kDecimal:
      if (column.precision > 65 || scale > 30) return "longtext";
      return fmt::format("decimal({},{})", std::max(column.precision, scale), scale);
    case kBit:
      return fmt::format("bit({})", column.precision);
    case kYear:
      return "year";
    case kDate:
      return "date";
    case kTime:
      return fmt::format("time({})", scale);
    case kDateTime:
    case kTimestamp: {
      // TIMESTAMP ends in 2038, so it is only for what came from one.
      const bool is_own = column.type == kTimestamp && !are_records && TypeName(column) == "timestamp" &&
                          !column.source_type.contains("zone");
      return fmt::format("{}({})", is_own ? "timestamp" : "datetime", scale);
    }
    case kEnum:
    case kSet:
      if (column.labels.empty()) return "longtext";
      return fmt::format("{}({})", column.type == kEnum ? "enum" : "set", QuotedLabels(column.labels));
    case kJson:
      return "json";
    case kGeometry:
      return "geometry";
    case kText:
    case kBytes:
    case kVector:
      if (const auto length = LengthOf(column); length && *length <= longest)
        return fmt::format("{}({})", column.type == kText ? "varchar" : "varbinary", *length);
      return column.type == kText ? "longtext" : "longblob";
    default:
      if (column.source_type == source_types::kBoolean || column.source_type == source_types::kTinyBoolean)
        return std::string(source_types::kTinyBoolean);
      return fmt::format("{}{}", kIntegers[std::to_underlying(column.type) % kIntegers.size()],
                         IsUnsigned(column.type) ? " unsigned" : "");
  }
}

/// Whether a type that the model holds as text is one that every PostgreSQL has.
bool IsBuiltIntoPostgres(std::string_view type) {
  constexpr auto kScalars = std::to_array<std::string_view>(
      {"uuid", "inet", "cidr", "macaddr", "interval", "numeric", "time with time zone", "xml", "tsvector"});
  constexpr auto kElements = std::to_array<std::string_view>(
      {"smallint", "integer", "bigint", "real", "double precision", "boolean", "text", "date", "jsonb"});
  const bool is_array = type.ends_with("[]");
  if (is_array) type.remove_suffix(2);
  return std::ranges::contains(kScalars, type) || (is_array && std::ranges::contains(kElements, type));
}

std::string PostgresType(const Column& column) {
  const int scale = column.scale.value_or(0);
  switch (column.type) {
    case kInt8:
      return column.source_type == source_types::kBoolean ? "boolean" : "smallint";
    case kUInt8:
    case kInt16:
    case kYear:
      return "smallint";
    case kUInt16:
    case kInt32:
      return "integer";
    case kUInt32:
    case kInt64:
      return "bigint";
    case kUInt64:
    case kBit:
      return column.type == kBit && column.precision < 64 ? "bigint" : "numeric(20,0)";
    case kFloat:
      return "real";
    case kDouble:
      return "double precision";
    case kDecimal:
      return fmt::format("numeric({},{})", std::max(column.precision, scale), scale);
    case kDate:
      return "date";
    case kTime:  // MySQL's may be negative, or longer than a day.
      return column.source_type.contains("zone") ? fmt::format("time({}) without time zone", scale)
                                                 : "interval";
    case kDateTime:
    case kTimestamp:
      return fmt::format("timestamp({}) {} time zone", scale, column.type == kTimestamp ? "with" : "without");
    case kJson:
      return column.source_type == "jsonb" ? "jsonb" : "json";
    case kText:
      if (IsBuiltIntoPostgres(column.source_type)) return column.source_type;
      if (const auto length = LengthOf(column)) return fmt::format("character varying({})", *length);
      return "text";
    case kEnum:
    case kSet:
      return "text";
    default:
      return "bytea";
  }
}

/// What is not TEXT would round a decimal, and an integer of more than 63 bits.
std::string SqliteType(const Column& column) {
  if (column.type < kUInt64 || column.type == kYear || (column.type == kBit && column.precision < 64))
    return "INTEGER";
  if (column.type == kFloat || column.type == kDouble) return "REAL";
  return column.type >= kBytes ? "BLOB" : "TEXT";
}

void ChooseType(const Server& server, const Column& source, bool are_records, int longest,
                DesignedColumn& to) {
  if (!server.is_mysql()) {
    std::string sql = server.is_sqlite() ? SqliteType(source) : PostgresType(source);
    to.type = Type::Parse(server, to.is_key && sql == "json" ? "text" : sql);
    return;
  }
  constexpr int kLongestInRow = 16'000;
  std::string sql =
      MySqlType(source, are_records, to.is_key ? kLongestInRow : std::min(longest, kLongestInRow));
  if (to.is_key && sql == "json") sql = "longtext";
  to.type = Type::Parse(server, sql, source.labels);
  to.attributes = "";
  if (to.type.kind == Type::Kind::kEnum || to.type.kind == Type::Kind::kSet) {
    to.attributes = " CHARACTER SET utf8mb4 COLLATE utf8mb4_bin";
    if (to.type.kind == Type::Kind::kEnum) to.type.labels.emplace_back();  // The invalid value.
  } else if (to.type.kind == Type::Kind::kText && sql != "json") {
    to.attributes = " CHARACTER SET utf8mb4";
    if (!to.is_key) return;
    to.attributes += " COLLATE " + server.exact_collation;
    if (!server.exact_collation.empty()) return;
    to.attributes = "";
    to.type = Type::Parse(
        server, to.type.length == 0 ? "longblob" : fmt::format("varbinary({})", *MySqlWidth(to.type)));
  }
}

/// A row has at most 65,535 bytes, and InnoDB keeps in half a page all values that cannot exceed 255.
bool FitsMySqlRow(const std::vector<DesignedColumn>& columns) {
  constexpr std::size_t kPointer = 40;
  std::size_t in_row = 0;
  std::size_t in_page = 0;
  for (const DesignedColumn& column : columns) {
    const std::size_t width = MySqlWidth(column.type).value_or(kPointer);
    in_row += width;
    in_page += width > 255 ? kPointer : width;
  }
  return in_row < 60'000 && in_page < 7'500;
}

bool FitsMySqlIndex(const Design& design) {
  std::size_t bytes = 0;
  for (const std::string& name : design.key)
    bytes += MySqlWidth(design.Find(name)->type).value_or(UINT32_MAX);
  return bytes <= kMySqlIndexBytes;
}

void AddReferences(const SinkSettings& settings, const TableSchema& source, Design& design) {
  for (const ForeignKey& key : source.foreign_keys) {
    if (key.on_delete == ReferentialAction::kNone && key.on_update == ReferentialAction::kNone) continue;
    Names names;
    if (settings.shard) names.push_back(settings.shard->column);
    for (const std::string& column : key.columns) names.push_back(settings.TargetColumn(column));
    const bool is_whole =
        std::ranges::all_of(names, [&](const auto& name) { return design.Find(name) != nullptr; });
    if (is_whole && !Leads(names, design.key) && !std::ranges::contains(design.references, names))
      design.references.push_back(std::move(names));
  }
}

Result<void> CheckNames(const Server& server, const Design& design, const TableName& source) {
  for (const DesignedColumn& column : design.columns) {
    if (design.Find(column.name) != &column) {
      return Fail(ErrorKind::kConfig, "the target of {} would have two columns named '{}'", source,
                  column.name)
          .Hint("give one of them another name in `columns`");
    }
    if (server.is_postgres() && column.name.size() > kLongestPostgresName) {
      return Fail(ErrorKind::kConfig, "PostgreSQL would cut the name of the column '{}' of {}", column.name,
                  source)
          .Hint("give it one of at most {} bytes in `columns`", kLongestPostgresName);
    }
  }
  return {};
}

}  // namespace

bool Leads(const Names& names, const Names& index) {
  return std::ranges::mismatch(names, index, EqualsIgnoringCase).in1 == names.end();
}

std::optional<std::size_t> MySqlWidth(const Type& type) {
  if (type.kind == Type::Kind::kJson || (type.is_string() && (type.length == 0 || type.counts_bytes)))
    return std::nullopt;
  if (type.is_string()) return type.length * (type.kind == Type::Kind::kText ? 4 : 1);
  return type.kind == Type::Kind::kDecimal ? 30 : 8;
}

const DesignedColumn* Design::Find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      columns, [&](const auto& column) { return EqualsIgnoringCase(column.name, name); });
  return found == columns.end() ? nullptr : &*found;
}

Result<Design> Design::For(const Server& server, const SinkSettings& settings, const TableSchema& source,
                           bool are_records) {
  const std::vector<std::size_t> key = LEVADA_TRY(settings.KeyOf(source));
  Design design;
  std::vector<Column> models;
  const auto add = [&](DesignedColumn column, Column model) {
    design.columns.push_back(std::move(column));
    models.push_back(std::move(model));
  };
  if (settings.shard) {
    const std::size_t length = std::max<std::size_t>(64, settings.shard->value.size());
    add({.name = settings.shard->column, .is_key = true},
        {.source_type = fmt::format("varchar({})", length)});
    if (!key.empty()) design.key.push_back(settings.shard->column);
  }
  for (std::size_t i = 0; i < source.columns.size(); ++i) {
    const Column& column = source.columns[i];
    const bool is_key = std::ranges::contains(key, i);
    DesignedColumn designed{.name = settings.TargetColumn(column.name),
                            .is_key = is_key,
                            .source = i,
                            .is_untyped = column.source_type == avro::kUntyped && !is_key};
    if (!designed.name.empty()) add(std::move(designed), column);
  }
  for (const std::string& name : settings.import_time) add({.name = name}, {.type = kTimestamp, .scale = 6});
  for (const std::size_t column : key)
    design.key.push_back(settings.TargetColumn(source.columns[column].name));
  LEVADA_TRY(CheckNames(server, design, source.name));

  for (const int longest : {INT32_MAX, 255, 10}) {
    for (std::size_t i = 0; i < models.size(); ++i)
      ChooseType(server, models[i], are_records, longest, design.columns[i]);
    if (!server.is_mysql() || FitsMySqlRow(design.columns)) break;
  }
  design.is_key_unique = !server.is_mysql() || FitsMySqlIndex(design);
  AddReferences(settings, source, design);
  return design;
}

}  // namespace levada::sql
