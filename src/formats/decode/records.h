#pragma once

#include <memory>
#include <string_view>

#include "formats/decode/decoder.h"
#include "formats/decode/inference.h"
#include "model/rows_builder.h"

/// Decoders of records that are not changes.
namespace levada::decode {

/// Fails unless `text` is UTF-8.
Result<void> CheckUtf8(std::string_view text);

/// Takes the start of a message that is framed as Confluent's serializers do it.
Result<std::uint32_t> TakeSchemaId(ByteReader& in);

/// Adds an image of a JSON object to `rows`, which has room and the ColumnsOf `record`. After a failure the
/// image is there but holds nothing of use.
Result<void> StoreObject(const avro::Type& record, std::string_view json, const avro::JsonRules& rules,
                         RowsBuilder& rows);

/// What Grow gives, if the object then fits: a record that is rejected teaches nothing.
Result<avro::TypePtr> GrowToFit(const avro::TypePtr& record, std::string_view json);

/// Without a schema in `settings`, it goes on from `inferred`.
std::unique_ptr<Decoder> MakeJsonDecoder(const Settings& settings, InferredTypes inferred);

/// For a `record` that is the user's, or was inferred from a whole file. `schema` has its ColumnsOf.
std::unique_ptr<Decoder> MakeJsonFileDecoder(const Settings& settings, avro::TypePtr record,
                                             SchemaPtr schema);

/// One datum a message. Needs a schema or a registry.
std::unique_ptr<Decoder> MakeAvroDecoder(const Settings& settings);

}  // namespace levada::decode
