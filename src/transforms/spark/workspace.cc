#include "transforms/spark/workspace.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "base/file.h"
#include "transforms/columns.h"
#include "transforms/duckdb_input.h"
#include "transforms/duckdb_result.h"
#include "transforms/layout.h"
#include "transforms/spark/native.h"
#include "transforms/spark/translation.h"

namespace levada::transforms::spark {
namespace {

using duckdb::Prepared;

/// With less, DuckDB cannot even spill.
constexpr std::size_t kLeastMemory = 96 << 20;

void Clear(const std::string& directory) {
  std::error_code ignored;
  std::filesystem::remove_all(directory, ignored);
}

Error Explained(const Error& error) {
  if (error.message().starts_with("IO Error"))
    return Fail(ErrorKind::kFailed, "cannot spill: {}", error.message());
  if (!error.message().starts_with("Out of Memory"))
    return duckdb::WithoutValues(error).As(ErrorKind::kBadData);
  return Fail(ErrorKind::kConfig, "the query ran out of memory, or of room to spill")
      .Hint("raise `memory`, or make rounds smaller with `commit_rows`");
}

}  // namespace

Result<std::unique_ptr<Workspace>> Workspace::Open(const RoundSpace& space, const std::string& name) {
  auto workspace = std::make_unique<Workspace>();
  workspace->directory_ = fmt::format("{}/query-{}", space.spill_directory, Blob::Make(name)->hash);
  Clear(workspace->directory_);
  LEVADA_TRY(MakeDirectory(workspace->directory_));
  workspace->database_ =
      LEVADA_TRY(duckdb::Instance::Open(std::max(space.memory, kLeastMemory), workspace->directory_));
  workspace->database_->WithConnection(RegisterNatives);
  return workspace;
}

Workspace::~Workspace() {
  heaps_.clear();
  database_.reset();
  Clear(directory_);
}

Result<Workspace::Part*> Workspace::PartFor(const std::string& heap, const SchemaPtr& schema) {
  std::vector<Part>& parts = heaps_[heap];
  for (Part& part : parts) {
    if (part.schema->columns == schema->columns) return &part;
  }
  const duckdb::Input input(*schema, duckdb::Typing::kPlain);
  const std::string table = fmt::format("part{}", ++tables_);
  const std::string rows =
      fmt::format("SELECT * EXCLUDE ({}) FROM {}()", fmt::join(duckdb::Input::kExtraColumns, ", "),
                  duckdb::Input::kFunction);
  LEVADA_TRY(LEVADA_TRY(Prepared::Make(*database_, fmt::format("CREATE TABLE {} AS {} LIMIT 0", table, rows)))
                 ->Run());
  auto insert = LEVADA_TRY(Prepared::Make(*database_, fmt::format("INSERT INTO {} {}", table, rows)));
  return &parts.emplace_back(schema, table, std::move(insert));
}

Result<void> Workspace::Add(const std::string& heap, const TableRows& rows, Runs runs) {
  for (const RowRun* run : runs) {
    if (run->op == Op::kRead || run->op == Op::kCreate) continue;
    return AtChange(
        Fail(ErrorKind::kConfig, "a query over a whole round cannot take updates and deletes")
            .Hint("use a query that treats each row alone; from a Hudi table, set deletes=ignore"),
        *run);
  }
  const Part& part = *LEVADA_TRY(PartFor(heap, rows.schema));
  const std::vector<LiveImage> images = LiveImages(runs);
  duckdb::Input input(rows, images, duckdb::Typing::kPlain);
  const Result<void> inserted = part.insert->Run();
  return inserted ? inserted : input.fault().value_or(Explained(inserted.error()));
}

Result<void> Workspace::Run(const Job& job, const std::string& input, const Output& output,
                            const BatchVisitor& visit) {
  const Catalog catalog = [&](const Relation& relation) -> Result<std::vector<Shape>> {
    std::vector<Shape> shapes;
    for (const Part& part : heaps_[relation.path.empty() ? input : HeapOf(relation.text, relation.path)]) {
      shapes.push_back(LEVADA_TRY(Shape::Of(*part.schema, part.table)));
    }
    if (shapes.empty())
      return Fail(ErrorKind::kConfig, "{} holds no rows, so its columns are not known", relation.path);
    return shapes;
  };
  const Translation translation =
      LEVADA_TRY(Translation::Of(*job.script.result, Casts(job.zone), catalog, false));
  std::vector<Column> columns;
  std::vector<std::string> items;
  for (const Value& value : translation.columns) {
    Stored stored = LEVADA_TRY(Store(*value.name, value.type));
    items.push_back(fmt::format("{}::{}", value.sql, stored.sql_type));
    columns.push_back(std::move(stored.column));
  }
  LEVADA_TRY(CheckNames(columns));
  const SchemaPtr schema = TableSchema::Make(output.table, columns, LEVADA_TRY(KeyOf(columns, output.key)));
  Origin origin = output.origin;
  origin.is_record = true;
  origin.transaction = nullptr;

  const auto query = LEVADA_TRY(Prepared::Make(
      *database_, fmt::format("SELECT {} FROM ({})", fmt::join(items, ", "), translation.sql)));
  const auto take = [&](duckdb::Chunk* chunk, duckdb::Index count) -> Result<void> {
    RowsBuilder rows(schema, count);
    LEVADA_TRY(duckdb::AppendChunk(chunk, 0, *schema, rows));
    return visit({{LEVADA_TRY(Finish(std::move(rows)))},
                  {RowRun{.changes = static_cast<std::uint32_t>(count), .origin = origin}}});
  };
  Result<void> taken;
  const Result<void> ran =
      query->Stream([&](duckdb::Chunk* chunk, duckdb::Index count) { return taken = take(chunk, count); });
  return ran || !taken ? taken : Explained(ran.error());
}

}  // namespace levada::transforms::spark
