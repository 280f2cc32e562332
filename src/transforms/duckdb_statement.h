#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "transforms/duckdb_api.h"

/// Statements in the process's one DuckDB, which holds no data, starts no thread and can reach nothing
/// outside.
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
  ResultVector(Chunk* chunk, Index column);

  [[nodiscard]] bool HasValue(Index row) const {
    return validity_ == nullptr || ((validity_[row / 64] >> (row % 64)) & 1) != 0;
  }

  /// A value's bytes. `width` is 0 for text and blobs.
  [[nodiscard]] std::string_view At(Index row, std::size_t width) const;

 private:
  const char* values_;
  const std::uint64_t* validity_;
};

/// A statement with a connection of its own. It runs on the thread that calls it, one call at a time.
class Prepared {
 public:
  static Result<std::unique_ptr<Prepared>> Make(const std::string& sql);

  Prepared() = default;
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;
  ~Prepared();

  [[nodiscard]] std::vector<ResultColumn> Columns() const;

  /// Calls `take` with each chunk of the result and its size. An error's message may quote any value.
  Result<void> Run(const std::function<Result<void>(Chunk*, Index)>& take);

 private:
  friend Result<Database*> OpenDatabase();

  static Result<std::unique_ptr<Prepared>> Make(Database* database, const std::string& sql);

  Connection* connection_ = nullptr;
  Statement* statement_ = nullptr;
};

/// The first column of a query's result, which must be text and never NULL.
Result<std::vector<std::string>> QueryTexts(const std::string& sql);

}  // namespace levada::transforms::duckdb
