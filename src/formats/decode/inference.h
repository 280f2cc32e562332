#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "formats/avro/leaf_text.h"
#include "formats/avro/schema.h"
#include "model/checkpoint.h"
#include "model/table_schema.h"

/// Schemas for data that has none. A schema only grows, one record at a time, and checkpoints hold it, so it
/// is the same wherever batches end and whenever the pipeline restarts. Every field allows null.
namespace levada::decode {

/// For reading against an inferred schema: a number that would be rounded needs a wider type.
inline constexpr avro::JsonRules kInferredRules{.exact_fractions = true};

enum class Nesting : std::uint8_t {
  kTyped,  ///< Objects and arrays are records and arrays.
  kJson,   ///< They are JSON of any shape, as in a database's column.
};

/// The least record that holds all that `record` does, and the JSON object too: `record` itself if that is
/// enough. Fails if a field would be of two kinds, such as a string and a number.
Result<avro::TypePtr> Grow(const avro::TypePtr& record, std::string_view json, Nesting nesting);

/// The least leaf that holds all that `known` does, and `word`, which is a number or a boolean of JSON's.
/// `known` is not a union. Null if there is none.
avro::TypePtr GrowToWord(const avro::TypePtr& known, std::string_view word);

/// Whether some leaf that was a long is now a double. The earlier integers must then be learned again, if
/// they are still to be read, since one may be too long for a double.
bool MayRound(const avro::Type& before, const avro::Type& after);

/// The branch of a field's type that is not null, if it has one.
const avro::TypePtr& KnownOf(const avro::TypePtr& nullable);
const avro::TypePtr& KnownOf(const avro::TypePtr&& nullable) = delete;

/// What has been inferred of each table.
class InferredTypes {
 public:
  static constexpr std::string_view kBlobName = "inferred";

  static Result<InferredTypes> From(const std::optional<Checkpoint>& checkpoint);

  /// Grows what `known` has inferred by what `learned` has, which is from later records.
  static Result<void> Join(Checkpoint& known, const Checkpoint& learned);

  /// At first a record of no fields.
  [[nodiscard]] const avro::TypePtr& Of(const TableName& table) const;
  void Set(const TableName& table, avro::TypePtr record);

  /// Null if nothing is known.
  std::shared_ptr<const Blob> blob();

 private:
  std::map<TableName, avro::TypePtr> types_;
  std::shared_ptr<const Blob> blob_;  ///< Null if `types_` has changed since it was made.
};

}  // namespace levada::decode
