#include "transforms/images.h"

namespace levada::transforms {
namespace {

bool HasNotes(const TableRows& rows, std::size_t column) { return !rows.notes.empty() && rows.notes[column]; }

/// An insert cannot be made of an image that says only what changed.
Result<void> RequireWhole(const TableRows& rows, Yield images, const RowRun& run) {
  for (std::size_t column = 0; column < rows.notes.size(); ++column) {
    for (std::uint32_t i = 0; i < images.count; ++i) {
      const LiveImage image{images.first + i, &run};
      LEVADA_TRY(RequirePresent(rows, column, {&image, 1}).While("turning an update into an insert"));
    }
  }
  return {};
}

}  // namespace

std::string_view LiveImage::op() const {
  if (run->op == Op::kRead) return "READ";
  if (run->op == Op::kCreate) return "CREATE";
  return run->op == Op::kUpdate ? "UPDATE" : "DELETE";
}

std::string_view LiveImage::side() const {
  const bool before = run->op == Op::kUpdate ? (image - run->first_image) % 2 == 0 : run->op == Op::kDelete;
  return before ? "before" : "after";
}

std::vector<std::vector<const RowRun*>> RunsByTable(const ChangeBatch& batch) {
  std::vector<std::vector<const RowRun*>> runs(batch.tables.size());
  for (const Entry& entry : batch.entries) {
    if (const auto* run = std::get_if<RowRun>(&entry)) runs[run->table].push_back(run);
  }
  return runs;
}

std::vector<LiveImage> LiveImages(Runs runs) {
  std::vector<LiveImage> images;
  for (const RowRun* run : runs) {
    const std::uint32_t end = run->first_image + (run->changes * ImagesPerChange(run->op));
    for (std::uint32_t image = run->first_image; image < end; ++image) images.push_back({image, run});
  }
  return images;
}

Error AtChange(Error error, const RowRun& run) {
  if (!run.origin.log || run.op == Op::kRead) return error;
  return std::move(error).While("the change at {}:{}", *run.origin.log, run.origin.offset);
}

Result<void> RequirePresent(const TableRows& rows, std::size_t column, std::span<const LiveImage> images) {
  if (!HasNotes(rows, column)) return {};
  for (const auto& [image, run] : images) {
    if (!(*rows.notes[column])[image].is_absent()) continue;
    return AtChange(
        Fail(ErrorKind::kBadData, "its partial image lacks the column {}", rows.schema->columns[column].name)
            .Hint("the source must log whole rows; for MySQL, SET GLOBAL binlog_row_image = FULL"),
        *run);
  }
  return {};
}

Result<void> RequireComparable(const TableRows& rows, std::size_t column, std::span<const LiveImage> images) {
  if (!HasNotes(rows, column)) return {};
  LEVADA_TRY(RequirePresent(rows, column, images));
  for (const auto& [image, run] : images) {
    const Note note = (*rows.notes[column])[image];
    if (!note.is_invalid_date() || note == Note::InvalidDate({})) continue;
    return AtChange(Fail(ErrorKind::kBadData, "the column {} holds a date that is not in the calendar",
                         rows.schema->columns[column].name)
                        .Hint("such a column can be passed on, but not used in an expression"),
                    *run);
  }
  return {};
}

Result<void> AppendYields(const RowRun& run, const Transformed& transformed, std::vector<Entry>& entries) {
  RowRun* last = nullptr;
  const auto append = [&](Op op, std::uint32_t change, Yield images) {
    if (images.count == 0) return;
    if (last != nullptr && last->op == op &&
        last->first_image + (last->changes * ImagesPerChange(op)) == images.first) {
      last->changes += images.count;
    } else {
      last = &std::get<RowRun>(entries.emplace_back(
          RowRun{op, run.table, images.first, images.count, run.origin, run.first_row + change}));
    }
  };

  const Yield* yield = transformed.yields.data() + run.first_image;
  for (std::uint32_t change = 0; change < run.changes; ++change, yield += ImagesPerChange(run.op)) {
    if (run.op != Op::kUpdate || (yield[0].count == 1 && yield[1].count == 1)) {
      append(run.op, change, yield[0]);
      continue;
    }
    if (yield[1].count > 0) LEVADA_TRY(RequireWhole(transformed.rows, yield[1], run));
    append(Op::kDelete, change, yield[0]);
    append(Op::kCreate, change, yield[1]);
  }
  if (last != nullptr) last->ends_transaction = run.ends_transaction;
  return {};
}

}  // namespace levada::transforms
