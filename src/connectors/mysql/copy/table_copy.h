#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "connectors/mysql/copy/chunk.h"
#include "connectors/mysql/copy/copy_state.h"
#include "connectors/mysql/copy/overlay.h"
#include "model/change_batch.h"

namespace levada::mysql {

/// The two steps that make a copy exact, for one table: holding back changes to rows that are not yet copied,
/// and merging them into the chunk that holds those rows. A key that no change touched since a chunk's floor
/// has the same value in the chunk's view as at the merge, and any other key takes its last logged image.
class TableCopy {
 public:
  /// Passes on rows that were read, of about `bytes` before decoding. The progress already counts them.
  using Deliver = std::function<Result<void>(ChangeBatch batch, std::size_t bytes)>;

  /// All references must outlive this object. `connection` is asked how text keys are ordered.
  TableCopy(const ScanPlan& plan, TableProgress& progress, Overlay& overlay, Overlay::TableId id,
            Connection& connection)
      : plan_(&plan), progress_(&progress), overlay_(&overlay), id_(id), connection_(&connection) {}

  /// Takes the changes of one rows event, from a transaction that ends at `point`, and returns those to pass
  /// on. An update that crosses the frontier gives only its half on the copied side. Nothing if an image
  /// lacks its key.
  Result<std::optional<std::vector<RowRun>>> Sift(const KeyedRows& images, const RowRun& run, LogPoint point);

  /// Delivers a chunk's rows as they stand now. The binlog must have been read to the chunk's ceiling.
  Result<void> Merge(Chunk& chunk, const Deliver& deliver);

 private:
  [[nodiscard]] const KeyCodec& key() const;
  [[nodiscard]] std::optional<std::vector<RowKey>> KeysOf(const KeyedRows& images, const RowRun& run) const;
  Result<std::vector<bool>> AreBehindFrontier(std::span<const RowKey> keys);
  Result<void> HoldBack(const RowKey& key, std::vector<Cell> image, LogPoint point, bool born);

  /// The runs of `scanned` that no later change has overtaken. It lends its values to partial images.
  Result<std::vector<RowRun>> Unchanged(const Chunk& chunk, const KeyedRows& scanned);

  /// The next page of the overlay's rows in the chunk's range, after `cursor`, which it advances. Nothing at
  /// the end.
  Result<std::optional<std::vector<Overlay::Row>>> NextChanged(const Chunk& chunk,
                                                               const std::optional<RowKey>& last,
                                                               RowKey& cursor);

  /// The whole rows among `changed`. Partial ones become holes.
  Result<TableRows> Settle(const Chunk& chunk, const SchemaPtr& schema,
                           std::span<const Overlay::Row> changed);

  const ScanPlan* plan_;
  TableProgress* progress_;
  Overlay* overlay_;
  Overlay::TableId id_;
  Connection* connection_;
};

}  // namespace levada::mysql
