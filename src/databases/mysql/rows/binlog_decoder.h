#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "base/result.h"
#include "databases/mysql/rows/table_map.h"
#include "databases/mysql/rows/text_form.h"
#include "model/change_batch.h"

namespace levada::mysql {

/// The rows of one rows event.
struct EventRows {
  Op op = Op::kCreate;        ///< kCreate, kUpdate or kDelete.
  bool partial_json = false;  ///< From a PARTIAL_UPDATE_ROWS event.
  /// From the column count to the last row, uncompressed. ByteBuffer::kPadding bytes after it are readable.
  std::string_view bytes;
  std::uint32_t changes = 0;  ///< Set by Decode.
};

/// A plan for decoding one table's rows events. Immutable, and safe to use from many threads.
class BinlogDecoder {
 public:
  /// `table` is what `map.Confirm` returned, and `schema` is MakeSchema of it.
  static Result<BinlogDecoder> Make(const TableMap& map, const TableDef& table, SchemaPtr schema,
                                    TextForm text = TextForm::kUtf8);

  /// The images of all `events`, in order. Damaged input is a kBadData error, as is a partial JSON update
  /// whose before image lacks the document.
  Result<TableRows> Decode(std::span<EventRows> events) const;

  /// A cheap, generous guess at the memory that an event's rows take once decoded and written as JSON, with
  /// `wrapping` more bytes round each.
  [[nodiscard]] std::size_t Weigh(const EventRows& event, std::size_t wrapping = 0) const;

 private:
  struct Plan;
  class Batch;

  explicit BinlogDecoder(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}

  std::shared_ptr<const Plan> plan_;
};

}  // namespace levada::mysql
