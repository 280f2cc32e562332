#pragma once

#include <cstddef>

namespace levada {

/// What a source should know of the sink that it feeds.
struct SinkTraits {
  /// Whether the destination learns of foreign keys' cascades. If not, a source warns of the tables that have
  /// them.
  bool says_cascades = true;

  /// Whether it uses Statement entries and the parts of a SourceTransaction that cost time to make.
  bool wants_log_details = false;

  /// Whether it keeps tables equal to the source's. If so, a source that changes rows in a way that no entry
  /// can say, as by adding a column with a default, truncates the table and copies it again.
  bool keeps_tables = false;

  /// Whether deliveries wait for a commit whose work grows with the destination. If so, one that has made
  /// them wait puts off the next.
  bool commits_hold_deliveries = false;

  /// Whether its reader sees deliveries before they are committed, and keeps them if they never are. A source
  /// that could not find the same changes again must then have them committed before it emits them.
  bool shows_uncommitted = false;

  /// Bytes that it wraps round each change, and round each of its columns, beyond what plain JSON does. A
  /// source counts them in a parcel's weight.
  std::size_t bytes_per_change = 0;
  std::size_t bytes_per_column = 0;

  [[nodiscard]] std::size_t WrappingOf(std::size_t columns) const {
    return bytes_per_change + (columns * bytes_per_column);
  }
};

}  // namespace levada
