#include "formats/decode/flat_debezium.h"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <span>
#include <utility>

#include "formats/avro/binary.h"
#include "formats/avro/json_walk.h"
#include "formats/avro/row_reader.h"
#include "formats/decode/batch_builder.h"
#include "formats/decode/records.h"
#include "formats/decode/shapes.h"

// A record's datum is its fields' datums one after another, so the flat record is put together from pieces
// of the envelope.
namespace levada::decode {
namespace {

using avro::Kind;
using enum ErrorKind;

/// A field of the envelope's `source`, and the column that it becomes.
struct Fact {
  std::string_view field;
  std::string_view column;
};

constexpr auto kMySqlFacts = std::to_array<Fact>({{"name", "db_shard_source_partition"},
                                                  {"ts_ms", "_event_origin_ts_ms"},
                                                  {"file", "_event_bin_file"},
                                                  {"pos", "_event_pos"},
                                                  {"row", "_event_row"}});

constexpr auto kPostgresFacts = std::to_array<Fact>({{"name", "db_shard_source_partition"},
                                                     {"schema", "db_schema_source_partition"},
                                                     {"ts_ms", "_event_origin_ts_ms"},
                                                     {"txId", "_event_tx_id"},
                                                     {"lsn", "_event_lsn"},
                                                     {"xmin", "_event_xmin"}});

Result<std::size_t> PlaceOf(const avro::Type& record, std::string_view name) {
  const std::size_t place = avro::FindField(record, name);
  if (place < record.fields.size()) return place;
  return Fail(kBadData, "the schema has no field {}, so is not that of this Debezium connector", name);
}

/// Fills `parts` with the datum of each of a record's fields.
Result<void> TakeApart(const avro::Type& record, std::string_view datum,
                       std::vector<std::string_view>& parts) {
  parts.clear();
  ByteReader in(datum);
  for (const avro::Field& field : record.fields) {
    const std::string_view rest = in.rest();
    LEVADA_TRY(avro::SkipDatum(*field.type, in));
    parts.push_back(rest.substr(0, rest.size() - in.rest().size()));
  }
  if (in.empty()) return {};
  return Fail(kBadData, "the Avro goes on after its record, so is not of this schema");
}

/// The datum of a field's value, less the number of its branch. A null is an error.
Result<std::string_view> ValueOf(const avro::Field& field, std::string_view datum) {
  if (field.type->kind != Kind::kUnion) return datum;
  ByteReader in(datum);
  const avro::Type& branch = *field.type->children.at(static_cast<std::size_t>(avro::ReadLong(in)));
  if (branch.kind == Kind::kNull) return Fail(kBadData, "its field {} is null", field.name);
  return in.rest();
}

/// How to flatten the envelopes of one schema.
class Envelope {
 public:
  /// Room that is used again for each message.
  struct Scratch {
    std::vector<std::string_view> fields;
    std::vector<std::string_view> facts;
    ByteBuffer flat;
  };

  static Result<Envelope> Of(avro::TypePtr type, FlatDebezium connector) {
    Envelope made;
    made.type_ = std::move(type);
    made.is_mysql_ = connector == FlatDebezium::kMySql;
    LEVADA_TRY(made.FindFields());
    avro::Type written = made.WrittenType();
    avro::Type read = written;
    for (avro::Field& field : read.fields) field = {field.name, avro::Nullable(field.type)};
    made.flat_type_ = avro::Make(std::move(read));
    made.reader_ = LEVADA_TRY(avro::RowReader::Make(avro::Make(std::move(written)), made.flat_type_));
    return made;
  }

  [[nodiscard]] const avro::TypePtr& flat_type() const { return flat_type_; }

  /// Adds an image to `rows`, unless the message is no change of a row. Says whether it did.
  Result<bool> Read(std::string_view datum, Scratch& scratch, RowsBuilder& rows) const {
    LEVADA_TRY(TakeApart(*type_, datum, scratch.fields));
    const auto value = [&](std::size_t place) {
      return ValueOf(type_->fields[place], scratch.fields[place]);
    };
    ByteReader op_datum(LEVADA_TRY(value(op_)));
    const std::string_view op = avro::ReadBytes(op_datum);
    if (op == "m") return false;
    if (op == "t") return Fail(kBadData, "it truncates the table, which no record can say");
    LEVADA_TRY(TakeApart(source(), LEVADA_TRY(value(source_)), scratch.facts));

    ByteBuffer& flat = scratch.flat;
    flat.Truncate(0);
    flat.Append(scratch.fields[op_]);
    flat.Append(scratch.fields[time_]);
    for (const std::size_t place : facts_) {
      if (place < scratch.facts.size()) flat.Append(scratch.facts[place]);
    }
    flat.Append(LEVADA_TRY(value(op == "d" ? before_ : after_)));
    if (is_mysql_) LEVADA_TRY(AppendSequence(scratch));
    ByteReader in(flat.view());
    LEVADA_TRY(reader_.Read(in, rows));
    return true;
  }

 private:
  [[nodiscard]] std::span<const Fact> facts() const {
    return is_mysql_ ? std::span<const Fact>(kMySqlFacts) : std::span<const Fact>(kPostgresFacts);
  }
  [[nodiscard]] const avro::Type& TypeAt(std::size_t place) const {
    return avro::WithoutNull(*type_->fields[place].type);
  }
  [[nodiscard]] const avro::Type& source() const { return TypeAt(source_); }

