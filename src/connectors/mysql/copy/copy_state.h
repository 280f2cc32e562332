#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "connectors/mysql/copy/row_key.h"

namespace levada::mysql {

/// Which of one table's rows have been copied. Changes to those are passed on; changes to the rest are not.
struct TableProgress {
  [[nodiscard]] bool started() const { return frontier || scanned || torn; }

  std::optional<RowKey> frontier;  ///< Every key up to this one is copied,
  bool scanned = false;            ///< or every key at all,
  std::set<RowKey> holes;  ///< but for these, whose logged images were partial and must be read again.

  /// Rows beyond all that have been passed on, so a resumed copy must begin again with a truncation.
  bool torn = false;

  std::string key_signature;  ///< The keys above mean something only under this key and these collations.
  std::vector<std::string> collations;
};

/// What is left of a copy. Tables are finished one at a time, so only the first can have progress.
/// Cheap to copy.
struct CopyState {
  [[nodiscard]] std::span<const TableName> remaining() const { return std::span(*tables).subspan(finished); }

  /// Drops the remaining tables for which `keep` is false, and their progress.
  void Retain(const std::function<bool(const TableName&)>& keep);
  void Append(std::span<const TableName> names);

  std::shared_ptr<const std::vector<TableName>> tables = std::make_shared<const std::vector<TableName>>();
  std::size_t finished = 0;
  TableProgress progress;
};

}  // namespace levada::mysql
