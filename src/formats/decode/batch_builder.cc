#include "formats/decode/batch_builder.h"

#include <algorithm>
#include <utility>

namespace levada::decode {

RowsBuilder& BatchBuilder::RowsOf(const SchemaPtr& schema, std::size_t images) {
  if (schema.get() != current_schema_) {
    const auto [slot, is_new] = indexes_.try_emplace(schema, tables_.size());
    if (is_new) tables_.emplace_back(schema, images);
    current_schema_ = schema.get();
    current_ = slot->second;
  }
  RowsBuilder& rows = tables_[current_];
  if (rows.size() + images > rows.capacity()) rows.Reserve(std::max(rows.size() + images, rows.size() * 2));
  return rows;
}

void BatchBuilder::KeepRecord(const RawRecords& from, std::uint64_t place) {
  if (places_ != nullptr) places_->push_back(place);
  const auto image = static_cast<std::uint32_t>(tables_[current_].size() - 1);
  auto* last = batch_.entries.empty() ? nullptr : std::get_if<RowRun>(&batch_.entries.back());
  if (last != nullptr && last->table == current_ && last->first_image + last->changes == image &&
      last->origin.log == from.origin.log) {
    ++last->changes;
    return;
  }
  RowRun run{.table = current_, .first_image = image, .changes = 1, .origin = from.origin};
  run.origin.offset = place;
  run.origin.is_record = true;
  Add(std::move(run));
}

void BatchBuilder::KeepChanges(Op op, std::size_t changes, Origin origin) {
  const std::size_t first = tables_[current_].size() - (changes * ImagesPerChange(op));
  Add(RowRun{.op = op,
             .table = current_,
             .first_image = static_cast<std::uint32_t>(first),
             .changes = static_cast<std::uint32_t>(changes),
             .origin = std::move(origin)});
}

void BatchBuilder::Add(Entry entry) { batch_.entries.push_back(std::move(entry)); }

Result<void> BatchBuilder::TurnAway(const RawRecords& from, const RawRecord& record, Error error) {
  const bool is_misfit = error.kind() == ErrorKind::kBadData;
  if (is_misfit && keeps_rejects_) {
    batch_.rejects.push_back({.reason = error.message(),
                              .log = from.origin.log,
                              .offset = record.place,
                              .bytes = std::string(record.value.value_or(""))});
    return {};
  }
  if (is_misfit && error.hint().empty()) {
    error = std::move(error).Hint("to set such records aside and go on, give the pipeline dead_letters");
  }
  return std::move(error).While("{}, {} {}", *from.origin.log, from.unit, record.place);
}

Result<ChangeBatch> BatchBuilder::Finish() && {
  std::vector<std::optional<std::uint32_t>> places(tables_.size());  // Of those that a run names.
  for (Entry& entry : batch_.entries) {
    auto* run = std::get_if<RowRun>(&entry);
    if (run == nullptr) continue;
    if (RowsBuilder& rows = tables_[run->table]; !places[run->table]) {
      if (std::ranges::any_of(rows.columns(), &ColumnBuilder::overflowed)) {
        return Fail(ErrorKind::kBadData, "one batch of records decodes to more than 2 GiB");
      }
      places[run->table] = batch_.tables.size();
      batch_.tables.push_back(std::move(rows).Finish());
    }
    run->table = *places[run->table];
  }
  return std::move(batch_);
}

}  // namespace levada::decode
