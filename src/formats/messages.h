#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_buffer.h"

namespace levada {

/// A batch encoded for a sink that sends each record on its own, with a key.
struct Messages {
  /// A part of `bytes`.
  struct Slice {
    std::size_t start = 0;
    std::size_t size = 0;
  };

  struct Header {
    std::string_view name;  ///< A literal.
    Slice value;
  };

  struct Message {
    std::uint32_t entry = 0;     ///< The index in ChangeBatch::entries of what it says.
    std::uint32_t image = 0;     ///< If that is a RowRun, the image that its key is from.
    std::optional<Slice> key;    ///< Nothing if it is about no one row, or the table has no key.
    std::optional<Slice> value;  ///< Nothing for a tombstone. It does not end in a newline.
    std::uint32_t first_header = 0;
    std::uint32_t header_count = 0;
    std::optional<Slice> topic;             ///< Set by a format that routes, in place of the sink's choice.
    std::optional<std::int32_t> partition;  ///< Likewise.
  };

  [[nodiscard]] std::string_view operator[](Slice slice) const {
    return bytes.view().substr(slice.start, slice.size);
  }

  ByteBuffer bytes;
  std::vector<Message> messages;  ///< In the order of the changes.
  std::vector<Header> headers;
  bool keys_name_tables = false;  ///< So rows of two tables never have the same key.
};

/// What a sink asks of Encoder::EncodeMessages. An update that changes a row's key always becomes a delete
/// under the old key and an insert under the new, since the two keys may lie in different partitions.
struct MessageOptions {
  std::vector<std::string> key;  ///< The columns to key by, in place of the table's own key.
  bool tombstones = false;       ///< Follow each keyed delete with a message that has no value.
  /// The longest value that the sink can send. A format that puts many rows in a message keeps within it.
  std::size_t most_bytes = std::numeric_limits<std::size_t>::max();
};

}  // namespace levada
