#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "databases/session.h"

/// Reads a table in the order of its key, so that a copy can go on from where it was.
namespace levada::sql {

/// The ValueText of each column of a row's key. Empty for the place before the first row.
using KeyPlace = std::vector<std::string>;

/// The condition that a row's key comes after `place`.
Result<std::string> KeyIsAfter(Engine engine, const TableSchema& schema, const KeyPlace& place);

/// How much one statement reads.
enum class Stride : std::uint8_t {
  kUnordered,  ///< All, in no order, and so from the start.
  kWhole,
  kLong,   ///< So many rows that it holds locks and old versions only briefly.
  kShort,  ///< One fetch, so that nothing is held while the rows are passed on.
};

/// `wanted`, unless no index keeps the key unique, or the table's writers would wait for its reader.
Result<Stride> ChooseStride(Session& session, const Relation& relation, Stride wanted);

struct KeyScan {
  /// Takes some rows, and the place after them, which is empty if they come in no order.
  using Visitor = std::function<Result<void>(Fetched, const KeyPlace&)>;

  [[nodiscard]] Result<void> Run(Session& session, const Relation& relation, const Visitor& visit) const;

  std::string_view condition = "TRUE";
  KeyPlace after;
  Stride stride = Stride::kUnordered;
  std::size_t fetch_bytes = 0;
};

}  // namespace levada::sql
