#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_reader.h"
#include "connectors/hudi/format/layout.h"
#include "connectors/hudi/store/arrow_calls.h"
#include "formats/avro/binary.h"

namespace levada::hudi {

/// The most bytes of a rank, which is enough for a time as text or a UUID.
inline constexpr std::size_t kMostRankBytes = 40;

/// A row's ordering values, as bytes that compare as they do. Null is lowest.
using Rank = std::array<char, kMostRankBytes>;

inline bool IsBelow(const Rank& a, const Rank& b) {
  return std::memcmp(a.data(), b.data(), kMostRankBytes) < 0;
}

/// The bytes of a rank of `type`. 0 if its values have no order.
std::size_t RankBytes(const arrow::DataType& type);

/// Calls `take` for each item of the Avro array that starts `in`.
void ForEachItem(ByteReader& in, const auto& take) {
  while (std::int64_t count = avro::ReadLong(in)) {
    if (count < 0) avro::ReadLong(in);  // The size of the items.
    for (; count != 0 && in.ok(); count += count < 0 ? 1 : -1) take();
  }
}

/// The values of a record that say nothing, and leave the row's as they are.
enum class Gaps : std::uint8_t { kNone, kNulls, kUnavailable };

/// What Debezium sends for a large PostgreSQL value that has not changed.
inline constexpr std::string_view kUnavailableValue = "__debezium_unavailable_value";

/// How Hudi merges two versions of a row, in a table of some payload and version.
struct MergeRule {
  /// `fields` are the table's, if it has any yet.
  static MergeRule Of(const Layout& layout, const FieldsPtr& fields = nullptr);

  /// Takes the ordering value of a deletion from a delete block. Nothing if it wins whatever the row's.
  std::optional<Rank> ReadRank(ByteReader& in) const;

  /// Which of the values are gaps. Empty if none is.
  [[nodiscard]] std::vector<bool> GapsIn(const arrow::Array& values) const;

  std::vector<std::string> ordering;
  bool is_ordered = false;   ///< The higher rank wins, and otherwise the later record.
  bool orders_logs = false;  ///< That holds among the records of logs, even if not against the base file.
  bool orders_deletions = false;  ///< It holds for the deletions of a delete block.
  bool is_sequence = false;       ///< The ordering is text such as `000003.154`, which is two numbers.
  Gaps gaps = Gaps::kNone;
  bool fills_logs = false;  ///< Gaps are filled from older logs too, and not only from the base file.
  std::string delete_column;
  std::string delete_value;
  FieldsPtr columns;  ///< Those of the table that ranks and deletions are read from.
};

/// What a rule makes of each of some rows. Both must outlive it.
class RowMerits {
 public:
  RowMerits(const MergeRule& rule, const arrow::RecordBatch& rows);

  /// The first ordering column in which the row has no value. Null if there is none.
  [[nodiscard]] const std::string* Unranked(std::size_t row) const;

  /// False if the values take more than kMostRankBytes, and then the rank is that of their start.
  bool RankOf(std::size_t row, Rank& rank) const;

  /// Whether the row has `_hoodie_is_deleted` set, or the rule's marker.
  [[nodiscard]] bool IsDeletion(std::size_t row) const;

 private:
  const MergeRule& rule_;
  std::vector<ArrayPtr> ordering_;
  std::shared_ptr<arrow::BooleanArray> deleted_;
  std::shared_ptr<arrow::StringArray> marks_;
};

}  // namespace levada::hudi
