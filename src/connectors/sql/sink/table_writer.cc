#include "connectors/sql/sink/table_writer.h"

#include <algorithm>
#include <ranges>

#include "formats/value_writer.h"

namespace levada::sql {
namespace {

/// What Pending, and then a flush, take for each change.
constexpr std::size_t kBytesPerChange = 128;

bool HasKey(const Binding& binding, const Value* row) {
  return std::ranges::all_of(binding.key, [&](const Field* field) { return field->In(row).has_text(); });
}

bool HaveSameKey(const Binding& binding, const Value* a, const Value* b) {
  return std::ranges::all_of(binding.key, [&](const Field* field) { return field->In(a) == field->In(b); });
}

/// Whether a row has the value that MySQL stores for what is not among an ENUM's labels.
bool HasInvalidLabel(const Binding& binding, const std::ranges::range auto& rows) {
  return std::ranges::any_of(binding.sourced, [&](const Field* field) {
    const Type& type = field->fit.target();
    if (type.kind != Type::Kind::kEnum || type.labels == binding.target.columns()[field->column].labels)
      return false;
    return std::ranges::any_of(rows, [&](Row row) { return field->In(row) == Value(""); });
  });
}

/// Whether each of the row's values fits its field. A row that does not cannot be in the table.
bool AdmitAll(const Fields& fields, Row row, Sheet& sheet) {
  return std::ranges::all_of(
      fields, [&](const Field* field) { return field->fit.Admit(row[*field->source], sheet).empty(); });
}

void FillAbsent(Row row, const Value* from, std::size_t width) {
  for (std::size_t i = 0; i < width; ++i) {
    if (row[i].is_absent()) row[i] = from[i];
  }
}

}  // namespace

Error Unfit(std::string_view fault) {
  return Fail(ErrorKind::kBadData, "{}", fault)
      .Hint("give the target's column a type that holds it, or set dead_letters to put such rows aside");
}

TableWriter::TableWriter(Tenure& tenure, const SinkSettings& settings, Binding binding)
    : tenure_(tenure),
      settings_(settings),
      binding_(std::move(binding)),
      store_(tenure, settings, binding_),
      pending_(binding_) {}

void TableWriter::Hold(const std::shared_ptr<Sheet>& sheet) {
  if (!sheets_.empty() && sheets_.back() == sheet) return;
  sheets_.push_back(sheet);
  bytes_ += sheet->bytes() + (sheet->size() * kBytesPerChange);
}

Result<void> TableWriter::Add(const Edits& edits) {
  Hold(edits.sheet);
  for (const Edit& edit : edits.list) {
    Sheet& sheet = *edits.sheet;
    if (edit.op == Op::kUpdate)
      FillAbsent(sheet.row(edit.last_image()), sheet.row(edit.image), sheet.width());
    if (binding_.target.relatives.has_foreign_keys)
      LEVADA_TRY(KeepOrder(edit.op, sheet.row(edit.last_image()), edits));
    Result<void> added = binding_.key.empty() ? AddKeyless(edit, sheet) : AddKeyed(edit, edits);
    if (!added) return std::move(added).While("{}", Identify(edit, edits));
  }
  return {};
}

std::string TableWriter::Identify(const Edit& edit, const Edits& edits) const {
  constexpr std::size_t kMostShown = 100;
  std::string text = edits.are_records ? "a record" : "a row";
  for (const Field* field : binding_.key) {
    const Value value = field->In(edits.sheet->row(edit.last_image()));
    if (!value.has_text()) continue;
    text += fmt::format("{} {} {}", field == binding_.key.front() ? " with" : ",",
                        binding_.source->columns[*field->source].name,
                        QuoteJson(value.text().substr(0, kMostShown)));
  }
  if (edits.are_records && edits.origin.log)
    text += fmt::format(" of {}, at or after {}", *edits.origin.log, edits.origin.offset);
  return text;
}

/// The target checks its foreign keys after each statement, so only like changes may be written together.
Result<void> TableWriter::KeepOrder(Op op, const Value* row, const Edits& edits) {
  if (std::exchange(last_op_, op) == op && (binding_.key.empty() || !pending_->Has(row))) return {};
  LEVADA_TRY(Flush());
  Hold(edits.sheet);
  return {};
}

Result<void> TableWriter::Admit(Row row, Sheet& sheet) const {
  for (const Field* field : binding_.sourced) {
    const std::string_view reason = field->fit.Admit(row[*field->source], sheet);
    if (!reason.empty()) return Unfit(field->fit.Explain(reason));
  }
  return {};
}

Result<void> TableWriter::AddKeyless(const Edit& edit, Sheet& sheet) {
  Row first = sheet.row(edit.image);
  if (IsPartial(binding_, first)) return LacksColumns();
  const bool removes = edit.op == Op::kUpdate || edit.op == Op::kDelete;
  if (removes && AdmitAll(binding_.sourced, first, sheet)) removed_.push_back(first);
  if (edit.op == Op::kDelete) return {};
  added_.push_back(sheet.row(edit.last_image()));
  return Admit(added_.back(), sheet);
}

Result<void> TableWriter::AddKeyed(const Edit& edit, const Edits& edits) {
  Sheet& sheet = *edits.sheet;
  Row row = sheet.row(edit.last_image());
  if (edit.op != Op::kDelete) LEVADA_TRY(Admit(row, sheet));
  if (!HasKey(binding_, row)) return Fail(ErrorKind::kBadData, "it lacks its key");
  if (edit.op == Op::kDelete) {
    if (AdmitAll(binding_.key, row, sheet)) pending_->Remove(row);
    return {};
  }
  if (edit.op != Op::kUpdate) return Put(row, settings_.apply == Apply::kUpsert);
  // Some sources send no before image, and then the key has not changed.
  Row before = sheet.row(edit.image);
  const bool moves = HasKey(binding_, before) && AdmitAll(binding_.key, before, sheet) &&
                     !HaveSameKey(binding_, before, row);
  return moves ? Move(before, row, edits) : Put(row, /*is_new=*/false);
}

Result<void> TableWriter::Put(Row row, bool is_new) {
  if (!pending_->Put(row, is_new)) return LacksColumns();
  return {};
}

Result<void> TableWriter::Move(Row before, Row after, const Edits& edits) {
  const bool upserts = settings_.apply == Apply::kUpsert;
  if (upserts && !binding_.has_own_values && !binding_.target.relatives.has_foreign_keys &&
      !IsPartial(binding_, after)) {
    pending_->Remove(before);
    return Put(after, /*is_new=*/true);
  }
  LEVADA_TRY(Flush());
  Hold(edits.sheet);
  Fields assigned = binding_.key;
  std::ranges::copy_if(binding_.updated, std::back_inserter(assigned),
                       [&](const Field* field) { return !field->In(after).is_absent(); });
  if (upserts) LEVADA_TRY(statements().Delete({&after, 1}));
  const std::string old_key = Equality(tenure_.server(), binding_.key, before);
  if (LEVADA_TRY(statements().Assign(assigned, after, old_key)) > 0 || !upserts) return {};
  return Put(after, /*is_new=*/true);
}

void TableWriter::Discard() {
  pending_.emplace(binding_);
  added_ = std::vector<Row>();
  removed_ = std::vector<Row>();
  sheets_.clear();
  bytes_ = 0;
}

Result<std::vector<Change>> TableWriter::Write() {
  binding_.Stamp();
  const bool is_lax = HasInvalidLabel(binding_, pending_->changes() | std::views::transform(&Change::row)) ||
                      HasInvalidLabel(binding_, added_);
  if (is_lax)
    LEVADA_TRY(tenure_.Execute(
        "SET @levada_mode = @@sql_mode, sql_mode = 'ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO'"));
  std::vector<Change> refused = LEVADA_TRY(store_.Apply(pending_->changes()));
  LEVADA_TRY(store_.Exchange(removed_, added_));
  if (is_lax) LEVADA_TRY(tenure_.Execute("SET sql_mode = @levada_mode"));
  return refused;
}

Result<void> TableWriter::Flush() {
  if (sheets_.empty()) return {};
  std::vector<Change> refused = LEVADA_TRY(Write().While("writing {}", name()));
  if (!refused.empty()) LEVADA_TRY(store_.Force(std::move(refused)).While("writing {}", name()));
  Discard();
  return {};
}

Result<void> TableWriter::Ease() {
  if (sheets_.empty()) return {};
  std::vector<Change> refused = LEVADA_TRY(Write().While("writing {}", name()));
  const auto kept = std::make_shared<Sheet>(refused.size(), binding_.source->columns.size());
  for (std::size_t i = 0; i < refused.size(); ++i) refused[i].row = kept->Copy(i, refused[i].row);
  Discard();
  if (refused.empty()) return {};
  Hold(kept);
  for (const Change& change : refused) LEVADA_TRY(Put(change.row, change.is_new));
  return {};
}

}  // namespace levada::sql
