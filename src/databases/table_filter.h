#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "model/table_pattern.h"

namespace levada {

/// Which tables are captured: those that match a pattern of `include` and none of `exclude`. The server's own
/// databases never match.
class TableFilter {
 public:
  /// Whether the server keeps a database for itself.
  using IsSystem = bool (*)(std::string_view database);

  /// A pattern with no dot names tables of `database`. No `include` means all of `database`, or of the
  /// server.
  static Result<TableFilter> Make(std::string_view database, std::vector<std::string> include,
                                  const std::vector<std::string>& exclude, IsSystem is_system);

  /// Ignores case from now on, as a server with lower_case_table_names does.
  void FoldCase();

  [[nodiscard]] bool Matches(const TableName& name) const;

  /// The sink may drop a captured table. Its definition and its name are still followed, but nothing is lost
  /// with its changes.
  void SendOnly(std::function<bool(const TableName&)> is_sent) { is_sent_ = std::move(is_sent); }
  [[nodiscard]] bool IsSent(const TableName& name) const { return !is_sent_ || is_sent_(name); }

  /// Whether `include` has this very name, with no wildcard.
  [[nodiscard]] bool Names(const TableName& name) const;
  [[nodiscard]] std::vector<TableName> NamedTables() const;

  /// Whether any table of `database` could match.
  [[nodiscard]] bool Touches(const std::string& database) const;

  /// The databases that `include` names with no wildcard, and whether it can match others.
  [[nodiscard]] std::vector<std::string> NamedDatabases() const;
  [[nodiscard]] bool HasDatabaseWildcard() const;

  /// Whether a wildcard of `include` may match tables of `database` that it does not name.
  [[nodiscard]] bool HasTableWildcard(const std::string& database) const;

  /// Those of `include` that match none of `tables`.
  [[nodiscard]] std::vector<std::string> UnusedPatterns(const std::vector<TableName>& tables) const;

  /// In the form that Make takes, with no `database`.
  [[nodiscard]] std::vector<std::string> include() const;
  [[nodiscard]] std::vector<std::string> exclude() const;

 private:
  std::vector<TablePattern> include_;
  std::vector<TablePattern> exclude_;
  IsSystem is_system_ = [](std::string_view) { return false; };
  std::function<bool(const TableName&)> is_sent_;
};

}  // namespace levada
