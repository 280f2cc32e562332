#include "connectors/hudi/format/avro_schema.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <map>
#include <set>

#include "connectors/hudi/format/fields.h"
#include "formats/avro/nested.h"

namespace levada::hudi {
namespace {

using avro::Kind;
using avro::Logical;
using Id = arrow::Type;

TypePtr ColumnTypeOf(const avro::Type& nullable) {
  const avro::Type& type = avro::WithoutNull(nullable);
  if (type.kind == Kind::kArray) return ListOf(ColumnTypeOf(type.item()));
  if (type.kind == Kind::kMap) return MapOf(ColumnTypeOf(type.item()));
  if (type.kind == Kind::kRecord) {
    arrow::FieldVector fields;
    for (const avro::Field& field : type.fields)
      fields.push_back(arrow::field(field.name, ColumnTypeOf(*field.type)));
    return arrow::struct_(fields);
  }
  const TypePtr leaf = avro::ArrowTypeOf(type);
  return leaf->id() == Id::TIMESTAMP ? leaf : StoredType(leaf);
}

Logical LogicalOf(const arrow::TimestampType& type) {
  const bool is_micros = type.unit() == arrow::TimeUnit::MICRO;
  if (type.timezone().empty())
    return is_micros ? Logical::kLocalTimestampMicros : Logical::kLocalTimestampMillis;
  return is_micros ? Logical::kTimestampMicros : Logical::kTimestampMillis;
}

/// Each `former` is what the former schema has in the same place, or null.
class SchemaMaker {
 public:
  avro::TypePtr Record(const arrow::FieldVector& fields, const std::string& name, const avro::Type* former) {
    if (former != nullptr && former->kind != Kind::kRecord) former = nullptr;
    avro::Type record{.kind = Kind::kRecord, .name = former == nullptr ? name : former->name};
    for (const auto& field : fields) {
      const avro::Field* old = nullptr;
      if (former != nullptr) {
        const auto found = std::ranges::find(former->fields, field->name(), &avro::Field::name);
        if (found != former->fields.end()) old = &*found;
      }
      avro::TypePtr type =
          Value(*field->type(), record.name + "." + field->name(), old ? old->type.get() : nullptr);
      std::optional<std::string> otherwise = old ? old->default_json : "null";
      // A decimal's default is its bytes, whose number may have changed.
      if (field->type()->id() == Id::DECIMAL128 && otherwise != "null") otherwise.reset();
      record.fields.push_back({field->name(), std::move(type), std::move(otherwise)});
    }
    return Named(std::move(record));
  }

 private:
  /// Allows null if `former` does or is null. `name` is the full name of the field that has the type.
  avro::TypePtr Value(const arrow::DataType& type, const std::string& name, const avro::Type* former) {
    avro::TypePtr plain = Plain(type, name, former == nullptr ? nullptr : &avro::WithoutNull(*former));
    if (former != nullptr && !avro::IsNullable(*former)) return plain;
    if (former == nullptr || former->children.empty() || former->children.front()->kind == Kind::kNull) {
      return avro::Nullable(std::move(plain));
    }
    return avro::Make({.kind = Kind::kUnion, .children = {std::move(plain), avro::Primitive(Kind::kNull)}});
  }