  Result<void> FindFields() {
    op_ = LEVADA_TRY(PlaceOf(*type_, "op"));
    time_ = LEVADA_TRY(PlaceOf(*type_, "ts_ms"));
    source_ = LEVADA_TRY(PlaceOf(*type_, "source"));
    before_ = LEVADA_TRY(PlaceOf(*type_, "before"));
    after_ = LEVADA_TRY(PlaceOf(*type_, "after"));
    if (TypeAt(after_).kind != Kind::kRecord ||
        avro::PrintSchema(TypeAt(before_)) != avro::PrintSchema(TypeAt(after_))) {
      return Fail(kBadData, "in the schema, before and after are not one record");
    }
    for (const Fact& fact : facts()) facts_.push_back(avro::FindField(source(), fact.field));
    position_ = LEVADA_TRY(PlaceOf(source(), is_mysql_ ? "pos" : "lsn"));
    if (is_mysql_) file_ = LEVADA_TRY(PlaceOf(source(), "file"));
    return {};
  }

  /// A fact that the schema lacks has no column.
  [[nodiscard]] avro::Type WrittenType() const {
    avro::Type flat{.kind = Kind::kRecord, .name = "change"};
    flat.fields = {{"_change_operation_type", type_->fields[op_].type},
                   {"_upstream_event_processed_ts_ms", type_->fields[time_].type}};
    for (std::size_t i = 0; i < facts_.size(); ++i) {
      if (facts_[i] == source().fields.size()) continue;
      flat.fields.push_back({std::string(facts()[i].column), source().fields[facts_[i]].type});
    }
    flat.fields.append_range(TypeAt(after_).fields);
    if (is_mysql_) flat.fields.push_back({"_event_seq", avro::Primitive(Kind::kString)});
    return flat;
  }

  /// The log file's number, a dot, and the position in it.
  Result<void> AppendSequence(Scratch& scratch) const {
    ByteReader file_datum(LEVADA_TRY(ValueOf(source().fields[file_], scratch.facts[file_])));
    ByteReader position(LEVADA_TRY(ValueOf(source().fields[position_], scratch.facts[position_])));
    const std::string_view file = avro::ReadBytes(file_datum);
    fmt::memory_buffer text;
    fmt::format_to(fmt::appender(text), "{}.{}", file.substr(file.rfind('.') + 1), avro::ReadLong(position));
    avro::WriteBytes(scratch.flat, {text.data(), text.size()});
    return {};
  }

  avro::TypePtr type_;
  avro::TypePtr flat_type_;
  avro::RowReader reader_;
  bool is_mysql_ = false;

  // Among the envelope's fields.
  std::size_t op_ = 0;
  std::size_t time_ = 0;
  std::size_t source_ = 0;
  std::size_t before_ = 0;
  std::size_t after_ = 0;

  // Among those of its source.
  std::vector<std::size_t> facts_;  ///< Past the last for one that it lacks.
  std::size_t file_ = 0;
  std::size_t position_ = 0;
};

class FlatDebeziumDecoder final : public Decoder {
 public:
  FlatDebeziumDecoder(Settings settings, bool is_json) : settings_(std::move(settings)), is_json_(is_json) {}

  Result<void> Decode(const RawRecords& from, BatchBuilder& batch) override {
    const Plan* plan = nullptr;
    Envelope::Scratch scratch;
    ByteBuffer datum;
    const auto store = [&](std::string_view message) -> Result<bool> {
      ByteReader in(message);
      const std::uint32_t id = settings_.registry ? LEVADA_TRY(TakeSchemaId(in)) : 0;
      if (plan == nullptr || plan->id != id) plan = LEVADA_TRY(PlanFor(from.table, id));
      if (is_json_) {
        datum.Truncate(0);
        LEVADA_TRY(CheckUtf8(message));
        LEVADA_TRY(avro::JsonToDatum(
            *settings_.schema, message,
            {.extra = settings_.extra, .binary_decimals = !settings_.decimal_strings}, datum));
      }
      return plan->envelope.Read(is_json_ ? datum.view() : in.rest(), scratch, batch.RowsOf(plan->schema));
    };
    for (const RawRecord& record : from.records) {
      if (!record.value) continue;  // A tombstone only follows a delete.
      Result<bool> stored = store(*record.value);
      if (!stored) {
        LEVADA_TRY(batch.TurnAway(from, record, std::move(stored).error()));
      } else if (*stored) {
        batch.KeepRecord(from, record.place);
      }
    }
    return {};
  }

 private:
  struct Plan {
    std::uint32_t id = 0;
    Envelope envelope;
    SchemaPtr schema;
  };

  Result<const Plan*> PlanFor(const TableName& table, std::uint32_t id) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = plans_.find({table, id}); known != plans_.end()) return &known->second;
    avro::TypePtr type = settings_.registry ? LEVADA_TRY(settings_.registry->Find(id)) : settings_.schema;
    Envelope envelope = LEVADA_TRY(Envelope::Of(std::move(type), settings_.flat_debezium));
    SchemaPtr schema = shapes_.Of(table, envelope.flat_type());
    return &(plans_[{table, id}] = {id, std::move(envelope), std::move(schema)});
  }

  const Settings settings_;
  const bool is_json_;
  Shapes shapes_;
  std::mutex mutex_;
  std::map<std::pair<TableName, std::uint32_t>, Plan> plans_;
};

}  // namespace

std::unique_ptr<Decoder> MakeFlatDebeziumDecoder(const Settings& settings, bool is_json) {
  return std::make_unique<FlatDebeziumDecoder>(settings, is_json);
}

}  // namespace levada::decode
