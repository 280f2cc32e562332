#include "connectors/hudi/write/cascade.h"

#include <arrow/array/util.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "connectors/hudi/format/fields.h"
#include "connectors/hudi/write/columns.h"

namespace levada::hudi {
namespace {

/// No UTF-8 has it.
constexpr char kEndOfValue = '\xFF';

/// Those of the table's fields that hold `columns`.
FieldsPtr FieldsFor(const Table& table, const std::vector<std::string>& columns) {
  arrow::FieldVector fields;
  for (const std::string& column : columns) {
    for (const std::string& name : {StoredName(column), InvalidDatesOf(StoredName(column))}) {
      if (const int at = FindField(table.fields->fields(), name); at >= 0)
        fields.push_back(table.fields->field(at));
    }
  }
  return arrow::schema(std::move(fields));
}

}  // namespace

Reference::Reference(const arrow::RecordBatch& rows, const std::vector<std::string>& columns) {
  for (const std::string& column : columns) columns_.emplace_back(rows, StoredName(column));
}

bool Reference::has_text() const { return std::ranges::any_of(columns_, &ValueText::is_text); }

Spelling Reference::Spell(std::size_t row) const {
  std::string exact = Exact(row);
  std::string joined = exact;
  std::erase(joined, kEndOfValue);
  return {std::move(exact), Read(row, LooseText), IsPlainText(joined)};
}

std::string Reference::Read(std::size_t row, std::string (*fold)(std::string_view)) const {
  std::string text;
  for (const ValueText& column : columns_) {
    if (column.IsNull(row)) return "";
    const std::size_t start = text.size();
    column.Append(row, text);
    if (fold != nullptr && column.is_text())
      text.replace(start, std::string::npos, fold(std::string_view(text).substr(start)));
    text += kEndOfValue;
  }
  return text;
}

Result<void> Cascade::Add(const BatchPtr& before, const BatchPtr& after,
                          const std::vector<std::string>& columns) {
  const Reference old_values(*before, columns);
  const Reference new_values(op_ == Op::kCascadeUpdate ? *after : *before, columns);
  is_on_text_ = old_values.has_text() && key_.parent != TableName();
  for (std::uint32_t row = 0; row < before->num_rows(); ++row) {
    std::string exact = old_values.Exact(row);
    if (exact.empty()) continue;
    if (exact_.try_emplace(std::move(exact), parents_ + row).second && is_on_text_)
      families_[old_values.Vague(row)].changed.emplace_back(old_values.Spell(row), parents_ + row);
    if (op_ != Op::kCascadeUpdate) continue;
    made_.insert(new_values.Exact(row));
    vaguely_made_.insert(new_values.Vague(row));
  }
  parents_ += before->num_rows();
  if (op_ != Op::kCascadeUpdate) return {};

  // The parent's columns, under the child's names.
  arrow::FieldVector fields;
  arrow::ArrayVector values;
  for (std::size_t part = 0; part < columns.size(); ++part) {
    const std::string from = StoredName(columns[part]);
    const std::string to = StoredName(key_.columns[part]);
    for (const auto& [theirs, ours] :
         {std::pair(from, to), std::pair(InvalidDatesOf(from), InvalidDatesOf(to))}) {
      const int at = FindField(after->schema()->fields(), theirs);
      if (at < 0) continue;
      fields.push_back(after->schema()->field(at)->WithName(ours));
      values.push_back(after->column(at));
    }
  }
  const BatchPtr renamed = arrow::RecordBatch::Make(arrow::schema(fields), after->num_rows(), values);
  new_values_.push_back(LEVADA_TRY(Conform(renamed, FieldsFor(child_->table(), key_.columns))));
  return {};
}

bool Cascade::MayMatch(const Reference& reference, std::size_t row) const {
  const std::string vague = reference.Vague(row);
  if (vague.empty()) return false;
  return vaguely_made_.contains(vague) ||
         (is_on_text_ ? families_.contains(vague) : exact_.contains(reference.Exact(row)));
}

Result<Cascade::Matches> Cascade::Match(const arrow::RecordBatch& rows) {
  const Reference reference(rows, key_.columns);
  Matches matches;
  for (std::uint32_t row = 0; row < rows.num_rows(); ++row) {
    std::optional<std::uint32_t> parent;
    if (const auto found = exact_.find(reference.Exact(row)); found != exact_.end()) {
      parent = found->second;
    } else if (is_on_text_) {
      const auto family = families_.find(reference.Vague(row));
      if (family != families_.end()) parent = LEVADA_TRY(ParentOf(reference.Spell(row), family->second));
    }
    if (!parent) continue;
    matches.rows.push_back(row);
    matches.parents.push_back(*parent);
  }
  return matches;
}

Result<std::optional<std::uint32_t>> Cascade::ParentOf(const Spelling& row, const Family& family) {
  const auto is_likely = [&](const auto& changed) { return IsLikelyEqual(row, changed.first); };
  if (parent_ == nullptr && std::ranges::none_of(family.changed, is_likely)) return std::nullopt;
  if (!knows_unchanged_) LEVADA_TRY(FindUnchanged());
  bool is_unknown = false;
  for (const auto& [spelling, parent] : family.changed) {
    std::vector<Spelling> others = family.unchanged;
    // Unless it is an update, all the changed parents do the same to a child.
    for (const auto& [other, its_row] : family.changed) {
      if (op_ == Op::kCascadeUpdate && its_row != parent) others.push_back(other);
    }
    const Kinship kinship = KinshipOf(row, spelling, others);
    if (kinship == Kinship::kChild) return parent;
    is_unknown = is_unknown || kinship == Kinship::kUnknown;
  }
  if (!is_unknown) return std::nullopt;
  return Fail(ErrorKind::kFailed,
              "a row refers to {} by text that is only like a changed row's, and only the collation can tell "
              "whether {} reaches it",
              key_.parent, key_.name)
      .Hint(
          "give such rows their parents' own spelling, and copy the tables anew under another pipeline name");
}

Result<void> Cascade::FindUnchanged() {
  if (parent_ == nullptr) {
    return Fail(ErrorKind::kFailed,
                "a row refers to {} by text that is like a changed row's, and only that table can tell "
                "whether {} reaches it",
                key_.parent, key_.name)
        .Hint("capture that table too");
  }
  const auto search = [&](const Rows& rows) -> Result<void> {
    const Reference reference(*rows.values, key_.parent_columns);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const auto family = families_.find(reference.Vague(row));
      if (family != families_.end() && !made_.contains(reference.Exact(row)))
        family->second.unchanged.push_back(reference.Spell(row));
    }
    return {};
  };
  const Table& table = parent_->table();
  for (const Layers& layers : LEVADA_TRY(parent_->AllLayers())) {
    LEVADA_TRY(Merge(table.storage(), layers, {FieldsFor(table, key_.parent_columns)}, search));
  }
  knows_unchanged_ = true;
  return {};
}

