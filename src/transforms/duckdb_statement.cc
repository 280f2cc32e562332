#include "transforms/duckdb_statement.h"

#include <algorithm>
#include <bit>

#include "base/byte_reader.h"
#include "base/strings.h"
#include "transforms/duckdb_input.h"

namespace levada::transforms::duckdb {
namespace {

constexpr std::array kSettings{
    std::pair{"threads", "1"},
    std::pair{"autoinstall_known_extensions", "false"},
    std::pair{"autoload_known_extensions", "false"},
};

/// Only when it is set in this way does the first leave DuckDB its directory for spills.
constexpr std::array kFirstStatements{"SET enable_external_access = false", "SET GLOBAL TimeZone = 'UTC'",
                                      "SET GLOBAL Calendar = 'gregorian'", "SET lock_configuration = true"};

/// Takes over text that DuckDB allocated, or null.
std::string Adopt(char* text) {
  std::string copy = text == nullptr ? "" : text;
  Call().free(text);
  return copy;
}

/// On one line, and without the excerpt of SQL, which is our rewriting and not what the user wrote.
std::string Tidy(std::string_view message) {
  std::string tidy(
      message.substr(0, std::min(message.find("\n\nLINE"), message.find("\n\tCandidate functions"))));
  std::ranges::replace(tidy, '\n', ' ');
  return tidy;
}

}  // namespace

std::string QuoteName(std::string_view name) { return Enclosed(name, '"'); }
std::string QuoteText(std::string_view text) { return Enclosed(text, '\''); }

ResultVector::ResultVector(Vector* vector)
    : values_(static_cast<const char*>(Call().vector_get_data(vector))),
      validity_(Call().vector_get_validity(vector)) {}

std::string_view ResultVector::At(Index row, std::size_t width) const {
  if (width > 0) return {values_ + (row * width), width};
  const String& text = reinterpret_cast<const String*>(values_)[row];
  if (text.length <= text.rest.size()) return {text.rest.data(), text.length};
  return {std::bit_cast<const char*>(levada::Load<std::uintptr_t>(&text.rest[4])), text.length};
}

void SetNull(Vector* vector, Index row) {
  Call().vector_ensure_validity_writable(vector);
  Call().vector_get_validity(vector)[row / 64] &= ~(std::uint64_t{1} << (row % 64));
}

Result<const Instance*> Instance::Shared() {
  static const auto kShared = []() -> Result<const Instance*> { return LEVADA_TRY(Open({})).release(); }();
  return kShared;
}

Result<std::unique_ptr<Instance>> Instance::Open(std::size_t memory, const std::string& directory) {
  return Open({{"memory_limit", fmt::format("{}B", memory)}, {"temp_directory", directory}});
}

Result<std::unique_ptr<Instance>> Instance::Open(std::vector<std::pair<const char*, std::string>> settings) {
  LEVADA_TRY(Load());
  Config* config = nullptr;
  LEVADA_CHECK(Call().create_config(&config) == State::kSuccess);
  settings.append_range(kSettings);
  for (const auto& [name, value] : settings)
    LEVADA_CHECK(Call().set_config(config, name, value.c_str()) == State::kSuccess);
  auto instance = std::make_unique<Instance>();
  char* error = nullptr;
  const State opened = Call().open_ext(nullptr, &instance->database_, config, &error);
  Call().destroy_config(&config);
  if (opened != State::kSuccess) return Fail(ErrorKind::kFailed, "cannot start DuckDB: {}", Adopt(error));

  for (const char* sql : kFirstStatements) LEVADA_TRY(LEVADA_TRY(Prepared::Make(*instance, sql))->Run());
  instance->WithConnection(Input::Register);
  return instance;
}

void Instance::WithConnection(void (*use)(Connection*)) const {
  Connection* connection = nullptr;
  LEVADA_CHECK(Call().connect(database_, &connection) == State::kSuccess);
  use(connection);
  Call().disconnect(&connection);
}

Result<std::unique_ptr<Prepared>> Prepared::Make(const std::string& sql) {
  return Make(*LEVADA_TRY(Instance::Shared()), sql);
}

Result<std::unique_ptr<Prepared>> Prepared::Make(const Instance& instance, const std::string& sql) {
  auto prepared = std::make_unique<Prepared>();
  LEVADA_CHECK(Call().connect(instance.database_, &prepared->connection_) == State::kSuccess);
  if (Call().prepare(prepared->connection_, sql.c_str(), &prepared->statement_) != State::kSuccess) {
    return Fail(ErrorKind::kConfig, "{}", Tidy(Call().prepare_error(prepared->statement_)));
  }
  return prepared;
}

Prepared::~Prepared() {
  Call().destroy_prepare(&statement_);
  Call().disconnect(&connection_);
}

std::vector<ResultColumn> Prepared::Columns() const {
  std::vector<ResultColumn> columns(Call().prepared_statement_column_count(statement_));
  for (Index i = 0; i < columns.size(); ++i) {
    LogicalType* type = Call().prepared_statement_column_logical_type(statement_, i);
    columns[i] = {.name = Adopt(Call().prepared_statement_column_name(statement_, i)),
                  .type = Call().get_type_id(type),
                  .precision = Call().decimal_width(type),
                  .scale = Call().decimal_scale(type),
                  .json = Adopt(Call().logical_type_get_alias(type)) == "JSON"};
    Call().destroy_logical_type(&type);
  }
  return columns;
}

Result<void> Prepared::Execute(State (*execute)(Statement*, QueryResult*), const Take& take) {
  QueryResult result;
  Result<void> outcome;
  const bool started = execute(statement_, &result) == State::kSuccess;
  while (started && take && outcome) {
    Chunk* chunk = Call().fetch_chunk(result);
    if (chunk == nullptr) break;
    outcome = take(chunk, Call().data_chunk_get_size(chunk));
    Call().destroy_data_chunk(&chunk);
  }
  // A stream that fails just ends.
  if (const char* error = Call().result_error(&result); error != nullptr || !started) {
    outcome = Fail(ErrorKind::kFailed, "{}", Tidy(error == nullptr ? "DuckDB failed" : error));
  }
  Call().destroy_result(&result);
  return outcome;
}

Result<std::vector<std::string>> QueryTexts(const std::string& sql) {
  std::vector<std::string> texts;
  const std::unique_ptr<Prepared> query = LEVADA_TRY(Prepared::Make(sql));
  LEVADA_TRY(query->Run([&](Chunk* chunk, Index size) {
    const ResultVector vector(chunk, 0);
    for (Index row = 0; row < size; ++row) texts.emplace_back(vector.At(row, 0));
    return Result<void>();
  }));
  return texts;
}

}  // namespace levada::transforms::duckdb
