#include "databases/mysql/describer.h"

#include <algorithm>
#include <set>

#include "databases/mysql/client/client_errors.h"
#include "databases/mysql/client/sql_text.h"
#include "databases/mysql/rows/wire_type.h"
#include "databases/mysql/schema/catalog_loader.h"
#include "databases/mysql/text/charset.h"
#include "databases/relations.h"

namespace levada::mysql {
namespace {

/// A table's CREATE statement less the part that changes as rows are inserted.
std::string WithoutCounter(std::string statement) {
  constexpr std::string_view kCounter = " AUTO_INCREMENT=";
  const std::size_t start = statement.find(kCounter, statement.find("\n) ENGINE="));
  if (start == std::string::npos) return statement;
  return statement.erase(start, statement.find(' ', start + 1) - start);
}

std::optional<SqlType> TypeOf(WireType type) {
  using enum WireType;
  static const std::map<WireType, SqlType> kTypes = {
      {kTiny, SqlType::kTinyInt},      {kShort, SqlType::kSmallInt},      {kInt24, SqlType::kMediumInt},
      {kLong, SqlType::kInt},          {kLongLong, SqlType::kBigInt},     {kFloat, SqlType::kFloat},
      {kDouble, SqlType::kDouble},     {kDecimal, SqlType::kDecimal},     {kBit, SqlType::kBit},
      {kYear, SqlType::kYear},         {kDate, SqlType::kDate},           {kTime, SqlType::kTime},
      {kDateTime, SqlType::kDateTime}, {kTimestamp, SqlType::kTimestamp}, {kJson, SqlType::kJson},
      {kGeometry, SqlType::kGeometry}, {kVector, SqlType::kVector},       {kVarChar, SqlType::kVarChar},
      {kVarString, SqlType::kVarChar}, {kString, SqlType::kVarChar},      {kTinyBlob, SqlType::kLongText},
      {kBlob, SqlType::kLongText},     {kMediumBlob, SqlType::kLongText}, {kLongBlob, SqlType::kLongText}};
  const auto found = kTypes.find(type);
  return found == kTypes.end() ? std::nullopt : std::optional(found->second);
}

Result<ColumnDef> ColumnOf(const ResultField& field, ServerVersion version) {
  constexpr std::uint32_t kMostDigits = 65;
  const std::optional<SqlType> type = TypeOf(static_cast<WireType>(field.type));
  const Charset* charset = Charset::OfCollation(field.collation, version.mariadb);
  if (!type || (HasCharset(*type) && charset == nullptr)) {
    return Fail(ErrorKind::kConfig, "the type of column '{}' is not known", field.name)
        .Hint("give it one with CAST");
  }
  ColumnDef column{.name = field.name, .type = *type, .nullable = field.nullable};
  const auto length = static_cast<std::uint32_t>(field.length);
  if (*type <= SqlType::kBigInt) {
    column.is_unsigned = field.is_unsigned;
    if (*type == SqlType::kTinyInt && length == 1) column.display_width = 1;
  } else if (*type == SqlType::kDecimal) {
    const std::uint32_t signs = (field.decimals > 0 ? 1 : 0) + (field.is_unsigned ? 0 : 1);
    column.length = std::clamp(std::max(length, signs) - signs, std::max(field.decimals, 1U), kMostDigits);
    column.scale = static_cast<int>(field.decimals);
  } else if (*type >= SqlType::kTime && *type <= SqlType::kTimestamp) {
    column.scale = static_cast<int>(std::min(field.decimals, 6U));
  } else if (*type == SqlType::kBit) {
    column.length = length;
  } else if (*type == SqlType::kVector) {
    column.length = length / sizeof(float);
  } else if (HasCharset(*type)) {
    column.charset = charset->name();
    if (*type == SqlType::kVarChar) column.length = length / charset->max_bytes_per_character();
  }
  return column;
}

/// From a row of SHOW FULL COLUMNS.
void NoteFacts(const TableDef& table, std::span<const std::string_view> row,
               std::span<sql::ColumnFacts> facts) {
  enum Field : std::uint8_t { kName = 0, kCollation = 2, kDefault = 5, kExtra = 6 };
  const std::optional<std::size_t> column = table.ColumnIndex(row[kName]);
  if (!column) return;
  facts[*column] = {.is_generated = row[kExtra].contains(" GENERATED"),
                    .is_serial = row[kExtra].contains("auto_increment"),
                    .has_default = row[kDefault].data() != nullptr,
                    .collation = std::string(row[kCollation])};
}

/// From the rows of SHOW INDEX.
std::vector<sql::Index> IndexesOf(const TableDef& table, std::span<const Connection::Row> parts) {
  enum Field : std::uint8_t { kNonUnique = 1, kName = 2, kColumn = 4, kPrefix = 7, kType = 10 };
  std::vector<sql::Index> indexes;
  std::set<std::string> partial;
  for (const Connection::Row& row : parts) {
    if (indexes.empty() || indexes.back().name != row[kName])
      indexes.push_back({.name = row[kName], .is_unique = row[kNonUnique] == "0"});
    const std::optional<std::size_t> column = table.ColumnIndex(row[kColumn]);
    if (column && row[kPrefix].empty() && row[kType] != "FULLTEXT" && row[kType] != "SPATIAL") {
      indexes.back().columns.push_back(*column);
    } else {
      partial.insert(row[kName]);
    }
  }
  std::erase_if(indexes, [&](const sql::Index& index) { return partial.contains(index.name); });
  return indexes;
}

bool IsAboutTheTable(const Error& error) {
  return error.kind() != ErrorKind::kTransient && error.kind() != ErrorKind::kStopped;
}

}  // namespace

Result<std::optional<sql::Relation>> Describer::Describe(const TableName& table) {
  Result<Connection::Row> shown =
      connection_->QueryRow("SHOW CREATE TABLE " + QuoteName(table.database, table.table));
  if (!shown && !IsAboutTheTable(shown.error())) return std::move(shown).error();
  if (!shown && (connection_->error_code() == kNoSuchDatabase || connection_->error_code() == kNoSuchTable))
    return std::nullopt;
  // A view may be read by an account that cannot see its statement, which does not give its types anyway.
  const bool is_table = shown && shown->size() == 2;
  if (!is_table) return LEVADA_TRY(DescribeAfresh(table));

  std::string statement = WithoutCounter(std::move(shown->back()));
  Known& known = known_[table];
  if (known.statement != statement) {
    known.relation = LEVADA_TRY(DescribeAfresh(table));
    known.statement = std::move(statement);
  }
  return known.relation;
}

Result<sql::Relation> Describer::DescribeResult(std::string from, const TableName& as) {
  TableDef table = LEVADA_TRY(DefineResult(from, as));
  sql::Relation relation{.schema = MakeSchema(table), .from = std::move(from)};
  relation.facts.resize(table.columns.size());
  relation.plan = std::make_shared<const TablePlan>(std::move(table));
  return relation;
}

Result<sql::Relation> Describer::DescribeAfresh(const TableName& table) {
  sql::Relation relation{.from = QuoteName(table.database, table.table)};
  const TableDefPtr loaded = LEVADA_TRY(LoadTable(*connection_, table)).table;
  TableDef definition = loaded ? *loaded : LEVADA_TRY(DefineResult(relation.from, table));
  relation.facts.resize(definition.columns.size());
  std::vector<Connection::Row> index_parts;
  const std::string name = QuoteName(definition.name.database, definition.name.table);
  const auto take = [&](std::size_t request, std::span<const std::string_view> row) {
    if (request == 0) NoteFacts(definition, row, relation.facts);
    if (request == 1) index_parts.emplace_back(row.begin(), row.end());
  };
  LEVADA_TRY(
      connection_->ForEachRow({{{"SHOW FULL COLUMNS FROM " + name}, {"SHOW INDEX FROM " + name}}}, take));
  relation.indexes = IndexesOf(definition, index_parts);
  relation.schema = MakeSchema(definition);
  if (!loaded) {
    const std::vector<Column>& columns = relation.schema->columns;
    relation.schema = TableSchema::Make(table, columns, sql::ChooseKey(columns, relation.indexes));
  }
  relation.plan = std::make_shared<const TablePlan>(std::move(definition));
  return relation;
}

Result<TableDef> Describer::DefineResult(const std::string& from, const TableName& as) {
  const std::vector<ResultField> fields =
      LEVADA_TRY(connection_->BeginScan(fmt::format("SELECT * FROM {} LIMIT 0", from)));
  LEVADA_TRY(connection_->SkipScan());
  TableDef table{.name = as};
  for (const ResultField& field : fields)
    table.columns.push_back(LEVADA_TRY(ColumnOf(field, connection_->version())));
  return table;
}

}  // namespace levada::mysql
