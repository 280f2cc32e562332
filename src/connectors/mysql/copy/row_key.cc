#include "connectors/mysql/copy/row_key.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "connectors/mysql/copy/key_part.h"
#include "databases/mysql/client/sql_text.h"

namespace levada::mysql {
namespace {

/// The server compares the rest with a literal otherwise than its index orders them, or not exactly.
bool HasRanges(SqlType type) {
  using enum SqlType;
  constexpr std::array kTypes{kTinyInt, kSmallInt, kMediumInt, kInt,       kBigInt, kDecimal, kYear,
                              kDate,    kTime,     kDateTime,  kTimestamp, kChar,   kVarChar, kUuid};
  return std::ranges::contains(kTypes, type);
}

bool IsText(const ColumnDef& column) { return !column.charset.empty() && column.charset != "binary"; }

}  // namespace

std::optional<KeyCodec> KeyCodec::For(const TableDef& table) {
  const KeyDef* key = table.RowKey();
  if (key == nullptr) return std::nullopt;
  KeyCodec codec;
  codec.key_.name = table.name;
  codec.has_ranges_ = !key->is_prefix;
  for (const std::string& name : key->columns) {
    const std::optional<std::size_t> index = table.ColumnIndex(name);
    if (!index) return std::nullopt;
    const ColumnDef& column = table.columns[*index];
    codec.indexes_.push_back(*index);
    codec.key_.columns.push_back(column);
    codec.has_ranges_ &= HasRanges(column.type);
    codec.sorts_locally_ &= !IsText(column) && column.type != SqlType::kUuid;
    codec.has_converted_text_ |= IsText(column) && !column.charset.starts_with("utf8");
  }
  codec.schema_ = MakeSchema(codec.key_);
  return codec;
}

std::string KeyCodec::Signature() const {
  std::string signature;
  for (std::size_t i = 0; i < indexes_.size(); ++i) {
    const ColumnDef& column = key_.columns[i];
    signature +=
        fmt::format("{} {} {};", QuoteName(column.name), schema_->columns[i].source_type, column.charset);
  }
  return has_ranges_ ? signature : signature + "unordered";
}

std::optional<RowKey> KeyCodec::Encode(std::span<const Cell> cells) const {
  RowKey key;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const auto* note = std::get_if<Note>(&cells[i]);
    if (note != nullptr && !note->is_invalid_date()) return std::nullopt;
    AppendKeyPart(schema_->columns[i], cells[i], key);
  }
  return key;
}

std::vector<std::string> KeyCodec::Literals(const RowKey& key) const {
  ByteReader in(key);
  std::vector<std::string> literals;
  literals.reserve(indexes_.size());
  for (std::size_t i = 0; i < indexes_.size(); ++i) {
    literals.push_back(ReadKeyLiteral(key_.columns[i], schema_->columns[i], in));
  }
  return literals;
}

std::string KeyCodec::SqlColumns() const {
  std::string sql;
  for (const ColumnDef& column : key_.columns) sql += (sql.empty() ? "" : ", ") + QuoteName(column.name);
  return sql;
}

std::string KeyCodec::SqlEquals(const RowKey& key) const {
  return fmt::format("({}) = ({})", SqlColumns(), fmt::join(Literals(key), ", "));
}

std::string KeyCodec::SqlComparison(const RowKey& key, std::string_view strict, std::string_view last) const {
  const std::vector<std::string> literals = Literals(key);
  std::vector<std::string> cases;
  std::string earlier_equal;
  for (std::size_t i = 0; i < literals.size(); ++i) {
    const std::string column = QuoteName(key_.columns[i].name);
    cases.push_back(fmt::format("({}{} {} {})", earlier_equal, column,
                                i + 1 == literals.size() ? last : strict, literals[i]));
    earlier_equal += fmt::format("{} = {} AND ", column, literals[i]);
  }
  return fmt::format("({})", fmt::join(cases, " OR "));
}

Result<std::vector<std::string>> KeyCodec::ReadCollations(Connection& connection) const {
  if (sorts_locally_) return std::vector<std::string>(indexes_.size());
  std::string list;
  for (const ColumnDef& column : key_.columns) {
    list += list.empty() ? "" : ", ";
    list += IsText(column) ? fmt::format("COLLATION(MAX({}))", QuoteName(column.name)) : "MAX('')";
  }
  return connection.QueryRow(
      fmt::format("SELECT {} FROM {} WHERE FALSE", list, QuoteName(key_.name.database, key_.name.table)));
}

Result<std::vector<bool>> KeyCodec::UpTo(std::span<const RowKey> keys, const RowKey& bound,
                                         std::span<const std::string> collations,
                                         Connection& connection) const {
  std::vector<bool> answers;
  if (sorts_locally_) {
    for (const RowKey& key : keys) answers.push_back(key <= bound);
    return answers;
  }

  std::vector<std::string> limit = Literals(bound);
  for (std::size_t i = 0; i < limit.size() && i < collations.size(); ++i) {
    if (!collations[i].empty()) limit[i] += " COLLATE " + QuoteName(collations[i]);
  }
  constexpr std::size_t kMostQuestions = 500;
  constexpr std::size_t kLongestStatement = 512 << 10;
  while (answers.size() < keys.size()) {
    std::string sql;
    for (const RowKey& key :
         keys.subspan(answers.size(), std::min(kMostQuestions, keys.size() - answers.size()))) {
      sql += fmt::format("{} ({}) <= ({}) AS a", sql.empty() ? "SELECT" : ",", fmt::join(Literals(key), ","),
                         fmt::join(limit, ","));
      if (sql.size() > kLongestStatement) break;
    }
    for (const std::string& answer : LEVADA_TRY(connection.QueryRow(sql))) answers.push_back(answer == "1");
  }
  return answers;
}

}  // namespace levada::mysql
