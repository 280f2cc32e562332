#pragma once

#include <memory>

#include "formats/decode/decoder.h"

namespace levada::decode {

/// Makes a record of each of Debezium's messages, as HoodieStreamer does: the change's operation and place in
/// the log, then the row after it, or before a delete. Messages are Avro, or if `is_json`, JSON of the
/// envelope that is the schema in `settings`.
std::unique_ptr<Decoder> MakeFlatDebeziumDecoder(const Settings& settings, bool is_json);

}  // namespace levada::decode
