#pragma once

#include <cstdint>
#include <string>

#include "base/result.h"
#include "connectors/hudi/table/table.h"
#include "connectors/hudi/write/row_keys.h"
#include "connectors/hudi/write/script.h"

namespace levada::hudi {

/// The keys and places that the writer of a table will give some rows. Every task must find the same for a
/// row, or its key could end up in two groups.
class Addressing {
 public:
  /// `layout` must outlive the result. `stored` are the table's fields, if it has any yet.
  static Result<Addressing> Of(const Layout& layout, const FieldsPtr& stored, const BatchPtr& rows);

  /// Differs wherever the addresses of rows that have the fields `incoming` may.
  static std::string Signature(const Layout& layout, const FieldsPtr& stored, const arrow::Schema& incoming);

  [[nodiscard]] const RowKeys& keys() const { return keys_; }

  /// Replaces `place` with that of the edit: see Lane.
  Result<void> Place(const Edit& edit, std::string& place) const;

  /// Replaces `key` with the one that the edit leaves, and gives the image that has it. An update may have it
  /// in only one.
  std::uint32_t Key(const Edit& edit, std::string& key) const;

 private:
  Addressing(const Layout& layout, BatchPtr rows)
      : layout_(layout), rows_(std::move(rows)), keys_(layout, *rows_) {}

  const Layout& layout_;
  BatchPtr rows_;
  RowKeys keys_;
};

}  // namespace levada::hudi
