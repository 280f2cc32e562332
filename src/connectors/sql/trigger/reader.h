#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "connectors/sql/trigger/adoption.h"
#include "connectors/sql/trigger/watch.h"
#include "engine/source.h"

namespace levada::sql::trigger {

/// One run of capture by triggers. A round peeks at the logs, checks that the tables are still what those
/// entries were written for, delivers the entries, and copies what must be copied.
class Reader {
 public:
  /// All of these must outlive it.
  Reader(const Settings& settings, const SourceRun& run, std::int64_t owner, Adoption& adoption)
      : settings_(settings), run_(run), owner_(owner), adoption_(adoption) {}

  Result<void> Run();

  /// Whether it has found its tables fit.
  [[nodiscard]] bool has_started() const { return has_started_; }
  [[nodiscard]] std::uint64_t rounds() const { return rounds_; }

 private:
  struct Peeked : LogTable::Page {
    TableName table;
  };

  /// Says whether there is more to read at once.
  Result<bool> Round();
  Result<std::vector<Peeked>> Peek();
  /// Of the tables that have entries, and now and then of all.
  Result<void> Review(std::span<const Peeked> peeked);
  Result<void> Retire(const TableName& table);
  void Trim(std::vector<Peeked>& peeked) const;
  Result<void> GaugeBacklog(std::span<const Peeked> peeked);
  Result<void> Deliver(std::vector<Peeked> peeked);
  Result<void> Copy(Watch& watch);
  Result<void> EmitOpening(Watch& watch);
  Result<void> Sweep();
  Result<bool> HasReadAll();

  /// Has the next checkpoints say where that table stands.
  void Note(Watch& watch);
  [[nodiscard]] Result<void> Emit(std::move_only_function<Result<ChangeBatch>()> decode, std::size_t weight,
                                  bool can_resume = true) const;
  [[nodiscard]] std::size_t parcel_bytes() const;

  const Settings& settings_;
  const SourceRun& run_;
  const std::int64_t owner_;
  Adoption& adoption_;

  std::unique_ptr<Session> session_;
  Position position_;
  std::map<TableName, Watch> watches_;
  std::map<TableName, SchemaPtr> announced_;
  std::map<TableName, std::int64_t> goals_;  ///< Of a `once` run: the last id that each log had at first.
  std::chrono::steady_clock::time_point next_full_review_;
  std::chrono::steady_clock::time_point next_gauging_;
  bool has_started_ = false;
  std::uint64_t rounds_ = 0;
};

}  // namespace levada::sql::trigger
