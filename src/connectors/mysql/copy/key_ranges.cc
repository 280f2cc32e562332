#include "connectors/mysql/copy/key_ranges.h"

#include <utility>

#include "base/strings.h"
#include "databases/mysql/client/sql_text.h"

namespace levada::mysql {
namespace {

/// Integers with wider gaps than this, on average, are likely to lie in clumps.
constexpr std::uint64_t kMostValuesPerRow = 4;

/// By arithmetic, which reads no rows. Empty unless the key is one integer, about as dense as a counter.
Result<std::vector<std::string>> CutEvenly(const ScanPlan& plan, Connection& connection,
                                           std::uint64_t estimate, std::uint64_t rows) {
  std::vector<std::string> ranges;
  const auto& key = plan.key->table().columns;
  if (key.size() > 1 || key.front().type > SqlType::kBigInt) return ranges;
  const std::string name = QuoteName(key.front().name);
  const Connection::Row edges = LEVADA_TRY(
      connection.QueryRow(fmt::format("SELECT MIN({0}), MAX({0}) FROM {1}", name,
                                      QuoteName(plan.table->name.database, plan.table->name.table))));
  const std::optional<std::int64_t> least = ParseNumber<std::int64_t>(edges.at(0));
  const std::optional<std::int64_t> most = ParseNumber<std::int64_t>(edges.at(1));
  if (!least || !most) return ranges;
  const std::uint64_t span = static_cast<std::uint64_t>(*most) - static_cast<std::uint64_t>(*least);
  const std::uint64_t count = (estimate / rows) + 1;
  if (span < count || span / kMostValuesPerRow > estimate) return ranges;

  std::string after = "TRUE";
  for (std::uint64_t number = 1; number < count; ++number) {
    const std::int64_t edge = *least + static_cast<std::int64_t>(span / count * number);
    ranges.push_back(fmt::format("WHERE {} AND {} <= {}", after, name, edge));
    after = fmt::format("{} > {}", name, edge);
  }
  ranges.push_back("WHERE " + after);
  return ranges;
}

}  // namespace

Result<std::vector<std::string>> CutIntoRanges(const ScanPlan& plan, Connection& connection,
                                               std::uint64_t estimate, std::uint64_t rows) {
  if (!plan.key || !plan.key->has_ranges()) return std::vector<std::string>(1);
  std::vector<std::string> ranges = LEVADA_TRY(CutEvenly(plan, connection, estimate, rows));
  if (!ranges.empty()) return ranges;
  std::optional<RowKey> after;
  do {
    std::optional<RowKey> last = LEVADA_TRY(FindEndOfRange(plan, connection, after, rows));
    ranges.push_back(SqlRange(plan, after, last));
    after = std::move(last);
  } while (after);
  return ranges;
}

}  // namespace levada::mysql
