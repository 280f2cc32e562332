#include "connectors/sql/sink/binding.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "base/calendar_text.h"
#include "base/strings.h"
#include "connectors/sql/sink/mapping.h"
#include "formats/avro/columns.h"

namespace levada::sql {
namespace {

using Kind = Type::Kind;

Field::Form FormOf(const Server& server, const Column& source, const Type& target) {
  using enum Field::Form;
  switch (target.kind) {
    case Kind::kInteger:
    case Kind::kYear:
      return kInteger;
    case Kind::kBits:
      return kBits;
    case Kind::kFloat:
    case Kind::kDouble:
      return kReal;
    case Kind::kDecimal:
      return kNumeral;
    case Kind::kBytes:
      return kBytes;
    case Kind::kNumeric:
    case Kind::kAny:
      if (IsBinary(source.type)) return kBytes;
      if (IsFloat(source.type)) return kReal;
      if (IsInteger(source.type)) return kInteger;
      return target.kind == Kind::kNumeric && server.is_sqlite() ? kNumberOrText : kText;
    default:
      return kText;
  }
}

Error Lacks(const Target& target, std::string_view column) {
  return Fail(ErrorKind::kConfig, "{} has no column '{}'", target.relation.schema->name, column)
      .Hint("add it there, or name another in `columns`, where `{}:` leaves it out", column);
}

}  // namespace

Fit FitOf(const Server& server, const Column& source, const Target& target, std::size_t column, bool is_key) {
  const std::string& collation = target.relation.facts[column].collation;
  return {server, source, target.types[column], target.columns()[column].nullable && !is_key,
          server.is_mysql() && (collation.starts_with("utf8_") || collation.starts_with("utf8mb3_"))};
}

void Binding::Add(const Server& server, std::size_t column, const Column& from, bool is_key) {
  fields_.push_back({.column = column,
                     .name = server.Name(target.columns()[column].name),
                     .fit = FitOf(server, from, target, column, is_key),
                     .form = FormOf(server, from, target.types[column]),
                     .is_key = is_key,
                     .is_loose = target.IsLoose(column)});
}

Result<void> Binding::AddConstant(const Server& server, const std::string& name, const Column& as) {
  const std::optional<std::size_t> column = ColumnNamed(*target.relation.schema, name);
  if (!column) return Lacks(target, name).Hint("add it there");
  Add(server, *column, as, /*is_key=*/false);
  return {};
}

Result<Binding> Binding::Of(const Server& server, const SinkSettings& settings, SchemaPtr source,
                            Target target) {
  Mapping mapping = LEVADA_TRY(Mapping::Of(settings, *source, target.relation));
  Binding binding;
  binding.source = std::move(source);
  binding.target = std::move(target);
  binding.scope = std::move(mapping.scope);
  std::vector<Field>& fields = binding.fields_;
  if (mapping.key.empty() && settings.apply != Apply::kUpsert)
    return Fail(ErrorKind::kConfig, "{} has no key to find rows by", binding.source->name).Hint("set `key`");

  for (std::size_t i = 0; i < mapping.columns.size(); ++i) {
    const Column& column = binding.source->columns[i];
    const bool is_key = std::ranges::contains(mapping.key, i);
    const std::string name = settings.TargetColumn(column.name);
    if (name.empty() || (settings.apply == Apply::kDelete && !is_key)) continue;
    if (!mapping.columns[i]) {
      if (column.source_type == avro::kUntyped && !is_key) continue;
      return Lacks(binding.target, name);
    }
    if (binding.target.relation.facts[*mapping.columns[i]].is_generated) {
      if (!is_key) continue;
      return Fail(ErrorKind::kConfig, "the target computes '{}', which is in the key", name);
    }
    binding.Add(server, *mapping.columns[i], column, is_key);
    fields.back().source = i;
    fields.back().is_kept = mapping.is_kept_on_update[i];
  }
  if (fields.empty())
    return Fail(ErrorKind::kConfig, "no column of {} is left to write", binding.source->name);

  for (const std::string& name : settings.import_time) {
    LEVADA_TRY(binding.AddConstant(server, name, {.name = name, .type = ValueType::kTimestamp}));
    fields.back().is_import_time = true;
    fields.back().is_kept = std::ranges::any_of(
        settings.keep_on_update, [&](const std::string& kept) { return EqualsIgnoringCase(kept, name); });
  }
  binding.Stamp();
  for (const Field& field : fields) {
    if (field.is_import_time && field.constant.empty())
      return Fail(ErrorKind::kConfig, "import_time: {}", field.fit.Explain("it is a time"));
  }
  std::optional<std::size_t> shard;
  if (settings.shard) {
    LEVADA_TRY(binding.AddConstant(server, settings.shard->column, {.name = settings.shard->column}));
    Field& field = fields.back();
    Sheet scratch(0, 0);
    Value value(settings.shard->value);
    if (const std::string_view reason = field.fit.Admit(value, scratch); !reason.empty())
      return Fail(ErrorKind::kConfig, "shard: {}", field.fit.Explain(reason));
    field.constant = value.text();
    shard = field.column;
  }

  binding.has_own_values = fields.size() < binding.target.columns().size();
  for (const Field& field : fields) {
    binding.all.push_back(&field);
    if (field.source) binding.sourced.push_back(&field);
    if (field.is_key) binding.key.push_back(&field);
    if (!field.is_key && !field.is_kept && field.column != shard) binding.updated.push_back(&field);
    binding.has_own_values = binding.has_own_values || field.is_kept;
  }
  binding.JudgeIndexes(server, shard);
  return binding;
}

void Binding::JudgeIndexes(const Server& server, std::optional<std::size_t> shard) {
  const auto is_written = [this](std::size_t column) {
    return std::ranges::contains(fields_, column, &Field::column);
  };
  const auto is_in_key = [this](std::size_t column) {
    return std::ranges::contains(key, column, &Field::column);
  };
  std::vector<std::size_t> identity;
  for (const Field* field : key) identity.push_back(field->column);
  if (shard) identity.push_back(*shard);

  const bool is_exact = !key.empty() && std::ranges::none_of(key, &Field::is_loose);
  for (const TargetIndex& index : target.indexes) {
    const auto leading =
        std::ranges::find_if(index.columns, [&](std::size_t column) { return column != shard; });
    is_key_indexed = is_key_indexed || (leading != index.columns.end() && is_in_key(*leading));
    if (!index.is_unique) continue;
    if (is_exact && index.is_whole && std::ranges::is_permutation(index.columns, identity)) {
      conflict_columns.clear();
      for (const std::size_t column : index.columns)
        conflict_columns +=
            (conflict_columns.empty() ? "" : ",") + server.Name(target.columns()[column].name);
    } else {
      const auto is_own = [&](std::size_t column) {
        return !is_written(column) && target.relation.facts[column].is_serial;
      };
      may_meet_duplicates = may_meet_duplicates || !std::ranges::any_of(index.columns, is_own);
    }
  }
  // An upsert uses up a serial number even when it updates. MySQL's updates whatever row it runs into.
  for (std::size_t column = 0; column < target.columns().size(); ++column) {
    if (target.relation.facts[column].is_serial && !is_written(column)) conflict_columns.clear();
  }
  if ((server.is_mysql() && may_meet_duplicates) || target.relatives.has_heirs) conflict_columns.clear();
}

void Binding::Stamp() {
  std::array<char, kMaxCalendarText + 16> now{};
  const auto micros = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
  WriteDateTime(now.data(), micros.time_since_epoch().count(), 6);
  Sheet scratch(0, 0);
  for (Field& field : fields_) {
    if (!field.is_import_time) continue;
    // To the microsecond, the millisecond, the second or the day.
    for (const std::size_t length : {26, 23, 19, 10}) {
      Value value({now.data(), length});
      if (!field.fit.Admit(value, scratch).empty()) continue;
      field.constant = value.text();
      break;
    }
  }
}

const Field* Binding::Find(std::string_view source_column) const {
  const std::optional<std::size_t> column = ColumnNamed(*source, source_column);
  const auto found = std::ranges::find(sourced, column, &Field::source);
  return found == sourced.end() ? nullptr : *found;
}

}  // namespace levada::sql
