#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "databases/mysql/client/connection.h"
#include "databases/mysql/schema/table_def.h"
#include "model/cell.h"

namespace levada::mysql {

/// A row's identity: equal exactly when the key's stored bytes are. Checkpoints hold this encoding.
using RowKey = std::string;

/// One table's key: how to make a RowKey, how to spell it in SQL, and how keys are ordered.
class KeyCodec {
 public:
  /// Nothing if the table has no key.
  static std::optional<KeyCodec> For(const TableDef& table);

  [[nodiscard]] std::span<const std::size_t> columns() const { return indexes_; }

  /// The key's columns as a table of their own.
  [[nodiscard]] const TableDef& table() const { return key_; }

  /// Whether the server can read a range of keys from the index, in order.
  [[nodiscard]] bool has_ranges() const { return has_ranges_; }

  /// Whether RowKeys sort as the server sorts the keys. Text does not: only the server knows its collations.
  [[nodiscard]] bool sorts_locally() const { return sorts_locally_; }

  /// Whether decoding a key's text to UTF-8 changes its bytes.
  [[nodiscard]] bool has_converted_text() const { return has_converted_text_; }

  /// Differs between any two definitions whose RowKeys cannot be compared.
  [[nodiscard]] std::string Signature() const;

  /// `cells` are the key's, with text as stored. Nothing if one is absent.
  [[nodiscard]] std::optional<RowKey> Encode(std::span<const Cell> cells) const;

  /// The key's columns with commas between, for ORDER BY.
  [[nodiscard]] std::string SqlColumns() const;

  /// Conditions on the table's rows, in the expanded form that every server turns into an index range.
  [[nodiscard]] std::string SqlAfter(const RowKey& key) const { return SqlComparison(key, ">", ">"); }
  [[nodiscard]] std::string SqlUpTo(const RowKey& key) const { return SqlComparison(key, "<", "<="); }
  [[nodiscard]] std::string SqlEquals(const RowKey& key) const;

  /// Each key column's collation as the server has it now; empty for one that is not text.
  Result<std::vector<std::string>> ReadCollations(Connection& connection) const;

  /// For each of `keys`, whether it is at or before `bound`. Asks the server unless keys sort locally.
  Result<std::vector<bool>> UpTo(std::span<const RowKey> keys, const RowKey& bound,
                                 std::span<const std::string> collations, Connection& connection) const;

 private:
  [[nodiscard]] std::vector<std::string> Literals(const RowKey& key) const;
  [[nodiscard]] std::string SqlComparison(const RowKey& key, std::string_view strict,
                                          std::string_view last) const;

  TableDef key_;
  SchemaPtr schema_;  ///< Of `key_`.
  std::vector<std::size_t> indexes_;
  bool has_ranges_ = true;
  bool sorts_locally_ = true;
  bool has_converted_text_ = false;
};

}  // namespace levada::mysql
