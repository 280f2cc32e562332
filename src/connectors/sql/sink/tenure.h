#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/sql/sink/courier.h"
#include "connectors/sql/sink/server.h"
#include "connectors/sql/sink/settings.h"
#include "databases/database.h"

namespace levada::sql {

/// What a process keeps of its hold on a pipeline from one connection to the next.
struct Title {
  std::optional<std::string> epoch;
  std::string session;  ///< The server's number for its last connection.
};

/// One connection of the process that owns a pipeline. Each of its transactions begins by locking the
/// pipeline's row and checking the epoch there, so nothing is written once another process has taken over.
class Tenure {
 public:
  /// The first time, ends the session of any other owner and takes its place. After that, fails if another
  /// has done so. A guest takes nothing, and holds the row until it commits. `settings` must outlive the
  /// result.
  static Result<std::unique_ptr<Tenure>> Take(const Database& database, const SinkSettings& settings,
                                              Title& title);

  [[nodiscard]] const Server& server() const { return server_; }

  /// For reading, in the transaction if there is one.
  [[nodiscard]] Session& reader();

  /// The session, in a transaction.
  Result<Session*> Writer();
  Result<std::uint64_t> Execute(std::string_view sql) { return LEVADA_TRY(Writer())->Execute(sql); }

  /// Runs it in the transaction, perhaps only later and in one round trip with others. Any error is then that
  /// of a later call, and nothing more is written or committed.
  Result<void> Defer(Request request);

  Result<void> Commit();

  /// Waits for the errands, and says whether one of them, or a deferred statement, has failed.
  Result<void> Settle();

  /// Between these, no other seat of a group looks at a table in order to make or alter it. Where that is
  /// part of a transaction, the lock lasts until the commit.
  Result<void> LockShapes();
  Result<void> UnlockShapes();

  /// For errands that call the above. Those wait for it when anyone else does, and after an errand has failed
  /// they neither write nor commit. So a session must not be kept past a Post.
  [[nodiscard]] Courier& courier() { return courier_; }

  [[nodiscard]] std::string Own(std::string_view table) const;
  [[nodiscard]] std::string IsPipeline() const;

  /// The literal by which the sink's own tables know the pipeline.
  [[nodiscard]] const std::string& pipeline_hash() const { return pipeline_hash_; }

 private:
  Tenure(std::unique_ptr<Session> session, Server server, const SinkSettings& settings);

  Result<void> MakeOwnTables();
  Result<void> Enrol();
  Result<void> LockSession(Title& title);
  [[nodiscard]] std::string EpochQuery() const;
  [[nodiscard]] Result<void> CheckEpoch(std::span<const TextRow> answer) const;
  Result<void> Begin();
  Result<void> SendDeferred();

  std::unique_ptr<Session> session_;
  Server server_;
  const SinkSettings& settings_;
  std::string pipeline_hash_;
  std::optional<std::string> epoch_;
  bool is_open_ = false;
  std::vector<Request> deferred_;
  std::size_t deferred_bytes_ = 0;
  Result<void> deferred_outcome_;
  Courier courier_;
};

/// A connection with the settings that a sink needs.
Result<std::unique_ptr<Session>> ConnectToWrite(const Database& database);

/// Makes a database of MySQL or a schema of PostgreSQL, unless it is there.
Result<void> MakeDatabase(Session& session, const std::string& name);

/// The quoted name of one of the sink's own tables, and the condition by which they know the pipeline.
std::string OwnTableOf(const SinkSettings& settings, std::string_view table);
std::string IsPipelineOf(const SinkSettings& settings);

/// A literal of the hash by which the sink's own tables know `text`.
std::string HashLiteral(std::string text);

}  // namespace levada::sql