  avro::TypePtr Plain(const arrow::DataType& type, const std::string& name, const avro::Type* former) {
    const auto was = [&](Kind kind) { return former != nullptr && former->kind == kind; };
    const auto container = [&](Kind kind, const TypePtr& item) {
      return avro::Make(
          {.kind = kind, .children = {Value(*item, name, was(kind) ? &former->item() : nullptr)}});
    };
    switch (type.id()) {
      case Id::BOOL:
        return avro::Primitive(Kind::kBoolean);
      case Id::INT32:
        return avro::Primitive(Kind::kInt);
      case Id::INT64:
        return avro::Primitive(Kind::kLong);
      case Id::FLOAT:
        return avro::Primitive(Kind::kFloat);
      case Id::DOUBLE:
        return avro::Primitive(Kind::kDouble);
      case Id::BINARY:
        return avro::Primitive(Kind::kBytes);
      case Id::DATE32:
        return avro::Primitive(Kind::kInt, Logical::kDate);
      case Id::TIMESTAMP:
        return avro::Primitive(Kind::kLong, LogicalOf(static_cast<const arrow::TimestampType&>(type)));
      case Id::DECIMAL128: {
        const auto& decimal = static_cast<const arrow::DecimalType&>(type);
        return Named(*avro::Decimal(decimal.precision(), decimal.scale(),
                                    was(Kind::kFixed) ? former->name : name + ".fixed"));
      }
      case Id::STRUCT:
        return Record(type.fields(), name, former);
      case Id::LIST:
        return container(Kind::kArray, type.field(0)->type());
      case Id::MAP:
        return container(Kind::kMap, MapValues(type));
      default:
        LEVADA_CHECK(type.id() == Id::STRING);
        return was(Kind::kEnum) ? Named(*former) : avro::Primitive(Kind::kString);
    }
  }

  /// Two fields may have shared a type, which has since changed for one of them.
  avro::TypePtr Named(avro::Type type) {
    for (;; type.name += '_') {
      avro::TypePtr made = avro::Make(type);
      const auto [known, is_new] = by_name_.try_emplace(type.name, made);
      if (is_new || avro::PrintSchema(*known->second) == avro::PrintSchema(*made)) return known->second;
    }
  }

