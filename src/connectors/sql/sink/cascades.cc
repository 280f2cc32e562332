#include "connectors/sql/sink/cascades.h"

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "connectors/sql/sink/references.h"

namespace levada::sql {
namespace {

constexpr std::size_t kMostWaiting = 10'000;

/// Of the references in one statement, and of the rows whose own children are then looked for.
constexpr std::size_t kRowsAtOnce = 200;

std::optional<std::size_t> PlaceOf(const std::string& column, const std::vector<std::string>& columns) {
  const auto found =
      std::ranges::find_if(columns, [&](const auto& each) { return EqualsIgnoringCase(each, column); });
  return found == columns.end() ? std::nullopt : std::optional<std::size_t>(found - columns.begin());
}

Reference ReferenceIn(Sheet& sheet, std::size_t image) {
  Reference reference;
  for (const Value& value : std::span(sheet.row(image), sheet.width()))
    reference.push_back(value.has_text() ? std::optional<std::string>(value.text()) : std::nullopt);
  return reference;
}

bool HasNull(const Reference& reference) { return std::ranges::contains(reference, Reference::value_type()); }

/// Whether the values fit. Unless they are to be written, any NULL does.
bool Lay(const Reference& reference, const Fields& fields, Row row, Sheet& sheet, bool is_written) {
  bool fits = true;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    Value& value = row[*fields[i]->source] = reference[i] ? sheet.Keep(*reference[i]) : Value();
    if (reference[i] || is_written) fits = fits && fields[i]->fit.Admit(value, sheet).empty();
  }
  return fits;
}

/// What `done` sets off in its child's own children, as yet with no parents.
std::vector<Cascade> Sequels(const Cascade& done, const Tables& tables) {
  std::vector<Cascade> sequels;
  if (done.key.parent_columns.empty()) return sequels;
  const bool deletes = done.op == Op::kCascadeDelete;
  for (auto& [child, key] : tables.KeysTo(done.child)) {
    const ReferentialAction action = deletes ? key.on_delete : key.on_update;
    const bool is_touched =
        deletes || std::ranges::any_of(key.parent_columns, [&](const std::string& column) {
          return PlaceOf(column, done.key.columns).has_value();
        });
    if (action == ReferentialAction::kNone || !is_touched) continue;
    const Op follows = deletes ? Op::kCascadeDelete : Op::kCascadeUpdate;
    sequels.push_back({std::move(child), std::move(key),
                       action == ReferentialAction::kSetNull ? Op::kCascadeSetNull : follows});
  }
  return sequels;
}

Error LeftOut(const ForeignKey& key) {
  return Fail(ErrorKind::kConfig, "the target lacks a column of the foreign key {}", key.name)
      .Hint("leave out none of the columns by which rows cascade");
}

}  // namespace

Result<void> Cascades::Add(const Edits& edits) {
  const TableSchema& schema = *edits.source;
  ForeignKey key = schema.foreign_keys.empty() ? ForeignKey() : schema.foreign_keys.front();
  key.columns.clear();  // A transform may have renamed them.
  for (const Column& column : schema.columns) key.columns.push_back(column.name);

  for (const Edit& edit : edits.list) {
    Reference parent = ReferenceIn(*edits.sheet, edit.image);
    if (edit.op != Op::kCascadeDelete) {
      LEVADA_TRY(Settle());
      Reference after =
          edit.op == Op::kCascadeUpdate ? ReferenceIn(*edits.sheet, edit.last_image()) : Reference();
      for (std::size_t i = 0; i < after.size(); ++i) {
        if (edits.sheet->row(edit.last_image())[i].is_absent()) after[i] = parent[i];
      }
      LEVADA_TRY(Run({schema.name, key, edit.op, {std::move(parent)}, std::move(after)}));
      continue;
    }
    auto cascade = std::ranges::find_if(
        waiting_, [&](const auto& each) { return each.child == schema.name && each.key == key; });
    if (cascade == waiting_.end()) cascade = waiting_.insert(cascade, {schema.name, key});
    cascade->parents.push_back(std::move(parent));
    if (cascade->parents.size() >= kMostWaiting) LEVADA_TRY(Settle());
  }
  return {};
}

Result<void> Cascades::Settle() {
  for (Cascade& cascade : std::exchange(waiting_, {})) LEVADA_TRY(Run(std::move(cascade)));
  return {};
}

