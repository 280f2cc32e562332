#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

#include "formats/layout.h"
#include "model/cascade.h"

/// The facts and holes that the formats are put together from.
namespace levada::parts {

/// Copied rows have no events to bound the records that group rows.
inline constexpr std::uint32_t kCopiedRowsInGroup = 100;

constexpr bool HasBefore(Op op) { return op != Op::kRead && op != Op::kCreate; }
constexpr bool HasAfter(Op op) { return op != Op::kDelete && op != Op::kCascadeDelete; }

// Holes. The record of a key change's delete or create is given the update's two images.

/// The images as they were logged, for an operation that has them.
Hole Before();
Hole After(Op op);

/// All that is known of the row once changed, or of the row that was deleted.
Hole Row(Op op);

/// The given columns of Row, as an object.
Hole Columns(Op op, std::vector<std::size_t> columns);

/// One column's value in the image of that name.
Hole BeforeValue(std::size_t column);
Hole AfterValue(Op op, std::size_t column);
Hole RowValue(Op op, std::size_t column);

/// The columns that an update changed: their old values, their new ones, and an array of their names.
Hole ChangedBefore();
Hole ChangedAfter();
Hole ChangedNames(const TableSchema& schema);

/// The change's place among those of its event; 0 for a copied row.
Hole RowIndex();

/// An array with `element` for each change of the record.
Hole Each(Hole element);

// Facts. Those that are text come escaped but without quotes, and are empty if the source has none.

Fact File();
Fact Gtid();
Fact Offset();
Fact ServerId();
Fact ThreadId();
Fact TransactionId();

using Clock = Instant (*)(const Event&);
inline Instant StatementTime(const Event& event) { return event.origin.time; }
inline Instant Now(const Event& event) { return event.now; }

/// The statement's time, if the source does not log this one.
Instant CommitTime(const Event& event);

/// A time as so many `unit` since 1970.
Fact Since1970(Clock clock, std::chrono::nanoseconds unit);

// Constant text.

/// An array of the names of the given columns.
std::string Names(const TableSchema& schema, const std::vector<std::size_t>& columns);

/// `text` as the inside of a JSON string.
std::string Escaped(std::string_view text);

}  // namespace levada::parts
