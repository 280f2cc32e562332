#include "transforms/bound_query.h"

#include "base/strings.h"
#include "model/records.h"
#include "transforms/columns.h"
#include "transforms/duckdb_result.h"

namespace levada::transforms {
namespace {

using duckdb::TypeId;

/// A result's column in our model, and the SQL that turns its value, `{}`, into the bytes that we store.
struct StoredColumn {
  Column column;
  std::string sql = "{}";
};

StoredColumn Convert(const duckdb::ResultColumn& result) {
  using enum ValueType;
  const auto plain = [&](ValueType type) { return NewColumn(result.name, type); };
  const auto time = [&](ValueType type, int scale) { return NewColumn(result.name, type, 0, scale); };
  switch (result.type) {
    case TypeId::kBoolean:
      return {NewBooleanColumn(result.name), "{}::TINYINT"};
    case TypeId::kTinyInt:
      return {plain(kInt8), "{}::TINYINT"};
    case TypeId::kSmallInt:
    case TypeId::kUTinyInt:
      return {plain(kInt16), "{}::SMALLINT"};
    case TypeId::kInteger:
    case TypeId::kUSmallInt:
      return {plain(kInt32), "{}::INTEGER"};
    case TypeId::kBigInt:
    case TypeId::kUInteger:
      return {plain(kInt64), "{}::BIGINT"};
    case TypeId::kUBigInt:
      return {plain(kUInt64)};
    case TypeId::kHugeInt:
    case TypeId::kUHugeInt:
      return {NewColumn(result.name, kDecimal, duckdb::kMostDigits, 0), "{}::DECIMAL(38, 0)"};
    case TypeId::kDecimal:
      return {NewColumn(result.name, kDecimal, result.precision, result.scale),
              fmt::format("{{}}::DECIMAL({}, {})", std::max(result.precision, duckdb::kMostDigitsIn64Bits),
                          result.scale)};
    case TypeId::kFloat:
      return {plain(kFloat)};
    case TypeId::kDouble:
      return {plain(kDouble)};
    case TypeId::kDate:
      return {plain(kDate)};
    case TypeId::kTime:
    case TypeId::kInterval:
      return {time(kTime, 6), "epoch_us({})"};
    case TypeId::kTimestampSeconds:
      return {time(kDateTime, 0), "{}::TIMESTAMP"};
    case TypeId::kTimestampMillis:
      return {time(kDateTime, 3), "{}::TIMESTAMP"};
    case TypeId::kTimestamp:
    case TypeId::kTimestampNanos:
      return {time(kDateTime, 6), "{}::TIMESTAMP"};
    case TypeId::kTimestampTz:
      return {time(kTimestamp, 6)};
    case TypeId::kBlob:
      return {plain(kBytes)};
    case TypeId::kList:
    case TypeId::kStruct:
    case TypeId::kMap:
    case TypeId::kArray:
      return {plain(kJson), "to_json({})"};
    default:
      // Extracting the whole of a document puts it on one line.
      return result.json ? StoredColumn{plain(kJson), "json_extract({}, '$')"}
                         : StoredColumn{plain(kText), "{}::VARCHAR"};
  }
}

}  // namespace

Result<std::shared_ptr<const BoundQuery>> BoundQuery::Bind(const RowQuery& query, const TableSchema& schema) {
  for (const std::string_view name : duckdb::Input::kExtraColumns) {
    if (FindColumn(schema.columns, name)) {
      return Fail(ErrorKind::kConfig, "expressions have their own {}", name)
          .Hint("rename the table's column first");
    }
  }
  // Where a subquery gives two columns one name, DuckDB must say which is meant.
  std::multimap<std::string, std::size_t> carried;
  for (std::size_t i = 0; i < schema.columns.size(); ++i) {
    for (const std::string& name : query.Carriers(schema.columns[i].name))
      carried.emplace(AsciiLower(name), i);
  }

  const duckdb::Input input(schema);
  const std::string sql = LEVADA_TRY(query.ToSql());
  const std::vector<duckdb::ResultColumn> results = LEVADA_TRY(duckdb::Prepared::Make(sql))->Columns();
  auto bound = std::make_shared<BoundQuery>();
  std::vector<Column> made;
  std::string selected = "#1";
  for (std::size_t i = 1; i < results.size(); ++i) {
    if (const std::string name = AsciiLower(results[i].name); carried.count(name) == 1) {
      const auto found = carried.find(name);
      Column column = schema.columns[found->second];
      column.name = results[i].name;
      bound->result_.Add(std::move(column), {.index = found->second});
      continue;
    }
    const auto [column, conversion] = Convert(results[i]);
    selected += ", " + fmt::format(fmt::runtime(conversion), fmt::format("#{}", i + 1));
    bound->result_.Add(column, {.made = true, .index = made.size()});
    made.push_back(column);
  }
  bound->made_ = TableSchema::Make({}, std::move(made));
  bound->sql_ = fmt::format("SELECT {} FROM ({})", selected, sql);
  return bound;
}

Result<std::shared_ptr<const BoundQuery>> BoundQuery::OfPlainSql(std::string sql, const TableSchema& schema,
                                                                 std::vector<Column> made) {
  auto bound = std::make_shared<BoundQuery>();
  bound->made_ = TableSchema::Make({}, std::move(made));
  bound->sql_ = std::move(sql);
  bound->typing_ = duckdb::Typing::kPlain;
  const duckdb::Input input(schema, bound->typing_);
  bound->idle_.push_back(LEVADA_TRY(bound->Borrow()));
  return bound;
}

TablePlan BoundQuery::Plan(std::shared_ptr<const BoundQuery> query, Layout layout) {
  return {std::move(layout.columns),
          [query = std::move(query), sources = std::move(layout.sources)](
              const TableRows& rows, Runs runs, const SchemaPtr& output) -> Result<Transformed> {
            std::vector<Reject> rejects;
            const Answer answer = LEVADA_TRY(query->Run(rows, LiveImages(runs), rejects));
            Transformed transformed = LEVADA_TRY(Assemble(rows, answer, sources, output));
            transformed.rejects = std::move(rejects);
            return transformed;
          }};
}

Result<Answer> BoundQuery::Run(const TableRows& rows, std::span<const LiveImage> images,
                               std::vector<Reject>& rejects) const {
  Result<Answer> answer = Attempt(rows, images);
  std::vector<LiveImage> sound;
  // A query that fails on no rows at all is no line's fault.
  if (!answer && records::FindBody(*rows.schema) && Attempt(rows, {})) {
    Sift(rows, images, sound, rejects);
    images = sound;
    answer = Attempt(rows, images);
  }
  if (answer || answer.error().kind() != ErrorKind::kFailed || images.empty()) return answer;
  // DuckDB does not say which row it failed on, so halve the batch until one is left.
  while (images.size() > 1) {
    const auto first_half = images.first(images.size() / 2);
    images = Attempt(rows, first_half) ? images.subspan(first_half.size()) : first_half;
  }
  return AtChange(duckdb::WithoutValues(answer.error()), *images.front().run).As(ErrorKind::kBadData);
}

void BoundQuery::Sift(const TableRows& rows, std::span<const LiveImage> images, std::vector<LiveImage>& sound,
                      std::vector<Reject>& rejects) const {
  std::vector waiting{images};
  while (!waiting.empty()) {
    const std::span<const LiveImage> part = waiting.back();
    waiting.pop_back();
    const Result<Answer> answer = Attempt(rows, part);
    if (answer || part.empty()) {
      sound.append_range(part);
    } else if (part.size() > 1) {
      waiting.push_back(part.subspan(part.size() / 2));
      waiting.push_back(part.first(part.size() / 2));
    } else {
      const Error& error = answer.error();
      const Error told = error.kind() == ErrorKind::kBadData ? error : duckdb::WithoutValues(error);
      rejects.push_back(records::RejectOf(rows, *part[0].run, part[0].image, told.message()));
    }
  }
}

Result<Answer> BoundQuery::Attempt(const TableRows& rows, std::span<const LiveImage> images) const {
  duckdb::Input input(rows, images, typing_);
  std::unique_ptr<duckdb::Prepared> statement = LEVADA_TRY(Borrow());
  RowsBuilder builder(made_, images.size());
  std::vector<std::uint32_t> origins;
  const Result<void> ran = statement->Run([&](duckdb::Chunk* chunk, duckdb::Index count) -> Result<void> {
    const duckdb::ResultVector row_numbers(chunk, 0);
    for (duckdb::Index row = 0; row < count; ++row) {
      const auto origin = Load<std::uint64_t>(row_numbers.At(row, sizeof(std::uint64_t)).data());
      LEVADA_CHECK(row_numbers.HasValue(row) && origin < rows.size());
      origins.push_back(static_cast<std::uint32_t>(origin));
    }
    return duckdb::AppendChunk(chunk, 1, *made_, builder);
  });
  {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(statement));
  }
  if (!ran) return input.fault().value_or(ran.error());
  return Answer{LEVADA_TRY(Finish(std::move(builder))), std::move(origins)};
}

Result<std::unique_ptr<duckdb::Prepared>> BoundQuery::Borrow() const {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) {
    lock.unlock();
    return duckdb::Prepared::Make(sql_);
  }
  std::unique_ptr<duckdb::Prepared> statement = std::move(idle_.back());
  idle_.pop_back();
  return statement;
}

}  // namespace levada::transforms
