#include "databases/mysql/schema/labels.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <set>

#include "base/log.h"
#include "base/strings.h"
#include "databases/mysql/client/connection.h"
#include "databases/mysql/client/sql_text.h"
#include "databases/mysql/text/charset.h"

namespace levada::mysql {
namespace {

/// Keeps a label that no row holds from costing a scan of a large table.
constexpr int kRowsSearched = 100'000;

/// A recursive query's column takes its type from the seed, so numbers stored in it become labels.
std::string LabelsByNumberQuery(const TableName& table, const ColumnDef& column,
                                const std::set<std::size_t>& wanted) {
  std::vector<std::string> numbers;
  numbers.reserve(wanted.size());
  for (const std::size_t index : wanted) {
    numbers.push_back(
        fmt::format("SELECT {} AS n", column.type == SqlType::kSet ? std::uint64_t{1} << index : index + 1));
  }
  return fmt::format(
      "WITH RECURSIVE labels (seed, label) AS (SELECT 1, t.{} FROM (SELECT 1) one LEFT JOIN {} t ON FALSE"
      " UNION ALL SELECT 0, n FROM labels, ({}) numbers WHERE seed) SELECT CAST(label AS UNSIGNED), label "
      "FROM labels",
      QuoteName(column.name), QuoteName(table.database, table.table), fmt::join(numbers, " UNION ALL "));
}

std::string LabelsInRowsQuery(const TableName& table, const ColumnDef& column) {
  return fmt::format(
      "SELECT n, MIN(label) FROM (SELECT CAST({0} AS UNSIGNED) AS n, CAST({0} AS BINARY) AS label FROM {1} "
      "LIMIT {2})"
      " first_rows GROUP BY n",
      QuoteName(column.name), QuoteName(table.database, table.table), kRowsSearched);
}

/// Takes the labels that one value shows off `wanted`.
void Learn(std::uint64_t number, std::string_view text, ColumnDef& column, std::set<std::size_t>& wanted) {
  if (column.type == SqlType::kEnum) {
    if (wanted.erase(number - 1) != 0) column.labels[number - 1] = text;
    return;
  }
  for (; number != 0; number &= number - 1) {
    const std::size_t index = std::countr_zero(number);
    const std::string_view label = text.substr(0, text.find(','));
    if (wanted.erase(index) != 0) column.labels[index] = label;
    text.remove_prefix(std::min(text.size(), label.size() + 1));
  }
}

}  // namespace

bool MayBeGarbled(std::string_view label, std::string_view charset) {
  const Charset* known = Charset::Named(charset);
  return label.contains('?') && (known == nullptr || known->CanHold("\U00010000"));
}

Result<void> RecoverLabels(Connection& connection, const TableName& table, ColumnDef& column) {
  std::set<std::size_t> wanted;
  for (std::size_t i = 0; i < column.labels.size(); ++i) {
    if (MayBeGarbled(column.labels[i], column.charset)) wanted.insert(i);
  }
  const Charset* charset = Charset::Named(column.charset);
  if (wanted.empty() || charset == nullptr) return {};

  const ServerVersion version = connection.version();
  const bool by_number = version.number >= (version.mariadb ? 100300 : 90000);
  LEVADA_TRY(connection.ForEachRow(
      by_number ? LabelsByNumberQuery(table, column, wanted) : LabelsInRowsQuery(table, column),
      [&](std::span<const std::string_view> row) {
        Learn(ParseNumber<std::uint64_t>(row[0]).value_or(0), charset->ToUtf8(row[1]), column, wanted);
      }));

  for (const std::size_t index : wanted) {
    log::Warn(
        "label {} of {}.{} is taken to be '{}', but this server also shows '?' for characters such as emoji. "
        "If it "
        "holds one, declare the column again with ALTER TABLE ... MODIFY while levada runs",
        index + 1, table, column.name, column.labels[index]);
  }
  return {};
}

}  // namespace levada::mysql
