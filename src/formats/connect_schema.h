#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "formats/value_style.h"
#include "model/table_schema.h"

/// The schemas that Kafka Connect's JSON converter puts beside Debezium's payloads. `prefix` is the server's
/// name, with which the names of a table's structs begin.
namespace levada::connect {

std::string KeySchema(const TableSchema& table, std::span<const std::size_t> columns, std::string_view prefix,
                      const ValueStyle& style);
std::string EnvelopeSchema(const TableSchema& table, std::string_view prefix, const ValueStyle& style);
std::string SchemaChangeSchema();

}  // namespace levada::connect
