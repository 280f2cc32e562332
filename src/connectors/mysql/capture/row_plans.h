#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "connectors/mysql/capture/cascades.h"
#include "connectors/mysql/capture/schema_tracker.h"
#include "databases/mysql/rows/binlog_decoder.h"
#include "engine/sink_traits.h"

namespace levada::mysql {

/// What to do with the rows that follow one table map. Immutable.
struct RowPlan {
  TableName name;
  bool captured = false;
  bool may_cascade = false;  ///< To a captured table.

  /// The rest is set only if the rows matter, by either of those, and the table's shape is proven.
  TableDefPtr table;
  SchemaPtr schema;
  std::optional<BinlogDecoder> decoder;
  std::optional<BinlogDecoder> stored_decoder;  ///< Leaves text as stored. Only if the table's key needs it.
  Cascades cascades;
  std::size_t wrapping = 0;  ///< Bytes that the sink puts round each row.

  std::string doubt;  ///< Why the shape is not proven.
};

using RowPlanPtr = std::shared_ptr<const RowPlan>;

/// Makes each plan once, when the first rows need it, so that a table that merely appears in a transaction
/// or is not captured can never stop the stream.
class RowPlans {
 public:
  /// `tracker` must outlive this object.
  RowPlans(SchemaTracker& tracker, SinkTraits sink) : tracker_(&tracker), sink_(sink) {}

  void BeginTransaction() { mapped_.clear(); }
  void Map(std::uint64_t table_id, std::string_view table_map);

  /// The plan for a table that was mapped in this transaction, which ends at `point`.
  Result<const RowPlanPtr*> Find(std::uint64_t table_id, ServerVersion version, LogPoint point);

  /// The tables that this transaction has mapped so far.
  [[nodiscard]] Result<std::vector<TableName>> MappedTables() const;

  /// Call when the catalog changes.
  void Invalidate();

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name.
  };
  using Plans = std::unordered_map<std::string, RowPlanPtr, Hash, std::equal_to<>>;

  Result<RowPlanPtr> Make(std::string_view table_map, ServerVersion version, LogPoint point);

  SchemaTracker* tracker_;
  SinkTraits sink_;
  Plans plans_;  ///< By table map, since the server gives a table a new id whenever it reopens it.
  std::vector<std::pair<std::uint64_t, Plans::value_type*>> mapped_;
};

}  // namespace levada::mysql
