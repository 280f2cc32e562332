#include "formats/records/avro_rows.h"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>

#include "formats/avro/columns.h"
#include "formats/records/plain_key.h"

namespace levada::records {
namespace {

using enum ErrorKind;

/// The database is the namespace. What Avro does not allow becomes an underscore.
std::string RecordName(const TableName& table) {
  const auto allowed = [](std::string name) {
    std::ranges::replace_if(name, [](char c) { return !avro::IsName(std::string{'_', c}); }, '_');
    return avro::IsName(name) ? name : "_" + name;
  };
  return allowed(table.database.empty() ? "levada" : table.database) + "." + allowed(table.table);
}

class AvroEncoder final : public Encoder {
 public:
  AvroEncoder(avro::TypePtr given, std::shared_ptr<avro::Registry> registry, std::string subject,
              TimeZone zone)
      : plans_(std::move(given)),
        registry_(std::move(registry)),
        subject_(std::move(subject)),
        zone_(std::move(zone)) {}

  Result<void> Encode(ChangeBatch& /*batch*/, ByteBuffer& /*out*/) const override {
    return Fail(kConfig, "the format avro is only for files and Kafka");
  }

  Result<void> EncodeMessages(ChangeBatch& batch, const MessageOptions& options,
                              Messages& out) const override {
    if (options.tombstones) return Fail(kConfig, "the format avro writes no tombstones");
    const std::vector<FlatRows> flats = Flatten(batch);
    std::vector<Table> tables;
    for (const FlatRows& flat : flats) {
      if (flat.table_number == tables.size()) tables.push_back(LEVADA_TRY(Bind(flat, options)));
      Table& table = tables[flat.table_number];
      for (const FlatRows::Row& row : flat.rows) {
        const std::size_t start = out.bytes.size();
        out.bytes.Append(table.frame);
        LEVADA_TRY(table.datums.Write(row, out.bytes));
        Messages::Message& message = out.messages.emplace_back(row.entry, row.image);
        message.value = Messages::Slice{start, out.bytes.size() - start};
        if (table.key) message.key = table.key->Write(row.image, out.bytes);
      }
    }
    return {};
  }

  [[nodiscard]] bool uses_tombstones() const override { return false; }
  [[nodiscard]] SinkTraits traits() const override { return {}; }

 private:
  /// One table of the batch that is being encoded.
  struct Table {
    std::string frame;
    AvroDatums datums;
    std::optional<PlainKey> key;
  };

  Result<Table> Bind(const FlatRows& flat, const MessageOptions& options) const {
    const AvroPlan& plan = *LEVADA_TRY(plans_.For(flat.own.schema, flat.are_records));
    std::string frame = registry_ ? LEVADA_TRY(FrameOf(plan.record)) : "";
    std::optional<PlainKey> key;
    if (flat.own.images) key = LEVADA_TRY(PlainKey::Bind(flat.own, flat.are_records, options, zone_));
    return Table{std::move(frame), AvroDatums(plan, flat), std::move(key)};
  }

  /// A zero, and then the schema's id.
  Result<std::string> FrameOf(const avro::TypePtr& record) const {
    const std::scoped_lock lock(mutex_);
    if (const auto known = frames_.find(record); known != frames_.end()) return known->second;
    std::erase_if(frames_, [](const auto& entry) { return entry.first.expired(); });
    const std::uint32_t id =
        LEVADA_TRY(registry_->Register(subject_.empty() ? record->name : subject_, *record));
    std::string frame(1, '\0');
    frame.append_range(std::bit_cast<std::array<char, sizeof id>>(std::byteswap(id)));
    return frames_[record] = frame;
  }

