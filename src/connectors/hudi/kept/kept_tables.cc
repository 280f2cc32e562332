#include "connectors/hudi/kept/kept_tables.h"

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "base/strings.h"
#include "connectors/hudi/format/fields.h"
#include "connectors/hudi/table/merge.h"
#include "connectors/hudi/write/columns.h"
#include "engine/reconcile/conversion.h"

namespace levada::hudi {
namespace {

/// A column of the model that holds the values of a stored one as they are, or nearly.
Result<Column> ColumnFor(const arrow::Field& field, const std::string& name) {
  constexpr int kLeastDigitsOf128Bits = 19;
  using enum ValueType;
  const auto as = [&](ValueType type) { return Column{.name = name, .type = type}; };
  switch (field.type()->id()) {
    case arrow::Type::BOOL:
      return as(kInt8);
    case arrow::Type::INT32:
      return as(kInt32);
    case arrow::Type::INT64:
      return as(kInt64);
    case arrow::Type::FLOAT:
      return as(kFloat);
    case arrow::Type::DOUBLE:
      return as(kDouble);
    case arrow::Type::DATE32:
      return as(kDate);
    case arrow::Type::TIMESTAMP:
      return as(static_cast<const arrow::TimestampType&>(*field.type()).timezone().empty() ? kDateTime
                                                                                           : kTimestamp);
    case arrow::Type::STRING:
      return as(kText);
    case arrow::Type::BINARY:
      return as(kBytes);
    case arrow::Type::DECIMAL128: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(*field.type());
      return Column{.name = name,
                    .type = kDecimal,
                    .precision = std::max(decimal.precision(), kLeastDigitsOf128Bits),
                    .scale = decimal.scale()};
    }
    default:
      return Fail(ErrorKind::kConfig, "the column '{}' is {}, which cannot be compared with a database's",
                  field.name(), field.type()->ToString());
  }
}

/// Reads those columns of a table that some rows feed.
class FedColumns {
 public:
  static Result<FedColumns> Of(const arrow::Schema& stored, const TableSchema& fed) {
    FedColumns result;
    std::vector<Column> columns;
    arrow::FieldVector fields;
    for (const Column& column : fed.columns) {
      const int at = FindField(stored.fields(), StoredName(column.name));
      if (at < 0) continue;
      columns.push_back(LEVADA_TRY(ColumnFor(*stored.field(at), column.name)));
      fields.push_back(stored.field(at));
    }
    for (std::size_t column = 0; column < columns.size(); ++column) {
      const int at = FindField(stored.fields(), InvalidDatesOf(fields[column]->name()));
      if (at < 0 || stored.field(at)->type()->id() != arrow::Type::STRING) continue;
      result.with_invalid_dates_.push_back(column);
      fields.push_back(stored.field(at));
    }
    result.schema_ = TableSchema::Make(fed.name, std::move(columns));
    result.projection_.fields = arrow::schema(std::move(fields));
    return result;
  }

  [[nodiscard]] const SchemaPtr& schema() const { return schema_; }

  Result<void> Scan(const Table& table, const RowsTaker& take) const {
    const auto visit = [&](const Rows& rows) -> Result<void> {
      return take(LEVADA_TRY(ToModel(*rows.values)));
    };
    for (const auto& [id, group] : table.groups) {
      if (group.is_live())
        LEVADA_TRY(Merge(table.storage(), Layers::Committed(table, group), projection_, visit));
    }
    return {};
  }

 private:
  Result<TableRows> ToModel(const arrow::RecordBatch& stored) const {
    arrow::ArrayVector arrays;
    for (const auto& field : schema_->arrow_schema->fields()) {
      arrays.push_back(LEVADA_TRY(Conform(stored.column(static_cast<int>(arrays.size())), field->type())));
    }
    TableRows rows{schema_,
                   arrow::RecordBatch::Make(schema_->arrow_schema, stored.num_rows(), std::move(arrays))};
    rows.notes.resize(schema_->columns.size());
    int next = static_cast<int>(schema_->columns.size());
    for (const std::size_t column : with_invalid_dates_) {
      rows.notes[column] = NotesOf(static_cast<const arrow::StringArray&>(*stored.column(next++)));
    }
    return rows;
  }

  static std::shared_ptr<const std::vector<Note>> NotesOf(const arrow::StringArray& invalid_dates) {
    const Column text{.type = ValueType::kText};
    const Column moment{.type = ValueType::kDateTime};
    auto notes = std::make_shared<std::vector<Note>>(invalid_dates.length());
    std::string room;
    for (std::int64_t row = 0; row < invalid_dates.length(); ++row) {
      if (invalid_dates.IsNull(row)) continue;
      const std::optional<Cell> cell = reconcile::Convert(text, invalid_dates.GetView(row), moment, room);
      const Note* note = cell ? std::get_if<Note>(&*cell) : nullptr;
      (*notes)[row] = note != nullptr ? *note : Note::Absent();
    }
    return notes;
  }

  SchemaPtr schema_;
  Projection projection_;  ///< The columns of `schema_`, then the invalid dates of some of them.
  std::vector<std::size_t> with_invalid_dates_;
};

class LakeTables final : public KeptTables {
 public:
  LakeTables(const Storage& storage, const Location& location, const Settings& settings)
      : storage_(storage), location_(location), settings_(settings) {}

  [[nodiscard]] Result<std::string> PlaceOf(const TableName& table) const override {
    return location_.PathOf(table);
  }

  Result<KeptTable> Open(const SchemaPtr& fed, const std::stop_token& /*stop*/) override {
    KeptTable kept{.key = KeyOf(*fed), .is_verbatim = true};
    const std::string path = location_.PathOf(fed->name);
    if (!LEVADA_TRY(storage_.Exists(path + "/.hoodie/hoodie.properties"))) return kept;
    const std::shared_ptr<const Table> table = LEVADA_TRY(Table::OpenToRead(storage_, path));
    // The writer empties the table of a dropped source as soon as another comes.
    if (!table->fields || table->layout.source_dropped) return kept;
    const FedColumns columns = LEVADA_TRY(FedColumns::Of(*table->fields, *fed));
    kept.schema = columns.schema();
    kept.scan = [table, columns](std::size_t /*bytes*/, const RowsTaker& take) {
      return columns.Scan(*table, take);
    };
    return kept;
  }

 private:
  /// The settings name columns as they are stored.
  [[nodiscard]] std::vector<std::string> KeyOf(const TableSchema& fed) const {
    if (settings_.key.empty()) return KeyNames(fed);
    std::vector<std::string> key;
    for (const std::string& name : settings_.key) {
      const auto column = std::ranges::find_if(
          fed.columns, [&](const Column& each) { return EqualsIgnoringCase(StoredName(each.name), name); });
      key.push_back(column == fed.columns.end() ? name : column->name);
    }
    return key;
  }

  const Storage& storage_;
  const Location& location_;
  const Settings& settings_;
};

}  // namespace

std::unique_ptr<KeptTables> MakeKeptTables(const Storage& storage, const Location& location,
                                           const Settings& settings) {
  return std::make_unique<LakeTables>(storage, location, settings);
}

}  // namespace levada::hudi
