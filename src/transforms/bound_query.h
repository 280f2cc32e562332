#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "transforms/duckdb_input.h"
#include "transforms/duckdb_statement.h"
#include "transforms/row_query.h"
#include "transforms/step.h"

namespace levada::transforms {

/// A RowQuery for the rows of one schema. Safe to call from many threads.
class BoundQuery {
 public:
  static Result<std::shared_ptr<const BoundQuery>> Bind(const RowQuery& query, const TableSchema& schema);

  /// For SQL over an input of Typing::kPlain that gives `__row__`, and then `made` as AppendChunk takes them.
  /// It has no result().
  static Result<std::shared_ptr<const BoundQuery>> OfPlainSql(std::string sql, const TableSchema& schema,
                                                              std::vector<Column> made);

  /// A plan whose `layout` is made of the input's columns and those of `query->result()`.
  static TablePlan Plan(std::shared_ptr<const BoundQuery> query, Layout layout);

  /// Columns that the query passes on untouched are carried, and never enter DuckDB.
  [[nodiscard]] const Layout& result() const { return result_; }

  /// No error holds a value of the rows, since a later step may be there to hide it.
  /// Records with a body that the query fails on are added to `rejects`; any other row is an error.
  Result<Answer> Run(const TableRows& rows, std::span<const LiveImage> images,
                     std::vector<Reject>& rejects) const;

 private:
  /// Parts records into those that the query can work on and those that it fails on, keeping their order.
  void Sift(const TableRows& rows, std::span<const LiveImage> images, std::vector<LiveImage>& sound,
            std::vector<Reject>& rejects) const;
  Result<Answer> Attempt(const TableRows& rows, std::span<const LiveImage> images) const;
  Result<std::unique_ptr<duckdb::Prepared>> Borrow() const;

  Layout result_;
  SchemaPtr made_;
  duckdb::Typing typing_ = duckdb::Typing::kOwn;
  std::string sql_;  ///< Gives `__row__`, and then the columns of `made_` as Arrow stores them.

  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<duckdb::Prepared>> idle_;
};

}  // namespace levada::transforms
