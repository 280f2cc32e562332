#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_reader.h"
#include "formats/decode/decoder.h"
#include "formats/decode/inference.h"

/// Decoding other tools' JSON back into changes. A dialect only takes its envelope apart.
namespace levada::decode {

/// What one message says. Its views are of the message.
struct Notice {
  enum class Kind : std::uint8_t { kNothing, kRows, kTruncate };

  Kind kind = Kind::kNothing;
  TableName table;
  Op op = Op::kCreate;
  std::vector<JsonObject> images;  ///< For an update, before and after in turn.
  bool lacks_before = false;       ///< An update came with no before image, so that is a copy of its after.
  std::string_view types;          ///< What it says of the columns' types, if anything.
  std::vector<std::string> key;    ///< Perhaps in lower case.
  std::optional<Instant> time;
};

/// Columns as a message declares them.
struct Declared {
  avro::TypePtr record;
  std::vector<Column> columns;  ///< The ColumnsOf the record, perhaps with more detail.
  avro::JsonRules rules;
};

struct Dialect {
  Result<Notice> (*open)(const JsonObject& message, std::string_view key);
  Result<Declared> (*declare)(std::string_view types);
  avro::JsonRules rules;  ///< For reading its values against the user's schema.
};

extern const Dialect kDebeziumDialect;
extern const Dialect kCanalDialect;
extern const Dialect kMaxwellDialect;

/// The before image of an update that gives only the `old` values that changed.
JsonObject Overlaid(JsonObject after, const JsonObject& old);

/// So many `unit`s after the start of 1970, if that is a date.
std::optional<Instant> InstantOf(std::optional<std::int64_t> count, std::chrono::microseconds unit);

std::unique_ptr<Decoder> MakeChangeDecoder(const Dialect& dialect, const Settings& settings,
                                           InferredTypes inferred);

}  // namespace levada::decode