Result<void> Cascades::Run(Cascade cascade) {
  TableWriter* child = LEVADA_TRY(tables_.WriterOf(cascade.child));
  // No row refers to a NULL, but a deletion by value that follows no foreign key may name one.
  if (!cascade.key.parent_columns.empty()) std::erase_if(cascade.parents, HasNull);
  if (child == nullptr || cascade.parents.empty()) return {};
  const Binding& binding = child->binding();
  const Fields fields = FieldsOf(binding, cascade.key.columns);
  if (fields.empty()) return LeftOut(cascade.key);
  if (cascade.op == Op::kCascadeSetNull) cascade.after.assign(fields.size(), std::nullopt);
  LEVADA_TRY(tables_.busy().Turn(*child));
  LEVADA_TRY(child->Flush());

  const auto is_text = [&](const Field* field) {
    return binding.source->columns[*field->source].type == ValueType::kText;
  };
  if (!cascade.key.parent_columns.empty() && std::ranges::any_of(fields, is_text)) {
    TableWriter* parent = LEVADA_TRY(tables_.WriterOf(cascade.key.parent));
    cascade.parents.append_range(
        LEVADA_TRY(OtherSpellings(tenure_, cascade, *child, parent).While("cascading to {}", cascade.child)));
  }

  Sheet sheet(cascade.parents.size() + 1, binding.source->columns.size());
  Row after = sheet.row(cascade.parents.size());
  if (cascade.op == Op::kCascadeDelete || !Lay(cascade.after, fields, after, sheet, /*is_written=*/true))
    after = nullptr;
  std::vector<Row> rows;
  for (const Reference& parent : cascade.parents) {
    Row row = sheet.row(rows.size());
    if (Lay(parent, fields, row, sheet, /*is_written=*/false) &&
        (after == nullptr || ReferenceOf(fields, row) != ReferenceOf(fields, after)))
      rows.push_back(row);
  }
  for (std::size_t first = 0; first < rows.size(); first += kRowsAtOnce) {
    const Rows some = Rows(rows).subspan(first, std::min(kRowsAtOnce, rows.size() - first));
    LEVADA_TRY(Reach(cascade, *child, fields, after, Membership(tenure_.server(), fields, some, true))
                   .While("cascading to {}", cascade.child));
  }
  return {};
}

/// Changes the rows of `child` that meet `condition`. `after` is null if they go, or if the new values do not
/// fit.
Result<void> Cascades::Reach(const Cascade& cascade, TableWriter& child, const Fields& fields, Row after,
                             const std::string& condition) {
  const Binding& binding = child.binding();
  Statements& statements = child.statements();
  const auto change = [&](const std::string& which) -> Result<void> {
    if (cascade.op == Op::kCascadeDelete) return statements.DeleteWhere(which);
    LEVADA_TRY(statements.Assign(fields, after, which));
    return {};
  };
  const std::vector<Cascade> sequels = Sequels(cascade, tables_);
  const bool is_unfit = cascade.op != Op::kCascadeDelete && after == nullptr;
  if (sequels.empty() && !is_unfit) return change(condition);

  Fields referred = is_unfit ? fields : Fields();
  for (const Cascade& sequel : sequels) {
    const Fields theirs = FieldsOf(binding, sequel.key.parent_columns);
    if (theirs.empty()) return LeftOut(sequel.key);
    for (const Field* field : theirs) {
      if (!std::ranges::contains(referred, field)) referred.push_back(field);
    }
  }
  // The rows are changed before their children are looked for, so that a cycle ends.
  std::string last;
  while (true) {
    std::vector<std::shared_ptr<Sheet>> sheets;
    std::vector<Row> rows;
    LEVADA_TRY(statements.Read(referred, fmt::format("{} LIMIT {}", statements.Where(condition), kRowsAtOnce),
                               [&](std::shared_ptr<Sheet> sheet) {
                                 for (std::size_t i = 0; i < sheet->size(); ++i)
                                   rows.push_back(sheet->row(i));
                                 sheets.push_back(std::move(sheet));
                               }));
    if (rows.empty()) return {};
    if (is_unfit)
      return Fail(ErrorKind::kBadData, "the values that {} gives do not fit the target", cascade.key.name);
    const std::string these = Membership(tenure_.server(), referred, rows, true);
    if (std::exchange(last, these) == these)
      return Fail(ErrorKind::kFailed, "the target does not change the rows that {} reaches",
                  cascade.key.name);
    LEVADA_TRY(change(Both(condition, these)));
    for (const Cascade& sequel : sequels) LEVADA_TRY(PassOn(cascade, sequel, binding, rows));
    if (rows.size() < kRowsAtOnce) return {};
  }
}

Result<void> Cascades::PassOn(const Cascade& done, Cascade next, const Binding& binding, Rows rows) {
  const Fields fields = FieldsOf(binding, next.key.parent_columns);
  std::set<Reference> parents;
  for (Row row : rows) parents.insert(ReferenceOf(fields, row));
  if (done.op == Op::kCascadeDelete) {
    next.parents.assign_range(parents);
    return Run(std::move(next));
  }
  for (const Reference& parent : parents) {
    next.parents = {parent};
    next.after = parent;
    for (std::size_t i = 0; i < parent.size(); ++i) {
      if (const auto place = PlaceOf(next.key.parent_columns[i], done.key.columns))
        next.after[i] = done.after[*place];
    }
    if (next.after != parent) LEVADA_TRY(Run(next));
  }
  return {};
}

}  // namespace levada::sql
