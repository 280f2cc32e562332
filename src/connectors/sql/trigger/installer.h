#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "connectors/sql/trigger/log_table.h"
#include "databases/database.h"

namespace levada::sql::trigger {

/// How a capture's triggers and log stand.
struct Inspection {
  /// Whether they are all there, and are what the table needs now.
  [[nodiscard]] bool is_current() const { return head && head->version == version; }
  /// Why not.
  [[nodiscard]] std::string_view fault() const {
    return head ? "its triggers were made for another shape of it"
                : "its triggers or their log are missing or disabled";
  }

  Survey survey;             ///< Its marks include those that every engine has.
  std::int64_t version = 0;  ///< Of what should be installed.
  std::optional<Head> head;  ///< Of what is, unless a part is missing.
};

/// The mark of a table's columns and key.
Mark ShapeOf(const TableSchema& table);

Result<Inspection> Inspect(Session& session, const Capture& capture);

/// The statements that replace whatever there is of a log and its triggers by `wanted`, or by nothing.
Result<std::vector<std::string>> Script(Session& session, const TableName& log, const Inspection* wanted);

/// Runs a script in a session of its own. Fails with kTransient, soon, if a table is in use.
Result<void> RunScript(const Database& database, std::span<const std::string> script,
                       const std::stop_token& stop);

}  // namespace levada::sql::trigger
