#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/byte_buffer.h"
#include "base/result.h"
#include "databases/mysql/client/connection.h"
#include "databases/mysql/rows/binlog_decoder.h"

namespace levada::mysql {

/// Row packets of a scan, kept until they are decoded.
struct ScannedRows {
  void Append(std::string_view packet) {
    packets.AppendValue(static_cast<std::uint32_t>(packet.size()));
    packets.Append(packet);
    ++count;
  }

  ByteBuffer packets;  ///< Each after its length.
  std::size_t count = 0;
};

/// A plan for reading a table by SELECT, which gives the very values that BinlogDecoder gives for the same
/// rows. Immutable, and safe to use from many threads.
class ScanDecoder {
 public:
  /// `schema` is MakeSchema of `table`.
  static Result<ScanDecoder> Make(const TableDef& table, SchemaPtr schema, TextForm text = TextForm::kUtf8);

  /// What to put between SELECT and FROM. It gives no column an alias.
  [[nodiscard]] const std::string& select_list() const;

  /// `fields` that do not suit the table, as after DDL, are a kBadData error.
  Result<TableRows> Decode(std::span<const ResultField> fields, const ScannedRows& rows) const;

 private:
  struct Plan;

  explicit ScanDecoder(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}

  std::shared_ptr<const Plan> plan_;
};

}  // namespace levada::mysql
