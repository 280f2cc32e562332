#include "connectors/sql/sink/ledger.h"

#include <ranges>

#include "base/strings.h"
#include "engine/checkpoint_json.h"
#include "engine/damage.h"

namespace levada::sql {
namespace {

/// In hexadecimal, this is still well within the smallest packet that MySQL takes by default.
constexpr std::size_t kPartBytes = 512 << 10;

Result<std::optional<std::string>> ReadField(Session& session, const SinkSettings& settings,
                                             std::string_view field) {
  return QueryValue(session, fmt::format("SELECT {} FROM {} WHERE {}", field,
                                         OwnTableOf(settings, "levada_checkpoints"), IsPipelineOf(settings)));
}

Result<std::string> ReadBlob(Session& session, const SinkSettings& settings, const std::string& name) {
  const std::string_view hex = settings.engine == Engine::kPostgres ? "encode(bytes, 'hex')" : "hex(bytes)";
  std::string bytes;
  for (std::size_t part = 0; bytes.size() == part * kPartBytes; ++part) {
    const std::optional<std::string> digits = LEVADA_TRY(QueryValue(
        session, fmt::format("SELECT {} FROM {} WHERE {} AND name = '{}' AND part = {}", hex,
                             OwnTableOf(settings, "levada_blobs"), IsPipelineOf(settings), name, part)));
    if (!digits) return Fail(ErrorKind::kBadData, "levada_blobs lacks part {} of {}", part, name);
    bytes += FromHex(AsciiLower(*digits)).value_or("");
  }
  return bytes;
}

/// The condition by which levada_tables knows the pipeline.
std::string IsOwner(const SinkSettings& settings) {
  return "pipeline_hash = " + HashLiteral(settings.owner());
}

constexpr std::string_view kWithoutLedger =
    "to start over, drop the pipeline's tables, and delete its rows from levada_checkpoints, "
    "levada_blobs and levada_tables";

}  // namespace

Result<std::optional<Checkpoint>> ReadCheckpoint(Session& session, const SinkSettings& settings) {
  const std::optional<std::string> text = LEVADA_TRY(ReadField(session, settings, "checkpoint"));
  if (!text) return std::nullopt;
  const auto load = [&](const std::string& hash) { return ReadBlob(session, settings, hash); };
  return LEVADA_TRY(AdviseOnDamage(DecodeCheckpoint(*text, load)).While("reading levada_checkpoints"));
}

Result<std::vector<Holding>> ReadHoldings(Session& session, const SinkSettings& settings) {
  std::vector<Holding> holdings;
  const std::string query = fmt::format("SELECT target, holding, shard FROM {} WHERE {}",
                                        OwnTableOf(settings, "levada_tables"), IsOwner(settings));
  for (const TextRow& row : LEVADA_TRY(session.Query(query))) {
    if (row[2] != settings.shard.transform([](const Shard& shard) { return shard.value; })) {
      return Fail(ErrorKind::kConfig, "this pipeline has written {} with another `shard`", *row[0])
          .Hint("give each shard's pipeline a name of its own");
    }
    holdings.push_back(LEVADA_TRY(AdviseOnDamage(DecodeHolding(*row[1]), kWithoutLedger)
                                      .While("reading levada_tables of {}", *row[0])));
  }
  return holdings;
}

Result<void> Ledger::SaveField(std::string_view field, const std::optional<std::string>& text) {
  const std::string value = text ? LEVADA_TRY(QuoteText(settings_.engine, *text)) : "NULL";
  return tenure_.Defer({fmt::format("UPDATE {} SET {} = {} WHERE {}", tenure_.Own("levada_checkpoints"),
                                    field, value, tenure_.IsPipeline())});
}

/// The last part is never full.
Result<void> Ledger::SaveBlob(const std::string& name, std::string_view bytes) {
  for (std::size_t part = 0; part * kPartBytes <= bytes.size(); ++part) {
    LEVADA_TRY(tenure_.Defer(
        {fmt::format("INSERT INTO {} VALUES ({}, '{}', {}, {}{}')", tenure_.Own("levada_blobs"),
                     tenure_.pipeline_hash(), name, part, tenure_.server().is_postgres() ? "E'\\\\x" : "x'",
                     ToHex(bytes.substr(part * kPartBytes, kPartBytes)))}));
  }
  return {};
}

Result<void> Ledger::RemoveBlob(const std::string& name) {
  return tenure_.Defer({fmt::format("DELETE FROM {} WHERE {} AND name = '{}'", tenure_.Own("levada_blobs"),
                                    tenure_.IsPipeline(), name)});
}

Result<std::optional<Checkpoint>> Ledger::LoadCheckpoint() {
  std::optional<Checkpoint> checkpoint = LEVADA_TRY(ReadCheckpoint(tenure_.reader(), settings_));
  if (!checkpoint) return std::nullopt;
  for (const auto& blob : checkpoint->blobs | std::views::values) saved_hashes_.insert(blob->hash);
  return checkpoint;
}

Result<void> Ledger::EraseCheckpoint() {
  LEVADA_TRY(tenure_.Execute(fmt::format("DELETE FROM {} WHERE {} AND name NOT LIKE 'step%'",
                                         tenure_.Own("levada_blobs"), tenure_.IsPipeline())));
  return SaveField("checkpoint", std::nullopt);
}

Result<void> Ledger::Save(const Checkpoint& checkpoint) {
  std::set<std::string> hashes;
  for (const auto& blob : checkpoint.blobs | std::views::values) {
    if (!hashes.insert(blob->hash).second || saved_hashes_.erase(blob->hash) > 0) continue;
    LEVADA_TRY(RemoveBlob(blob->hash));  // It is still there if a user removed only the checkpoint.
    LEVADA_TRY(SaveBlob(blob->hash, blob->bytes));
  }
  for (const std::string& unused : std::exchange(saved_hashes_, std::move(hashes)))
    LEVADA_TRY(RemoveBlob(unused));
  return SaveField("checkpoint", LEVADA_TRY(EncodeCheckpoint(checkpoint)));
}

std::string Ledger::TargetHash(const TableName& target) const {
  const TableName folded = tenure_.server().Folded(target);
  return HashLiteral(folded.database + '\0' + folded.table);
}

std::string Ledger::ShardHash() const {
  if (!settings_.shard && !settings_.is_exclusive) return HashLiteral("+" + settings_.owner());
  return HashLiteral(settings_.shard ? "=" + settings_.shard->value : "");
}

Result<void> Ledger::Save(const Holding& holding) {
  const auto quoted = [this](std::string_view text) { return QuoteText(settings_.engine, text); };
  const std::string table = tenure_.Own("levada_tables");
  const std::string text = LEVADA_TRY(quoted(EncodeHolding(holding)));
  // A repair or another seat may have saved one since the holdings were loaded.
  const std::string update = fmt::format("UPDATE {} SET holding = {} WHERE target_hash = {} AND {}", table,
                                         text, TargetHash(holding.target), IsOwner(settings_));
  if (LEVADA_TRY(tenure_.Execute(update)) > 0) return {};
  const std::string shard = settings_.shard ? LEVADA_TRY(quoted(settings_.shard->value)) : "NULL";
  const std::string target = LEVADA_TRY(quoted(format_as(holding.target)));
  const std::string pipeline = LEVADA_TRY(quoted(settings_.owner()));
  auto claimed = tenure_.Execute(fmt::format("INSERT INTO {} VALUES ({}, {}, {}, {}, {}, {}, {})", table,
                                             TargetHash(holding.target), ShardHash(),
                                             HashLiteral(settings_.owner()), target, shard, pipeline, text));
  if (claimed) return {};
  if (!MetDuplicate(tenure_.reader())) return std::move(claimed).error();
  if (settings_.shared)
    return Fail(ErrorKind::kTransient, "another member has just begun to write {}", holding.target);
  return Fail(ErrorKind::kConfig, "another pipeline has just begun to write {}", holding.target);
}

Result<void> Ledger::CheckUnowned(const TableName& target) {
  const std::string rivals = settings_.shard || !settings_.is_exclusive
                                 ? fmt::format(" AND shard_hash IN ({}, {})", ShardHash(), HashLiteral(""))
                                 : "";
  const std::string table = tenure_.Own("levada_tables");
  const std::optional<std::string> owner = LEVADA_TRY(
      QueryValue(tenure_.reader(), fmt::format("SELECT pipeline FROM {} WHERE target_hash = {} AND NOT {}{}",
                                               table, TargetHash(target), IsOwner(settings_), rivals)));
  if (!owner) return {};
  return Fail(ErrorKind::kConfig, "{} is written by another pipeline: {}", target, *owner)
      .Hint(
          "give each pipeline a `shard`, or if that one is gone for good, DELETE FROM {} WHERE target_hash = "
          "{}",
          table, TargetHash(target));
}

Result<void> Ledger::Release(const TableName& target) {
  LEVADA_TRY(
      tenure_.Execute(fmt::format("DELETE FROM {} WHERE target_hash = {} AND {}",
                                  tenure_.Own("levada_tables"), TargetHash(target), IsOwner(settings_))));
  return {};
}

Result<std::optional<std::string>> Ledger::LoadAltering() {
  return ReadField(tenure_.reader(), settings_, "altering");
}

Result<void> Ledger::SaveAltering(const std::optional<std::string>& hash) {
  return SaveField("altering", hash);
}

Result<void> Ledger::PutOff(const Step& step) {
  return SaveBlob(fmt::format("step{:012}", ++steps_put_off_), EncodeStep(step));
}

Result<std::optional<Step>> Ledger::FirstPutOff() {
  // Starting after the last one spares the server the rows that this transaction has deleted.
  const std::optional<std::string> name = LEVADA_TRY(QueryValue(
      tenure_.reader(), fmt::format("SELECT name FROM {} WHERE {} AND name > '{}' ORDER BY name LIMIT 1",
                                    tenure_.Own("levada_blobs"), tenure_.IsPipeline(),
                                    std::max<std::string>(first_step_, "step"))));
  first_step_ = name.value_or("");
  if (!name) return std::nullopt;
  return LEVADA_TRY(
      AdviseOnDamage(DecodeStep(LEVADA_TRY(ReadBlob(tenure_.reader(), settings_, *name))), kWithoutLedger)
          .While("reading {} in levada_blobs", *name));
}

Result<void> Ledger::RemoveFirstPutOff() { return RemoveBlob(first_step_); }

}  // namespace levada::sql
