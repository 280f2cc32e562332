#include "connectors/hudi/spread/messages.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>

#include <stdexcept>

#include "connectors/hudi/table/key_table.h"
#include "engine/spread/packing.h"

namespace {

/// The JSON library reports by exceptions.
template <typename T>
T OrThrow(levada::Result<T> result) {
  if (!result) throw std::invalid_argument(result.error().message());
  return *std::move(result);
}

}  // namespace

template <>
struct nlohmann::adl_serializer<levada::hudi::FieldsPtr> {
  static void to_json(json& out, const levada::hudi::FieldsPtr& fields) {
    if (fields) out = OrThrow(levada::hudi::FromArrow(arrow::ipc::SerializeSchema(*fields)))->ToString();
  }
  static void from_json(const json& in, levada::hudi::FieldsPtr& fields) {
    if (in.is_null()) return;
    arrow::io::BufferReader reader(arrow::Buffer::FromString(in.get<std::string>()));
    arrow::ipc::DictionaryMemo none;
    fields = OrThrow(levada::hudi::FromArrow(arrow::ipc::ReadSchema(&reader, &none)));
  }
};

template <>
struct nlohmann::adl_serializer<levada::avro::TypePtr> {
  static void to_json(json& out, const levada::avro::TypePtr& type) {
    if (type) out = levada::avro::PrintSchema(*type);
  }
  static void from_json(const json& in, levada::avro::TypePtr& type) {
    if (!in.is_null()) type = OrThrow(levada::avro::ParseSchema(in.get<std::string>()));
  }
};

template <>
struct nlohmann::adl_serializer<levada::hudi::Layout> {
  static void to_json(json& out, const levada::hudi::Layout& layout) { out = EncodeLayout(layout); }
  static void from_json(const json& in, levada::hudi::Layout& layout) {
    layout = OrThrow(levada::hudi::DecodeLayout(in.get<std::string>()));
  }
};

/// As the layout of its mirror, which has all that a table asks of its source.
template <>
struct nlohmann::adl_serializer<levada::SchemaPtr> {
  static void to_json(json& out, const levada::SchemaPtr& source) {
    levada::hudi::Layout mirror{.source = source->name, .foreign_keys = source->foreign_keys};
    for (const levada::Column& column : source->columns) mirror.source_columns.push_back(column.name);
    out = {{"mirror", mirror}, {"key", source->key}};
  }
  static void from_json(const json& in, levada::SchemaPtr& source) {
    const auto mirror = in.at("mirror").get<levada::hudi::Layout>();
    std::vector<levada::Column> columns;
    columns.reserve(mirror.source_columns.size());
    for (const std::string& name : mirror.source_columns) columns.push_back({.name = name});
    source = levada::TableSchema::Make(mirror.source, std::move(columns), in.at("key"), mirror.foreign_keys);
  }
};

namespace levada::hudi {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Lane, first, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableBrief, layout, fields, foreign_schema, bytes_per_row, overwritten,
                                   lanes, is_looked_up)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Brief, root, shards, writers, time, tables)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DealtShape, source, are_records, fields, addressing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dealt, shapes, bytes, displaced, rows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Slice, time, base_file, logs, base_bytes, log_bytes, last_log_version)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileGroup, partition, id, slices)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WriteTask, shard, groups)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WriteStat, partition, file_id, file, previous_time, base_file, log_version,
                                   rows, inserts, updates, deletes, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StagedFile, stat, is_log, staged)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Staged, files, foreign_schema, rows)

Lane Brief::LaneOf(const std::string& path, const std::string& place) const {
  if (const auto table = tables.find(path); table != tables.end()) {
    if (const auto lane = table->second.lanes.find(place); lane != table->second.lanes.end())
      return lane->second;
  }
  return {static_cast<std::uint32_t>(KeyHash::Of(Join(path, place)).high % shards)};
}

Result<std::unique_ptr<Table>> Brief::Open(const Storage& storage, const std::string& path) const {
  std::unique_ptr<Table> table = LEVADA_TRY(Table::OpenForTask(storage, path));
  if (const auto known = tables.find(path); known != tables.end()) {
    table->layout = known->second.layout;
    table->fields = known->second.fields;
    table->foreign_schema = known->second.foreign_schema;
    table->bytes_per_row = known->second.bytes_per_row;
  }
  return table;
}

template <typename Message>
std::string Encode(const Message& message) {
  return spread::Pack(message);
}

template <typename Message>
Result<Message> Decode(std::string_view bytes) {
  return spread::Unpack<Message>(bytes);
}

template std::string Encode(const Brief&);
template std::string Encode(const DealReport&);
template std::string Encode(const WriteTask&);
template std::string Encode(const WriteReport&);
template Result<Brief> Decode(std::string_view);
template Result<DealReport> Decode(std::string_view);
template Result<WriteTask> Decode(std::string_view);
template Result<WriteReport> Decode(std::string_view);

}  // namespace levada::hudi
