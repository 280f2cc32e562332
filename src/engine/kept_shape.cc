#include "engine/kept_shape.h"

#include <arrow/array/array_base.h>
#include <arrow/array/data.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <optional>

namespace levada {
namespace {

using enum ChangeKind;

std::optional<std::size_t> IndexOf(std::span<const Column> columns, std::string_view name) {
  const auto found = std::ranges::find(columns, name, &Column::name);
  if (found == columns.end()) return std::nullopt;
  return found - columns.begin();
}

const Column* Find(std::span<const Column> columns, std::string_view name) {
  const std::optional<std::size_t> index = IndexOf(columns, name);
  return index ? &columns[*index] : nullptr;
}

bool SameType(Column before, const Column& after) {
  before.name = after.name;
  return before == after;
}

/// Whether each value of `source` is, bit for bit, the same value of `kept`.
bool Holds(const Column& kept, const Column& source) {
  if (kept.type != source.type || kept.precision < source.precision) return false;
  if (kept.type == ValueType::kDecimal) {
    return kept.scale == source.scale && FixedWidth(kept) == FixedWidth(source);
  }
  if (kept.type == ValueType::kFloat || kept.type == ValueType::kDouble) return kept.scale == source.scale;
  return kept.scale >= source.scale && kept.labels == source.labels;
}

/// The columns after the drops and renames that are followed.
std::vector<Column> Surviving(std::span<const Column> kept, std::span<const Difference> followed) {
  std::vector<Column> columns;
  for (Column column : kept) {
    const auto replaces = [&](const Difference& difference) {
      return difference.kind == kRenameColumn && difference.detail == column.name;
    };
    const auto fate = std::ranges::find_if(followed, [&](const Difference& difference) {
      return difference.column == column.name &&
             (difference.kind == kDropColumn || difference.kind == kRenameColumn);
    });
    if (fate == followed.end()) {
      if (std::ranges::none_of(followed, replaces)) columns.push_back(std::move(column));
    } else if (fate->kind == kRenameColumn) {
      column.name = fate->detail;
      columns.push_back(std::move(column));
    }
  }
  return columns;
}

/// Gives `kept` the type of the source's column of that name, or checks that it can do without.
Result<void> Retype(Column& kept, const Column* source, const SchemaChangePolicy& policy) {
  if (source == nullptr) {
    kept.nullable = true;
  } else if (!policy.Withholds(kChangeType)) {
    kept = *source;
  } else if (Holds(kept, *source)) {
    kept.nullable |= source->nullable;
  } else {
    return Fail(ErrorKind::kConfig, "column {} is now {}, whose values cannot stay {}", kept.name,
                source->source_type, kept.source_type)
        .Hint("let the type change: add {} to include_changes, and take it out of exclude_changes",
              kChangeType);
  }
  return {};
}

}  // namespace

std::string format_as(const Difference& difference) {
  return fmt::format("{}{}{}{}{}", difference.kind, difference.column.empty() ? "" : " ", difference.column,
                     difference.detail.empty() ? "" : " to ", difference.detail);
}

std::vector<Difference> Differences(const TableSchema& before, const TableSchema& after, Renames renames) {
  std::vector<Difference> differences;
  if (before.name != after.name) differences.emplace_back(kRenameTable, "", format_as(after.name));

  // By column of `before`, the column of `after` that it became.
  std::vector<std::optional<std::size_t>> successors;
  for (const Column& column : before.columns) {
    const auto rename = std::ranges::find(renames, column.name, &Renames::value_type::first);
    const bool is_renamed = rename != renames.end();
    const bool is_replaced =
        !is_renamed && std::ranges::contains(renames, column.name, &Renames::value_type::second);
    const auto successor =
        is_replaced ? std::nullopt : IndexOf(after.columns, is_renamed ? rename->second : column.name);
    successors.push_back(successor);
    if (!successor) {
      differences.emplace_back(kDropColumn, column.name);
      continue;
    }
    const Column& now = after.columns[*successor];
    if (now.name != column.name) differences.emplace_back(kRenameColumn, column.name, now.name);
    if (!SameType(column, now)) {
      differences.emplace_back(kChangeType, column.name, now.source_type + (now.nullable ? "" : " not null"));
    }
  }
  for (std::size_t i = 0; i < after.columns.size(); ++i) {
    if (!std::ranges::contains(successors, i)) differences.emplace_back(kAddColumn, after.columns[i].name);
  }
  const auto became = [&](std::size_t was, std::size_t is) { return successors[was] == is; };
  if (!std::ranges::equal(before.key, after.key, became)) differences.emplace_back(kChangeKey);
  return differences;
}

Result<SchemaPtr> Evolve(const SchemaPtr& kept, const SchemaPtr& source,
                         std::span<const Difference> differences, const SchemaChangePolicy& policy) {
  if (!policy.reshapes()) return source;
  std::vector<Difference> followed(differences.begin(), differences.end());
  std::erase_if(followed, [&](const Difference& difference) { return policy.Withholds(difference.kind); });

  std::vector<Column> columns = Surviving(kept->columns, followed);
  for (const Difference& difference : followed) {
    if (difference.kind == kAddColumn && !IndexOf(columns, difference.column)) {
      columns.push_back(*Find(source->columns, difference.column));
    }
  }
  for (Column& column : columns) LEVADA_TRY(Retype(column, Find(source->columns, column.name), policy));

  std::vector<std::size_t> key;
  for (const std::size_t part : source->key) {
    const std::string& name = source->columns[part].name;
    const std::optional<std::size_t> index = IndexOf(columns, name);
    if (!index) {
      return Fail(ErrorKind::kConfig, "its key now has column {}, which the policy leaves out", name)
          .Hint("let the column in: add {} and {} to include_changes, and take them out of exclude_changes",
                kAddColumn, kRenameColumn);
    }
    key.push_back(*index);
  }
  std::vector<ForeignKey> foreign_keys = source->foreign_keys;
  std::erase_if(foreign_keys, [&](const ForeignKey& foreign_key) {
    return std::ranges::any_of(foreign_key.columns,
                               [&](const auto& name) { return !IndexOf(columns, name); });
  });

  SchemaPtr evolved =
      TableSchema::Make(source->name, std::move(columns), std::move(key), std::move(foreign_keys));
  if (SameShape(*evolved, *source)) return source;
  return SameShape(*evolved, *kept) ? kept : evolved;
}

Result<TableRows> Conform(const TableRows& rows, const SchemaPtr& kept) {
  TableRows conformed{.schema = kept};
  arrow::ArrayDataVector arrays;
  for (std::size_t i = 0; i < kept->columns.size(); ++i) {
    const std::shared_ptr<arrow::DataType>& type = kept->arrow_schema->fields()[i]->type();
    const std::optional<std::size_t> from = IndexOf(rows.schema->columns, kept->columns[i].name);
    if (from) {
      arrays.push_back(rows.images->column_data()[*from]->Copy());
    } else {
      const auto nulls = arrow::MakeArrayOfNull(type, rows.images->num_rows());
      if (!nulls.ok()) return Fail(ErrorKind::kFailed, "{}", nulls.status().message());
      arrays.push_back((*nulls)->data());
    }
    arrays.back()->type = type;
    arrays.back()->dictionary = kept->dictionaries[i];
    if (!rows.notes.empty()) conformed.notes.push_back(from ? rows.notes[*from] : nullptr);
  }
  conformed.images = arrow::RecordBatch::Make(kept->arrow_schema, rows.images->num_rows(), std::move(arrays));
  return conformed;
}

}  // namespace levada
