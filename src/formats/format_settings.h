#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "formats/time_zone.h"
#include "formats/value_style.h"
#include "model/change_batch.h"

namespace levada {

inline constexpr std::size_t kOpCount = std::to_underlying(Op::kCascadeSetNull) + 1;

/// What a template calls each Op, and then a truncation. One without a label is not written.
using OpLabels = std::array<std::optional<std::string>, kOpCount + 1>;

/// What a template writes for an image that the operation does not have.
enum class MissingImage : std::uint8_t { kEmpty, kNull, kOmit };

/// The options of a format, with every default settled. The defaults here are those of `json`.
struct FormatSettings {
  TimeZone zone;
  ValueStyle style;
  bool splits_key_changes = false;  ///< In a stream of lines. As messages they are always split.
  bool truncates = true;
  bool schema_events = false;

  MissingImage missing_image = MissingImage::kEmpty;
  OpLabels op_labels{"READ",           "CREATE",         "UPDATE",           "DELETE",
                     "CASCADE_DELETE", "CASCADE_UPDATE", "CASCADE_SET_NULL", "TRUNCATE"};

  bool with_schema = false;
  std::string server_name = "levada";
};

}  // namespace levada
