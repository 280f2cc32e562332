#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "config/setting.h"

namespace levada {

/// The shape of a user's own records: a tree of JSON whose leaves are constants and fields.
struct RecordTemplate {
  enum class Kind : std::uint8_t {
    kObject,
    kArray,
    kString,  ///< Its children are kText and fields, run together.
    kJson,
    kText,
    // Fields that are objects or arrays, or one column of them.
    kBefore,
    kAfter,
    kRow,
    kKey,
    kChangedBefore,
    kChangedAfter,
    kChangedNames,
    // Fields that are text.
    kOp,
    kDatabase,
    kTable,
    kFile,
    kGtid,
    // Fields that are numbers.
    kOffset,
    kRowIndex,
    kServerId,
    kThreadId,
    kTransactionId,
    // Fields that are times.
    kTime,
    kCommitTime,
    kNow,
  };

  /// Reads the option `template`, which docs/formats.md describes.
  static Result<RecordTemplate> Parse(const Setting& setting);

  /// The template of the `json` format.
  static RecordTemplate FiveFields();

  /// Whether this or anything in it is of that kind.
  [[nodiscard]] bool Has(Kind wanted) const;

  Kind kind = Kind::kObject;
  std::string name;                      ///< As a member of an object.
  std::string text;                      ///< Of a constant, or the column of an image.
  std::int64_t unit_nanoseconds = 0;     ///< Of a time that is a number.
  std::vector<RecordTemplate> children;  ///< Of an object, array or string.
};

}  // namespace levada
