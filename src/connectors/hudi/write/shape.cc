#include "connectors/hudi/write/shape.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <set>

#include "base/log.h"
#include "base/strings.h"
#include "connectors/hudi/format/fields.h"
#include "connectors/hudi/write/columns.h"
#include "connectors/hudi/write/wanted_layout.h"

namespace levada::hudi {
namespace {

/// The shape that a table is to take.
struct Shape {
  explicit Shape(const Table& table) : layout(table.layout) {
    if (table.fields) fields = table.fields->fields();
    for (std::size_t index = 0; index < fields.size(); ++index) origins.push_back(static_cast<int>(index));
  }

  Layout layout;
  arrow::FieldVector fields;
  std::vector<int> origins;  ///< For each field, the one of the table that its values come from, or -1.
  std::set<std::string> stand_ins;  ///< Fields of text that take another type, if they have held only nulls.
  bool rewrites = false;
};

void Rename(Shape& shape, const std::vector<std::pair<std::string, std::string>>& renamed) {
  std::map<std::string, std::string> new_names;
  for (const auto& [before, after] : renamed) {
    new_names[StoredName(before)] = StoredName(after);
    new_names[InvalidDatesOf(StoredName(before))] = InvalidDatesOf(StoredName(after));
  }
  const auto follow = [&](std::string& name) {
    if (const auto found = new_names.find(name); found != new_names.end()) name = found->second;
  };
  for (std::string& name : shape.layout.key) follow(name);
  for (PartitionField& field : shape.layout.partition)
    follow(field.origin.empty() ? field.column : field.origin);

  arrow::FieldVector fields;
  std::vector<int> origins;
  for (std::size_t index = 0; index < shape.fields.size(); ++index) {
    std::string name = shape.fields[index]->name();
    const bool gives_way =
        !new_names.contains(name) && std::ranges::any_of(new_names, [&](const auto& entry) {
          return FindField({shape.fields[index]}, entry.second) >= 0;
        });
    if (gives_way) continue;  // The source dropped it earlier, and now uses its name for another.
    follow(name);
    fields.push_back(shape.fields[index]->WithName(name));
    origins.push_back(shape.origins[index]);
  }
  shape.fields = std::move(fields);
  shape.origins = std::move(origins);
  shape.rewrites = true;
}

/// A column that the source had dropped and now adds again starts empty.
void EmptyRevived(Shape& shape, const SchemaChange& change) {
  for (const Column& column : change.after->columns) {
    const bool is_old = std::ranges::any_of(change.before->columns,
                                            [&](const Column& old) { return old.name == column.name; }) ||
                        std::ranges::any_of(change.renamed_columns,
                                            [&](const auto& names) { return names.second == column.name; });
    if (is_old) continue;
    for (const std::string& name : {StoredName(column.name), InvalidDatesOf(StoredName(column.name))}) {
      if (const int at = FindField(shape.fields, name); at >= 0) {
        shape.origins[at] = -1;
        shape.rewrites = true;
      }
    }
  }
}

Error Clash(const arrow::Field& incoming, const arrow::DataType& old) {
  return Fail(ErrorKind::kBadData, "the column '{}' is {} in the table and {} in the source", incoming.name(),
              old.ToString(), incoming.type()->ToString())
      .Hint("cast it with a transform, or give the source a schema");
}

/// The columns that readers look for in a table's schema.
std::vector<std::string> NeededColumns(const Layout& layout) {
  std::vector<std::string> names = layout.key;
  for (const PartitionField& field : layout.partition) names.push_back(field.input());
  return names;
}

/// A needed column that the source has not yet given a type, having met only nulls, is text until it does.
void AddStandIns(Shape& shape, const TableSchema& source) {
  const std::vector<std::string> needed = NeededColumns(shape.layout);
  for (const Column& column : source.columns) {
    const std::string name = StoredName(column.name);
    if (!std::ranges::contains(needed, name) || FindField(shape.fields, name) >= 0) continue;
    shape.fields.push_back(arrow::field(name, arrow::utf8()));
    shape.origins.push_back(-1);
  }
}

Result<void> AddTimeColumns(Shape& shape, const arrow::Schema& incoming) {
  for (const PartitionField& field : shape.layout.partition) {
    if (field.origin.empty()) continue;
    if (FindField(incoming.fields(), field.column) >= 0) {
      return Fail(ErrorKind::kConfig,
                  "the source has a column '{}', which is the name for the directories of '{}'", field.column,
                  field.origin)
          .Hint("rename or drop it with a transform");
    }
    if (FindField(shape.fields, field.column) >= 0) continue;
    shape.fields.push_back(arrow::field(field.column, arrow::utf8()));
    shape.origins.push_back(-1);
  }
  return {};
}

TypePtr Replaced(const TypePtr& /*old*/, const TypePtr& incoming) { return incoming; }

/// A number keeps its range, since the changes that remove what no longer fits may be yet to come.
TypePtr Retyped(const TypePtr& old, const TypePtr& incoming) {
  const TypePtr wider = Wider(old, incoming);
  return wider && !arrow::is_floating(wider->id()) ? wider : incoming;
}

/// `choose` gives a column's type from the table's and the incoming one, or null if they clash.
Result<void> AddFields(Shape& shape, const arrow::Schema& incoming, decltype(&Wider) choose) {
  for (const auto& field : incoming.fields()) {
    const int at = FindField(shape.fields, field->name());
    if (at < 0) {
      shape.fields.push_back(field);
      shape.origins.push_back(-1);
      continue;
    }
    if (shape.layout.IsDropped(field->name())) continue;  // Only its text is stored.
    const TypePtr old = shape.fields[at]->type();
    TypePtr type = choose(old, field->type());
    if (!type) {
      const std::string& name = shape.fields[at]->name();
      const bool may_stand_in =
          old->id() == arrow::Type::STRING && std::ranges::contains(NeededColumns(shape.layout), name);
      if (!may_stand_in) return Clash(*field, *old);
      shape.stand_ins.insert(name);
      type = field->type();
    }
    shape.rewrites = shape.rewrites || !type->Equals(*old);
    shape.fields[at] = shape.fields[at]->WithType(type);
  }
  return {};
}

/// Replaces the rows of `writer` with those of `donor`, which may be the same, in `shape`.
Result<void> Rewrite(TableWriter& writer, TableWriter& donor, const Shape& shape) {
  Table& table = writer.table();
  log::Info("rewriting {} to follow its source", table.path());
  const std::vector<Layers> groups = LEVADA_TRY(donor.AllLayers());
  const Projection old{donor.table().fields};
  writer.Truncate();
  writer.Reshape(shape.layout, arrow::schema(shape.fields));

  const auto move = [&](const Rows& rows) -> Result<void> {
    arrow::ArrayVector columns;
    for (std::size_t index = 0; index < shape.fields.size(); ++index) {
      const arrow::Field& field = *shape.fields[index];
      const int origin = shape.origins[index];
      if (shape.stand_ins.contains(field.name()) &&
          rows.values->column(origin)->null_count() < rows.values->num_rows()) {
        return Clash(field, *arrow::utf8());
      }
      columns.push_back(
          origin < 0
              ? LEVADA_TRY_ARROW(arrow::MakeArrayOfNull(field.type(), rows.size()))
              : LEVADA_TRY(
                    Conform(rows.values->column(origin), field.type()).While("column '{}'", field.name())));
    }
    return writer.PutBack(arrow::RecordBatch::Make(table.fields, rows.size(), std::move(columns)));
  };
  for (const Layers& layers : groups) LEVADA_TRY(Merge(table.storage(), layers, old, move));
  return {};
}

Result<void> Take(TableWriter& writer, Shape shape) {
  LEVADA_TRY(CheckColumns(shape.layout, shape.fields));
  std::ranges::sort(shape.layout.source_columns);  // Their order must not change a row's hash.
  const Layout& old = writer.table().layout;
  const bool loses_column = std::ranges::any_of(old.source_columns, [&](const std::string& name) {
    return !std::ranges::contains(shape.layout.source_columns, name);
  });
  // With no key, a row is known by the values that its source still has.
  const bool rekeys = shape.layout.key != old.key || (shape.layout.key.empty() && loses_column);
  if ((shape.rewrites || rekeys) && writer.has_groups()) {
    if (!writer.is_spread()) return Rewrite(writer, writer, shape);
    return Fail(ErrorKind::kConfig, "{} would rewrite all of its rows, which a job on Spark cannot do",
                rekeys ? "another key" : "a column's wider type")
        .Hint("let `levada run` take the first such rows, or write to a new table");
  }
  writer.Reshape(std::move(shape.layout), arrow::schema(std::move(shape.fields)));
  return {};
}

}  // namespace

Result<void> FitShape(TableWriter& writer, const Settings& settings, const Edits& edits) {
  Shape shape(writer.table());
  const arrow::Schema& incoming = *edits.images->schema();
  const bool may_have_rows = edits.are_records || writer.has_groups() || writer.is_spread();
  LEVADA_TRY(AddFields(shape, incoming, may_have_rows ? Wider : Replaced));
  shape.layout =
      LEVADA_TRY(WantedLayout(writer.table(), shape.layout, settings, *edits.source, edits.are_records));
  AddStandIns(shape, *edits.source);
  LEVADA_TRY(AddTimeColumns(shape, incoming));
  // Inferred columns come and go, so only a schema change says that one was dropped.
  for (const std::string& name : writer.table().layout.source_columns) {
    if (!std::ranges::contains(shape.layout.source_columns, name))
      shape.layout.source_columns.push_back(name);
  }
  return Take(writer, std::move(shape));
}

Result<void> FollowRename(TableWriter& old_writer, TableWriter& writer, const TableName& name) {
  Shape shape(old_writer.table());
  shape.layout.source = name;
  if (&writer == &old_writer) return Take(writer, std::move(shape));

  const Table& table = writer.table();
  shape.layout.name = NameOfTableAt(table.path());
  if (table.fields) {
    shape.layout.type = table.layout.type;
    shape.layout.version = table.layout.version;
    shape.layout.created = table.layout.created;
  }
  return Rewrite(writer, old_writer, shape);
}

void FollowParent(TableWriter& child, const SchemaChange& change) {
  Layout layout = child.table().layout;
  for (ForeignKey& key : layout.foreign_keys) {
    if (key.parent != change.before->name) continue;
    key.parent = change.table;
    for (std::string& column : key.parent_columns) {
      const auto renamed = std::ranges::find_if(
          change.renamed_columns, [&](const auto& names) { return EqualsIgnoringCase(names.first, column); });
      if (renamed != change.renamed_columns.end()) column = renamed->second;
    }
  }
  child.Reshape(std::move(layout), child.table().fields);
}

Result<void> FitShape(TableWriter& writer, const Settings& settings, const SchemaChange& change) {
  Shape shape(writer.table());
  if (!change.renamed_columns.empty()) Rename(shape, change.renamed_columns);
  if (change.before) EmptyRevived(shape, change);
  const FieldsPtr incoming = LEVADA_TRY(StoredFields(*change.after));
  LEVADA_TRY(AddFields(shape, *incoming, writer.has_groups() ? Retyped : Replaced));
  shape.layout = LEVADA_TRY(WantedLayout(writer.table(), shape.layout, settings, *change.after, false));
  LEVADA_TRY(AddTimeColumns(shape, *incoming));
  return Take(writer, std::move(shape));
}

}  // namespace levada::hudi
