#include "connectors/sql/sink/script.h"

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "connectors/sql/sink/mapping.h"
#include "formats/value_writer.h"
#include "model/records.h"

namespace levada::sql {
namespace {

/// A row that has no bytes of its own, as a JSON object of texts. Bytes that are not text are in hexadecimal.
std::string RowText(const TableSchema& source, const Value* row) {
  std::string text;
  for (std::size_t i = 0; i < source.columns.size(); ++i) {
    if (row[i].is_absent()) continue;
    text.append(text.empty() ? "{" : ",").append(QuoteJson(source.columns[i].name)).append(":");
    const bool is_binary = source.columns[i].type >= ValueType::kBytes;
    text += row[i].is_null() ? "null" : QuoteJson(is_binary ? ToHex(row[i].text()) : row[i].text());
  }
  return text + "}";
}

class Scriptwriter {
 public:
  Scriptwriter(ChangeBatch& batch, const SinkSettings& settings, const Judges& judges)
      : batch_(batch), settings_(settings), judges_(judges), sheets_(batch.tables.size()) {}

  Result<std::vector<Step>> Write() && {
    for (const Entry& entry : batch_.entries) {
      if (const auto* run = std::get_if<RowRun>(&entry)) {
        LEVADA_TRY(Add(*run));
      } else if (!ChangesTables()) {
        continue;
      } else if (const auto* truncate = std::get_if<Truncate>(&entry)) {
        Add(*truncate);
      } else if (const auto* change = std::get_if<std::shared_ptr<const SchemaChange>>(&entry)) {
        Add(**change);
      }
    }
    return std::move(steps_);
  }

 private:
  [[nodiscard]] bool SpreadsRows() const {
    return settings_.table.has_columns() || (settings_.database && settings_.database->has_columns());
  }
  [[nodiscard]] bool ChangesTables() const { return settings_.apply == Apply::kUpsert && !SpreadsRows(); }

  [[nodiscard]] bool IsLeftOut(Op op) const {
    if (op >= Op::kCascadeDelete && !ChangesTables()) return true;
    return (op == Op::kDelete || op == Op::kCascadeDelete) && settings_.on_delete == OnDelete::kIgnore;
  }

  Result<void> Add(const RowRun& run) {
    const TableRows& rows = batch_.tables[run.table];
    if (IsLeftOut(run.op) || IsLedgerTable(rows.schema->name.table)) return {};
    if (!sheets_[run.table]) sheets_[run.table] = Sheet::Of(rows);
    TableName target = settings_.TargetOf(rows.schema->name);
    if (!SpreadsRows()) return Add(run, target, 0, run.changes);

    if (!run.origin.is_record) {
      return Fail(ErrorKind::kConfig, "the rows of {} can change, so their columns cannot name their table",
                  rows.schema->name)
          .Hint("use only {{database}} and {{table}} in `table`");
    }
    const TimeZone utc;
    NameTemplate::Namer name_table = LEVADA_TRY(settings_.table.Bind(rows, utc));
    NameTemplate::Namer name_database;
    if (settings_.database) name_database = LEVADA_TRY(settings_.database->Bind(rows, utc));
    for (std::uint32_t change = 0; change < run.changes; ++change) {
      LEVADA_TRY(name_table(run.first_image + change, target.table));
      if (name_database) LEVADA_TRY(name_database(run.first_image + change, target.database));
      LEVADA_TRY(Add(run, target, change, change + 1));
    }
    return {};
  }

  Result<void> Add(const RowRun& run, const TableName& target, std::uint32_t first, std::uint32_t end) {
    Edits& edits = EditsFor(run, target);
    const Judge* judge = run.op >= Op::kCascadeDelete ? nullptr : LEVADA_TRY(JudgeOf(edits));
    for (std::uint32_t change = first; change < end; ++change) {
      Edit edit{run.op, run.first_image + (change * ImagesPerChange(run.op))};
      if (settings_.apply == Apply::kDelete) edit = {Op::kDelete, edit.last_image()};
      const std::span<Value> row(edits.sheet->row(edit.last_image()), edits.sheet->width());
      if (run.origin.is_record) std::ranges::replace_if(row, &Value::is_absent, Value());
      std::string fault = judge == nullptr || edit.op == Op::kDelete ? "" : (*judge)(row.data());
      if (fault.empty()) {
        edits.list.push_back(edit);
        continue;
      }
      Reject reject = records::RejectOf(batch_.tables[run.table], run, edit.last_image(), std::move(fault));
      if (!records::FindBody(*edits.source)) reject.bytes = RowText(*edits.source, row.data());
      batch_.rejects.push_back(std::move(reject));
    }
    if (edits.list.empty()) steps_.pop_back();
    return {};
  }

  Edits& EditsFor(const RowRun& run, const TableName& target) {
    Edits* last = steps_.empty() ? nullptr : std::get_if<Edits>(&steps_.back());
    if (last != nullptr && last->sheet == sheets_[run.table] && last->target == target &&
        last->are_cascades() == (run.op >= Op::kCascadeDelete)) {
      return *last;
    }
    return std::get<Edits>(steps_.emplace_back(Edits{.target = target,
                                                     .source = batch_.tables[run.table].schema,
                                                     .are_records = run.origin.is_record,
                                                     .sheet = sheets_[run.table],
                                                     .origin = run.origin}));
  }

  Result<const Judge*> JudgeOf(const Edits& edits) {
    if (!judges_) return nullptr;
    Judge& judge = known_judges_[{edits.source.get(), edits.target}];
    if (!judge) judge = LEVADA_TRY(judges_(edits));
    return &judge;
  }

  /// Rows that are about to go need not first take a new shape, which they might not fit.
  void Add(const Truncate& truncate) {
    if (settings_.on_delete == OnDelete::kIgnore || IsLedgerTable(truncate.table.table)) return;
    auto place = steps_.end();
    for (; place != steps_.begin(); --place) {
      const auto* reshape = std::get_if<Reshape>(&*std::prev(place));
      if (reshape == nullptr || reshape->source->name != truncate.table) break;
    }
    steps_.emplace(place, EmptyTable{truncate.table});
  }

  void Add(const SchemaChange& change) {
    if (IsLedgerTable(change.table.table)) return;
    if (change.dropped) {
      steps_.emplace_back(DropTable{change.table});
    } else if (change.before && change.before->name != change.table) {
      steps_.emplace_back(RenameTable{change.before->name, change.table});
    }
    if (change.after)
      steps_.emplace_back(Reshape{change.after, change.renamed_columns, change.before != nullptr});
  }

  ChangeBatch& batch_;
  const SinkSettings& settings_;
  const Judges& judges_;
  std::vector<std::shared_ptr<Sheet>> sheets_;  ///< By table.
  std::map<std::pair<const TableSchema*, TableName>, Judge> known_judges_;
  std::vector<Step> steps_;
};

}  // namespace

Result<std::vector<Step>> ScriptOf(ChangeBatch& batch, const SinkSettings& settings, const Judges& judges) {
  return Scriptwriter(batch, settings, judges).Write();
}

}  // namespace levada::sql
