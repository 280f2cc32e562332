#include "connectors/hudi/write/script.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "connectors/hudi/format/fields.h"
#include "connectors/hudi/write/columns.h"
#include "connectors/hudi/write/row_keys.h"
#include "model/records.h"

namespace levada::hudi {
namespace {

std::vector<std::vector<bool>> UsedImages(const ChangeBatch& batch) {
  std::vector<std::vector<bool>> used(batch.tables.size());
  for (const Entry& entry : batch.entries) {
    const auto* run = std::get_if<RowRun>(&entry);
    if (run == nullptr) continue;
    std::vector<bool>& images = used[run->table];
    images.resize(batch.tables[run->table].size());
    std::fill_n(images.begin() + run->first_image, run->changes * ImagesPerChange(run->op), true);
  }
  return used;
}

class Scriptwriter {
 public:
  Scriptwriter(ChangeBatch& batch, const Settings& settings, bool may_reject)
      : batch_(batch), settings_(settings), may_reject_(may_reject) {}

  Result<Script> Write(const RowConverter& converter) && {
    for (const std::vector<bool>& used : UsedImages(batch_)) {
      const TableRows& rows = batch_.tables[stored_.size()];
      stored_.push_back(used.empty() ? nullptr : LEVADA_TRY(converter.StoredRows(rows, used)));
      if (stored_.back()) script_.bytes += BytesOf(*stored_.back());
    }
    for (const Entry& entry : batch_.entries) {
      if (const auto* run = std::get_if<RowRun>(&entry)) {
        LEVADA_TRY(Add(*run));
      } else if (const auto* truncate = std::get_if<Truncate>(&entry)) {
        Add(*truncate);
      } else if (const auto* change = std::get_if<std::shared_ptr<const SchemaChange>>(&entry)) {
        CloseAll();
        if (settings_.mirror) script_.steps.emplace_back(*change);
      }
    }
    CloseAll();
    return std::move(script_);
  }

 private:
  struct Open {
    std::uint32_t table = 0;
    Edits edits;
  };

  /// The order across tables matters only to cascades.
  Result<void> Add(const RowRun& run) {
    const SchemaPtr& source = batch_.tables[run.table].schema;
    const bool cascades = run.op >= Op::kCascadeDelete;
    if (!settings_.mirror && !run.origin.is_record) LEVADA_TRY(CheckWhole(run));
    if (!settings_.mirror && cascades) return {};
    auto open =
        std::ranges::find(open_, source->name, [](const Open& each) { return each.edits.source->name; });
    if (cascades || (open != open_.end() && open->table != run.table)) {
      CloseAll();
      open = open_.end();
    }
    if (open == open_.end())
      open = open_.insert(open, {run.table, {source, run.origin.is_record || !settings_.mirror}});

    std::vector<Edit>& list = open->edits.list;
    const std::size_t first = list.size();
    for (std::uint32_t change = 0; change < run.changes; ++change) {
      list.emplace_back(run.op, run.first_image + (change * ImagesPerChange(run.op)));
    }
    if (cascades) CloseAll();
    return run.origin.is_record && !cascades ? TurnAway(run, list, first) : Result<void>();
  }

  /// A record says all there is of its row.
  Result<void> CheckWhole(const RowRun& run) const {
    const TableRows& rows = batch_.tables[run.table];
    if (run.op == Op::kDelete || run.op >= Op::kCascadeDelete) return {};
    for (std::size_t column = 0; column < rows.notes.size(); ++column) {
      for (std::uint32_t change = 1; rows.notes[column] && change <= run.changes; ++change) {
        if (!(*rows.notes[column])[run.first_image + (change * ImagesPerChange(run.op)) - 1].is_absent())
          continue;
        return Fail(ErrorKind::kBadData, "a change of {} leaves out '{}', so it cannot be a record",
                    rows.schema->name, rows.schema->columns[column].name)
            .Hint("have the source log whole rows, or leave out mirror=false");
      }
    }
    return {};
  }

  /// Rows that are about to go need not first take a new shape, which they might not fit.
  void Add(const Truncate& truncate) {
    CloseAll();
    auto place = script_.steps.end();
    for (; place != script_.steps.begin(); --place) {
      const auto* change = std::get_if<std::shared_ptr<const SchemaChange>>(&*std::prev(place));
      if (change == nullptr || (*change)->table != truncate.table) break;
    }
    script_.steps.emplace(place, truncate);
  }

  Result<void> TurnAway(const RowRun& run, std::vector<Edit>& list, std::size_t first) {
    if (settings_.key.empty() && settings_.ordering.empty() && settings_.partition.empty()) return {};
    const RecordCheck check(settings_, *stored_[run.table]);
    std::size_t kept = first;
    for (std::size_t at = first; at < list.size(); ++at) {
      std::string fault = check.Fault(list[at].image);
      if (fault.empty()) {
        list[kept++] = list[at];
        continue;
      }
      Reject reject = records::RejectOf(batch_.tables[run.table], run, list[at].image, std::move(fault));
      if (!may_reject_) {
        return Fail(ErrorKind::kBadData, "a record of {}, at or after {}: {}",
                    reject.log ? *reject.log : "the source", reject.offset, reject.reason)
            .Hint("set dead_letters to put such records aside");
      }
      batch_.rejects.push_back(std::move(reject));
    }
    list.resize(kept);
    return {};
  }

  void CloseAll() {
    for (auto& [table, edits] : open_) {
      if (edits.list.empty()) continue;
      const std::uint32_t first = std::ranges::min(edits.list, {}, &Edit::image).image;
      const std::uint32_t end = std::ranges::max(edits.list, {}, &Edit::image).last_image() + 1;
      for (Edit& edit : edits.list) edit.image -= first;
      edits.images = stored_[table]->Slice(first, end - first);
      NoteAbsent(batch_.tables[table], first, end, edits);
      script_.bytes += edits.list.size() * sizeof(Edit);
      script_.steps.emplace_back(std::move(edits));
    }
    open_.clear();
  }

  static void NoteAbsent(const TableRows& rows, std::uint32_t first, std::uint32_t end, Edits& edits) {
    for (std::size_t column = 0; column < rows.notes.size(); ++column) {
      if (!rows.notes[column]) continue;
      const auto notes = std::span(*rows.notes[column]).subspan(first, end - first);
      if (std::ranges::none_of(notes, &Note::is_absent)) continue;
      std::vector<bool>& absent = edits.absent[StoredName(rows.schema->columns[column].name)];
      for (const Note& note : notes) absent.push_back(note.is_absent());
    }
  }

  ChangeBatch& batch_;
  const Settings& settings_;
  const bool may_reject_;
  std::vector<BatchPtr> stored_;  ///< By table.
  std::vector<Open> open_;
  Script script_;
};

}  // namespace

Result<Script> ScriptOf(ChangeBatch& batch, const RowConverter& converter, const Settings& settings,
                        bool may_reject) {
  return Scriptwriter(batch, settings, may_reject).Write(converter);
}

}  // namespace levada::hudi
