#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "databases/dialect.h"
#include "databases/parameter.h"
#include "databases/request.h"
#include "model/table_rows.h"

namespace levada::sql {

/// What a database says of a column beyond its values' type.
struct ColumnFacts {
  bool is_generated = false;  ///< Computed by the database, so never written.
  bool is_serial = false;     ///< AUTO_INCREMENT, an identity, a serial, or SQLite's rowid.
  bool has_default = false;
  std::string collation;  ///< Of text.

  bool operator==(const ColumnFacts&) const = default;
};

/// One over whole columns and all rows. Indexes of expressions, of prefixes and of some rows are left out.
struct Index {
  std::string name;
  std::vector<std::size_t> columns;
  bool is_unique = false;

  bool operator==(const Index&) const = default;
};

/// Reads one table or query as the model's columns. Made by a session, and good for all of that database's.
class ReadPlan {
 public:
  virtual ~ReadPlan() = default;
};

/// A table, a view or a query, as it was when described. Cheap to copy.
struct Relation {
  /// A table's key is its primary key, else a unique key with no nullable column. Rows are read under
  /// this schema, which a caller may replace by one of the same columns with another name or key.
  SchemaPtr schema;
  std::vector<ColumnFacts> facts;  ///< By column.
  std::vector<Index> indexes;      ///< The primary key comes first.
  /// What to put after FROM: the quoted name, or a query in brackets with an alias.
  std::string from;
  std::shared_ptr<const ReadPlan> plan;
};

/// Rows as they left the database.
struct Fetched {
  std::size_t rows = 0;
  std::size_t weight = 0;  ///< About the memory that they take.
  /// Runs once, on any thread. A value that its column's type cannot hold is a kBadData error.
  std::move_only_function<Result<TableRows>()> decode;
};

/// The result of one SELECT, which is never held whole. Until it ends, its session is good for nothing else.
class Scan {
 public:
  virtual ~Scan() = default;

  /// The next rows, of about `bytes` in all. Nothing after the last.
  virtual Result<std::optional<Fetched>> Next(std::size_t bytes) = 0;

  /// Rows that end with the last one that Next gave, which it must have. Decodes little.
  virtual Result<TableRows> Last() = 0;
};

/// A row of a small result, as text.
using TextRow = std::vector<std::optional<std::string>>;

/// The rows of each of several requests.
using Answers = std::vector<std::vector<TextRow>>;

/// One connection, in UTF-8 and UTC, that commits each statement unless told BEGIN. A lost connection, a
/// deadlock and a lock that timed out are kTransient, a refused privilege is kConfig, and a value that does
/// not fit is kBadData. Once the stop that it was opened with is requested, calls fail with kStopped. Used by
/// one thread at a time.
class Session {
 public:
  virtual ~Session() = default;

  [[nodiscard]] virtual Engine engine() const = 0;
  [[nodiscard]] virtual bool is_mariadb() const { return false; }

  /// Runs one statement, and returns how many rows it matched.
  virtual Result<std::uint64_t> Execute(std::string_view sql) = 0;
  virtual Result<std::vector<TextRow>> Query(std::string_view sql) = 0;

  /// Runs them in order, up to the first that fails, in one round trip. There must be some.
  virtual Result<Answers> QueryAll(std::span<const Request> requests) = 0;

  /// The database's own code for the last error: MySQL's number, an SQLSTATE, SQLite's extended code.
  [[nodiscard]] virtual std::string error_code() const = 0;

  /// The base tables that the account can see, outside the database's own catalogs.
  virtual Result<std::vector<TableName>> ListTables() = 0;

  /// Nothing if there is no such table or view.
  virtual Result<std::optional<Relation>> Describe(const TableName& table) = 0;

  /// Describe for each, which some servers answer much sooner for all at once.
  virtual Result<std::vector<std::optional<Relation>>> DescribeAll(std::span<const TableName> tables);

  /// The result of a user's SELECT, under the name `as`, with no key. Reads no row.
  virtual Result<Relation> DescribeQuery(std::string_view query, const TableName& as) = 0;

  /// `relation` with only these of its columns, in this order. It keeps the key and indexes that are whole.
  virtual Result<Relation> Narrow(const Relation& relation, std::span<const std::size_t> columns) = 0;

  /// Reads all columns of `relation`. `clauses` are all that follows its `from`, such as WHERE and ORDER BY.
  virtual Result<std::unique_ptr<Scan>> Select(const Relation& relation, std::string_view clauses) = 0;

  /// Gives PostgreSQL's COPY FROM STDIN its data, or runs MySQL's INSERT for each BoundValues. Counts rows.
  virtual Result<std::uint64_t> Load(std::string_view sql, std::span<const std::string_view> data) = 0;

  /// For SQLite: runs a statement once for each of the sets of `parameters`, which follow one another, and
  /// returns the rows matched in all. The latest few dozen statements stay prepared.
  virtual Result<std::uint64_t> ExecuteEach(std::string_view sql, std::span<const Parameter> parameters) = 0;
};

/// A small result, whole. It may have no row.
Result<TableRows> SelectAll(Session& session, const Relation& relation, std::string_view clauses);

}  // namespace levada::sql
