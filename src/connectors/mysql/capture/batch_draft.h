#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "base/byte_buffer.h"
#include "connectors/mysql/capture/row_plans.h"
#include "model/change_batch.h"

namespace levada::mysql {

/// A batch being gathered. Rows events stay as they came, so that the thread which reads the binlog only
/// copies them; Decode does the rest on any other.
class BatchDraft {
 public:
  [[nodiscard]] bool empty() const { return batch_.entries.empty(); }

  /// About the memory that the batch will take.
  [[nodiscard]] std::size_t weight() const { return weight_; }

  void Add(Entry entry);

  /// `plan` must have a decoder. With `cascades`, the plan's cascades follow the rows.
  void AddRows(const RowPlanPtr& plan, const EventRows& rows, Origin origin, bool cascades);

  /// Adds changes that are decoded already.
  void AddDecoded(ChangeBatch decoded, std::size_t weight);

  /// Marks the last change as the last of its transaction.
  void EndTransaction();

  Result<ChangeBatch> Decode() &&;

 private:
  struct Event {
    std::size_t entry = 0;  ///< Its RowRun, whose images are not counted yet.
    std::size_t start = 0;  ///< In `bytes_`.
    std::size_t size = 0;
    bool partial_json = false;
    bool cascades = false;
  };

  struct Table {
    RowPlanPtr plan;
    std::uint32_t index = 0;  ///< In `batch_.tables`.
    std::vector<Event> events;
  };

  Result<void> DecodeTable(const Table& table);
  Result<void> InsertCascades();

  ChangeBatch batch_;
  std::unordered_map<const RowPlan*, Table> tables_;
  ByteBuffer bytes_;
  std::size_t weight_ = 0;
  bool any_cascades_ = false;
};

}  // namespace levada::mysql
