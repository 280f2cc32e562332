#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "transforms/duckdb_api.h"

/// Statements in DuckDB, which starts no thread and can reach nothing outside.
namespace levada::transforms::duckdb {

std::string QuoteName(std::string_view name);
std::string QuoteText(std::string_view text);

struct ResultColumn {
  std::string name;
  TypeId type = TypeId::kVarchar;
  int precision = 0;  ///< Of a decimal, like `scale`.
  int scale = 0;
  bool json = false;
};

/// One column of a chunk of results.
class ResultVector {
 public:
  explicit ResultVector(Vector* vector);
  ResultVector(Chunk* chunk, Index column) : ResultVector(Call().data_chunk_get_vector(chunk, column)) {}

  [[nodiscard]] bool HasValue(Index row) const {
    return validity_ == nullptr || ((validity_[row / 64] >> (row % 64)) & 1) != 0;
  }

  /// A value's bytes. `width` is 0 for text and blobs.
  [[nodiscard]] std::string_view At(Index row, std::size_t width) const;

 private:
  const char* values_;
  const std::uint64_t* validity_;
};

/// Makes one value of a vector NULL.
void SetNull(Vector* vector, Index row);

/// A database in memory. It must outlive its statements.
class Instance {
 public:
  /// The process's own, which holds no data and is never closed.
  static Result<const Instance*> Shared();

  /// One whose tables and working memory spill beyond `memory`, into a `directory` of its own.
  static Result<std::unique_ptr<Instance>> Open(std::size_t memory, const std::string& directory);

  Instance() = default;
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance() { Call().close(&database_); }

  /// Calls `use` with a new connection, as for registering functions.
  void WithConnection(void (*use)(Connection*)) const;

 private:
  friend class Prepared;

  static Result<std::unique_ptr<Instance>> Open(std::vector<std::pair<const char*, std::string>> settings);

  Database* database_ = nullptr;
};

/// A statement with a connection of its own. It runs on the thread that calls it, one call at a time.
class Prepared {
 public:
  using Take = std::function<Result<void>(Chunk*, Index)>;

  /// In the shared instance.
  static Result<std::unique_ptr<Prepared>> Make(const std::string& sql);
  static Result<std::unique_ptr<Prepared>> Make(const Instance& instance, const std::string& sql);

  Prepared() = default;
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;
  ~Prepared();

  [[nodiscard]] std::vector<ResultColumn> Columns() const;

  /// Calls `take` with each chunk of the result and its size. An error's message may quote any value.
  Result<void> Run(const Take& take = nullptr) { return Execute(Call().execute_prepared, take); }

  /// As Run, but never holds the whole result.
  Result<void> Stream(const Take& take) { return Execute(Call().execute_prepared_streaming, take); }

 private:
  Result<void> Execute(State (*execute)(Statement*, QueryResult*), const Take& take);

  Connection* connection_ = nullptr;
  Statement* statement_ = nullptr;
};

/// The first column of a query's result, which must be text and never NULL.
Result<std::vector<std::string>> QueryTexts(const std::string& sql);

}  // namespace levada::transforms::duckdb
