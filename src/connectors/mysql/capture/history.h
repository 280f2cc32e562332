#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "connectors/mysql/binlog/server_feed.h"
#include "connectors/mysql/binlog/transaction_reader.h"
#include "databases/mysql/schema/statement.h"

namespace levada::mysql {

/// Answers questions about the past from a server's present definitions and its binlog, which it reads on
/// connections of its own. The answers cost a scan, so they are asked only when needed, and kept.
class History {
 public:
  using OpenFeed = std::function<Result<ServerFeed>(const LogPosition&)>;

  /// Returns false to end the scan.
  using Visit = std::function<Result<bool>(const Transaction&, TransactionReader&)>;

  /// What a table was at some point.
  struct Verdict {
    TableDefPtr table;    ///< Null unless it is proven.
    bool absent = false;  ///< It did not exist, or the account cannot see it.
    bool changes_later = false;
    bool created_later = false;  ///< The first such change creates it.
    std::string obstacle;        ///< The later statement that hides it, or why the server cannot describe it.
  };

  /// The server's definitions, read at some time between two positions.
  struct Present {
    Catalog catalog;
    LogPosition from;
    LogPosition until;
  };

  /// `connection` must outlive this object.
  History(Connection& connection, OpenFeed open_feed, SpillOptions spill)
      : connection_(&connection), open_feed_(std::move(open_feed)), spill_(std::move(spill)) {}

  /// Reads the present anew.
  Result<const Present*> Load();

  /// As it was last loaded, which it must have been.
  [[nodiscard]] const Present& present() const;

  /// The present as it was last loaded, less all that DDL after `point` names. `named` gets those tables.
  Result<Catalog> CatalogAt(LogPoint point, std::set<TableName>& named);

  /// The table's present definition, if no DDL after `point` reshapes it.
  Result<Verdict> LookAhead(const TableName& name, LogPoint point);

  /// All that the DDL in the server's binlog files says of the tables at `point`.
  Result<Catalog> Replay(LogPoint point);

  /// The records of the last XA PREPARE of `xa_id` before `point`; nothing if its file is gone.
  Result<std::optional<Spool>> FindPrepared(const std::string& xa_id, LogPoint point);

  /// Visits the transactions from `from` to `until`. Only their statements are kept unless `with_rows`.
  Result<void> Scan(LogPoint from, LogPoint until, bool with_rows, const Visit& visit);

 private:
  struct Ddl {
    LogPoint end;
    bool creates = false;
    std::string text;  ///< Its start.
  };

  /// Makes sure that `ahead_` lists the DDL from `point` to the end of the present.
  Result<void> ScanAhead(LogPoint point);
  void NoteAhead(const StatementEffects& effects, LogPoint end);
  Result<void> ApplyStatements(LogPoint from, LogPoint until, Catalog& catalog,
                               const std::function<void(const StatementEffects&, LogPoint)>& applied);

  Connection* connection_;
  OpenFeed open_feed_;
  SpillOptions spill_;

  std::optional<Present> present_;
  std::optional<LogPoint> scanned_from_;
  std::map<TableName, std::vector<Ddl>> ahead_;  ///< A database's own DDL is under an empty table name.
  std::set<std::string> altered_databases_;
};

}  // namespace levada::mysql