Result<void> Cascade::Run(const Listener& listener) {
  if (exact_.empty()) return {};
  if (!new_values_.empty()) new_values_ = {LEVADA_TRY(Concatenate(new_values_))};
  const Table& table = child_->table();
  for (const Layers& layers : LEVADA_TRY(child_->AllLayers())) {
    bool is_reached = false;
    LEVADA_TRY(Merge(table.storage(), layers, {FieldsFor(table, key_.columns)},
                     [&](const Rows& rows) -> Result<void> {
                       is_reached = is_reached || !LEVADA_TRY(Match(*rows.values)).rows.empty();
                       return {};
                     }));
    if (!is_reached) continue;
    LEVADA_TRY(Merge(table.storage(), layers, {table.fields}, [&](const Rows& rows) -> Result<void> {
      const Matches matches = LEVADA_TRY(Match(*rows.values));
      return matches.rows.empty() ? Result<void>() : Change(rows.values, matches, listener);
    }));
  }
  return {};
}

Result<void> Cascade::Change(const BatchPtr& rows, const Matches& matches, const Listener& listener) {
  const BatchPtr before = LEVADA_TRY(Take(rows, matches.rows));
  const auto count = static_cast<std::uint32_t>(matches.rows.size());
  std::vector<Edit> edits;
  if (op_ == Op::kCascadeDelete) {
    for (std::uint32_t row = 0; row < count; ++row) edits.emplace_back(Op::kDelete, row);
    LEVADA_TRY(child_->Apply(before, edits));
    return listener(before, nullptr);
  }

  arrow::ArrayVector columns = before->columns();
  const FieldsPtr changed = FieldsFor(child_->table(), key_.columns);
  for (const auto& field : changed->fields()) {
    const ArrayPtr values =
        new_values_.empty() ? nullptr : new_values_.front()->GetColumnByName(field->name());
    columns[before->schema()->GetFieldIndex(field->name())] =
        values ? LEVADA_TRY(Take(values, matches.parents))
               : LEVADA_TRY_ARROW(arrow::MakeArrayOfNull(field->type(), count));
  }
  const BatchPtr after = arrow::RecordBatch::Make(before->schema(), count, std::move(columns));
  std::vector<std::uint32_t> in_pairs;
  for (std::uint32_t row = 0; row < count; ++row) {
    edits.emplace_back(Op::kUpdate, 2 * row);
    in_pairs.insert(in_pairs.end(), {row, count + row});
  }
  LEVADA_TRY(child_->Apply(LEVADA_TRY(Take(LEVADA_TRY(Concatenate({before, after})), in_pairs)), edits));
  return listener(before, after);
}

}  // namespace levada::hudi