  mutable AvroPlans plans_;
  const std::shared_ptr<avro::Registry> registry_;
  const std::string subject_;
  const TimeZone zone_;
  mutable std::mutex mutex_;
  mutable std::map<std::weak_ptr<const avro::Type>, std::string, std::owner_less<>> frames_;
};

}  // namespace

void AvroOptions::Declare(OptionSet& options) {
  options.Add("schema", &schema, "For avro: an .avsc file. By default the schema is made from the columns.");
  registry.Declare(options, true);
  options.Add("subject", &subject,
              "The registry's subject, such as TOPIC-value. By default, the record's name.");
}

std::string_view AvroOptions::FirstGiven() const {
  if (!schema.empty()) return "schema";
  if (!registry.url.empty()) return "registry";
  return subject.empty() ? "" : "subject";
}

Result<avro::TypePtr> AvroOptions::ReadSchema() const {
  if (schema.empty()) return nullptr;
  return avro::ReadRecordSchema(schema);
}

Result<AvroPlan> AvroPlan::Make(const TableSchema& table, bool are_records, const avro::TypePtr& given) {
  if (given && !are_records) return Fail(kConfig, "the sink's option schema is for records, not for changes");
  TableSchema loose = table;
  for (Column& column : loose.columns) {
    if (column.is_body) column.type = ValueType::kText;
    // A database's TIME may be negative or longer than a day, which readers of time-micros refuse.
    if (column.type == ValueType::kTime && !are_records) column.type = ValueType::kInt64;
    column.nullable |= !are_records;  // What is absent, or is a date that the calendar lacks, is null.
  }
  const TableSchema& added = *AddedColumns(are_records);
  const std::string name = RecordName(table.name);
  const avro::TypePtr first = given ? given : LEVADA_TRY(avro::RecordOf(loose, name));
  const avro::TypePtr last = LEVADA_TRY(avro::RecordOf(added, name));
  avro::Type both = *first;
  for (const avro::Field& field : last->fields) {
    if (std::ranges::contains(table.columns, field.name, &Column::name)) {
      return Fail(kConfig, "it has a column called {}, which the format adds", field.name);
    }
    both.fields.push_back(field);
  }
  avro::RowWriter own = LEVADA_TRY(avro::RowWriter::Make(loose, first));
  avro::RowWriter rest = LEVADA_TRY(avro::RowWriter::Make(added, last));
  return AvroPlan{avro::Make(std::move(both)), std::move(own), std::move(rest)};
}

Result<const AvroPlan*> AvroPlans::For(const SchemaPtr& table, bool are_records) {
  const Result<AvroPlan>& plan = outcomes_.Get(table, are_records, given_).plan;
  if (!plan) return Error(plan.error()).While("writing {} as Avro", table->name.table);
  return &*plan;
}

AvroDatums::AvroDatums(const AvroPlan& plan, const FlatRows& flat)
    : plan_(plan),
      flat_(flat),
      own_(avro::RowWriter::ViewsOf(flat.own)),
      added_(avro::RowWriter::ViewsOf(flat.added)) {
  for (ColumnView& column : own_) {
    if (!flat.are_records) column.notes = nullptr;  // An added column has them.
  }
}

Result<void> AvroDatums::Write(const FlatRows::Row& row, ByteBuffer& out) const {
  LEVADA_TRY(plan_.own.Write(own_, row.image, out).While("writing {} as Avro", flat_.own.schema->name.table));
  return plan_.added.Write(added_, row.added_image, out);
}

Result<std::unique_ptr<Encoder>> MakeAvroEncoder(const AvroOptions& options, TimeZone zone) {
  if (options.schema.empty() && options.registry.url.empty()) {
    return Fail(kConfig, "outside files, the format avro needs the option registry or schema")
        .Hint("a message does not hold its schema, so its readers must find that elsewhere");
  }
  std::shared_ptr<avro::Registry> registry;
  if (!options.registry.url.empty()) registry = LEVADA_TRY(avro::Registry::Make(options.registry));
  avro::TypePtr given = LEVADA_TRY(options.ReadSchema());
  return std::make_unique<AvroEncoder>(std::move(given), std::move(registry), options.subject,
                                       std::move(zone));
}

}  // namespace levada::records
