#pragma once

#include <span>

#include "engine/reconcile/differences.h"
#include "engine/source.h"

namespace levada::reconcile {

/// What makes one table equal to its source.
struct Mending {
  /// Tells the sink of the table first, unless it `is_known` and will get only whole rows.
  static Mending Of(Differences differences, bool is_known);

  Differences differences;
  ChangeBatch preface;       ///< Goes before the rows, if it has entries.
  Op arrival = Op::kCreate;  ///< How missing rows come.
};

/// Changes of one kind to one table, packed: enough for a parcel.
struct Lot {
  std::shared_ptr<const Yardstick> yardstick;
  Op op = Op::kRead;
  std::uint32_t changes = 0;
  ByteBuffer images;
};

/// Has no checkpoint.
Parcel ParcelOf(Lot lot, const SinkTraits& sink);

Result<void> EmitPrefaces(std::span<const Mending> tables, const Outlet& emit);

/// Gives all the changes, parents before their children. Deletions go first and the other way round, so that
/// a key or unique value is free before another row takes it. But where the sink checks a foreign key and
/// some row gets another parent, the parents' deletions go last.
Result<void> ForEachLot(std::span<const Mending> tables, const SinkTraits& sink,
                        const std::function<Result<void>(Lot)>& take);

/// The prefaces and then the lots, with no checkpoint.
Result<void> EmitChanges(std::span<const Mending> tables, const SinkTraits& sink, const Outlet& emit);

}  // namespace levada::reconcile