  std::map<std::string, avro::TypePtr> by_name_;
};

Result<avro::TypePtr> Admit(const avro::TypePtr& type, const arrow::Array& values,
                            std::int64_t parents_nulls);

/// `plain`, which allows null where and as `type` does.
avro::TypePtr InPlaceOf(avro::Type type, const avro::TypePtr& plain) {
  if (!avro::IsNullable(type)) return plain;
  for (avro::TypePtr& branch : type.children) {
    if (branch->kind != Kind::kNull) branch = plain;
  }
  return avro::Make(std::move(type));
}

Result<void> AdmitSymbols(avro::Type& type, const arrow::StringArray& values) {
  std::set<std::string, std::less<>> known(type.symbols.begin(), type.symbols.end());
  for (const std::optional<std::string_view> value : values) {
    if (!value || known.contains(*value)) continue;
    if (StoredName(*value) != *value) {
      return Fail(ErrorKind::kBadData, "'{}' cannot be a symbol of the table's enum {}", *value, type.name);
    }
    type.symbols.push_back(*known.emplace(*value).first);
  }
  return {};
}

Result<void> AdmitFields(avro::Type& record, const arrow::StructArray& values) {
  for (avro::Field& field : record.fields) {
    const int at = FindField(values.type()->fields(), field.name);
    if (at < 0) continue;
    const bool was_nullable = avro::IsNullable(*field.type);
    field.type =
        LEVADA_TRY(Admit(field.type, *LEVADA_TRY_ARROW(values.GetFlattenedField(at)), values.null_count()));
    if (!was_nullable && avro::IsNullable(*field.type)) field.default_json = "null";
  }
  return {};
}

/// `parents_nulls` of the values are null only since their struct is.
Result<avro::TypePtr> Admit(const avro::TypePtr& type, const arrow::Array& values,
                            std::int64_t parents_nulls) {
  avro::Type plain = avro::WithoutNull(*type);
  if (plain.kind == Kind::kEnum && values.type_id() == Id::STRING) {
    LEVADA_TRY(AdmitSymbols(plain, static_cast<const arrow::StringArray&>(values)));
  } else if (values.type_id() == Id::STRUCT) {
    LEVADA_TRY(AdmitFields(plain, static_cast<const arrow::StructArray&>(values)));
  } else if (plain.kind == Kind::kArray || plain.kind == Kind::kMap) {
    ArrayPtr items = LEVADA_TRY_ARROW(static_cast<const arrow::ListArray&>(values).Flatten());
    if (plain.kind == Kind::kMap) items = static_cast<const arrow::StructArray&>(*items).field(1);
    plain.children = {LEVADA_TRY(Admit(plain.children.front(), *items, 0))};
  }
  avro::TypePtr admitting = avro::Make(std::move(plain));
  if (!avro::IsNullable(*type) && values.null_count() > parents_nulls) return avro::Nullable(admitting);
  return InPlaceOf(*type, admitting);
}

/// The part of the type that levada's files could not keep, if any.
const avro::Type* Unwritable(const avro::Type& nullable) {
  const avro::Type& type = avro::WithoutNull(nullable);
  if (type.kind == Kind::kArray || type.kind == Kind::kMap) return Unwritable(type.item());
  for (const avro::Field& field : type.fields) {
    if (const avro::Type* part = Unwritable(*field.type)) return part;
  }
  if (type.logical == Logical::kDecimal)
    return type.precision > arrow::Decimal128Type::kMaxPrecision ? &type : nullptr;
  const bool is_time = type.logical == Logical::kTimeMillis || type.logical == Logical::kTimeMicros;
  return is_time || type.kind == Kind::kUnion || type.kind == Kind::kFixed || type.kind == Kind::kNull
             ? &type
             : nullptr;
}

}  // namespace

FieldsPtr FieldsOf(const avro::Type& record) {
  arrow::FieldVector fields = ColumnTypeOf(record)->fields();
  std::erase_if(fields, [](const auto& field) { return std::ranges::contains(kMetaColumns, field->name()); });
  return arrow::schema(std::move(fields));
}

std::string ToAvro(const arrow::Schema& fields, std::string_view table, const avro::TypePtr& former) {
  const std::string name = fmt::format("hoodie.{0}.{0}_record", StoredName(table));
  return avro::PrintSchema(*SchemaMaker().Record(fields.fields(), name, former.get()));
}

Result<avro::TypePtr> Admitting(const avro::TypePtr& record, const arrow::RecordBatch& rows) {
  return Admit(record, *LEVADA_TRY_ARROW(rows.ToStructArray()), 0);
}

avro::TypePtr AdmittingBoth(const avro::TypePtr& a, const avro::TypePtr& b) {
  avro::Type plain = avro::WithoutNull(*a);
  const avro::Type& other = avro::WithoutNull(*b);
  for (const std::string& symbol : other.symbols) {
    if (!std::ranges::contains(plain.symbols, symbol)) plain.symbols.push_back(symbol);
  }
  for (std::size_t at = 0; at < plain.fields.size(); ++at) {
    avro::Field& field = plain.fields[at];
    const avro::Field& twin = other.fields.at(at);
    if (!avro::IsNullable(*field.type) && avro::IsNullable(*twin.type))
      field.default_json = twin.default_json;
    field.type = AdmittingBoth(field.type, twin.type);
  }
  if (plain.kind == Kind::kArray || plain.kind == Kind::kMap)
    plain.children = {AdmittingBoth(plain.children.front(), other.children.at(0))};
  return InPlaceOf(avro::IsNullable(*a) ? *a : *b, avro::Make(std::move(plain)));
}

Result<void> CheckNoChangelog(const avro::Type& record) {
  if (!std::ranges::contains(record.fields, kOperationColumn, &avro::Field::name)) return {};
  return Fail(ErrorKind::kConfig, "it keeps a changelog in _hoodie_operation, which levada does not support");
}

Result<void> CheckWritable(const avro::Type& record) {
  LEVADA_TRY(CheckNoChangelog(record));
  for (const avro::Field& field : record.fields) {
    if (const avro::Type* part = Unwritable(*field.type)) {
      return Fail(ErrorKind::kConfig, "its column '{}' holds the Avro type {}, which levada does not write",
                  field.name, avro::Describe(*part));
    }
  }
  return {};
}

}  // namespace levada::hudi
