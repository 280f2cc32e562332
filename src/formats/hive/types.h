#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "formats/avro/schema.h"
#include "formats/hive/metastore.h"

/// Avro's types as Hive spells them, and as Spark does among a table's parameters. All values allow null.
namespace levada::hive {

enum class Timestamps : std::uint8_t { kTimestamp, kBigint };

/// Such as `array<struct<id:bigint>>`. The only unions in `type` are those with null.
std::string TypeName(const avro::Type& type, Timestamps timestamps);

/// The reverse. `name` is given to a struct, and starts the names of those within.
Result<avro::TypePtr> ParseType(std::string_view text, const std::string& name);

/// Replaces Spark's schema with that of `record`, which has the `partitions` among its fields.
void SetSparkSchema(const avro::Type& record, const std::vector<std::string>& partitions,
                    Parameters& parameters);

/// A table's columns and partition keys. Spark's schema is taken where there is one, since it keeps the case
/// of names.
Result<avro::TypePtr> RecordOf(const Table& table);

}  // namespace levada::hive
