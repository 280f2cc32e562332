#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "base/result.h"
#include "formats/encoder.h"
#include "formats/format_settings.h"
#include "formats/layout.h"

namespace levada {

/// What a format wraps round the rows, said as layouts. All else is the same for every format, and is done by
/// the encoder that MakeEnvelopeEncoder returns. Called from many threads at once.
class Envelope {
 public:
  struct Traits {
    bool cascades = false;    ///< Change may be asked for them.
    bool tombstones = false;  ///< See Encoder::uses_tombstones.
    bool key_headers =
        false;  ///< Each half of a key change has the other's key in a header, as Debezium's do.
    bool groups_rows = false;          ///< A line tells of a whole event.
    bool keys_every_row = false;       ///< Key is used even with no columns.
    bool keys_name_tables = false;     ///< See Messages.
    std::size_t bytes_per_change = 0;  ///< See SinkTraits.
    std::size_t bytes_per_column = 0;
  };

  virtual ~Envelope() = default;

  [[nodiscard]] virtual Traits traits() const = 0;

  /// Asked once for each operation that a schema's rows turn out to have. The layout must not refer to
  /// `schema`.
  virtual Result<Layout> Change(const TableSchema& schema, Op op) const = 0;

  /// A message's key, made of `columns`: as they were for a delete, else as they are now. By default it is an
  /// object of those columns.
  [[nodiscard]] virtual Layout Key(const TableSchema& schema, Op op,
                                   const std::vector<std::size_t>& columns) const;

  /// These two have no holes, and are nothing if the format cannot say such a thing.
  [[nodiscard]] virtual std::optional<Layout> Truncation(const TableName& /*table*/) const { return {}; }
  [[nodiscard]] virtual std::optional<Layout> SchemaEvent(const SchemaChange& /*change*/) const { return {}; }
};

std::unique_ptr<Encoder> MakeEnvelopeEncoder(std::unique_ptr<const Envelope> envelope,
                                             FormatSettings settings);

}  // namespace levada
