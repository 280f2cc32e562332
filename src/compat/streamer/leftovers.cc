#include "compat/streamer/leftovers.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/strings.h"

namespace levada::compat::streamer {
namespace {

/// In the lists below, `*` stands for any text.
bool Fits(std::string_view key, std::string_view pattern) {
  const std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return key == pattern;
  if (!key.starts_with(pattern.substr(0, star))) return false;
  for (std::size_t at = star; at <= key.size(); ++at) {
    if (Fits(key.substr(at), pattern.substr(star + 1))) return true;
  }
  return false;
}

/// `patterns` has blanks between them.
bool FitsAny(std::string_view key, std::string_view patterns) {
  return std::ranges::any_of(SplitList(patterns, ' '), [&](std::string_view one) { return Fits(key, one); });
}

struct Refusal {
  std::string_view keys;
  std::string_view harmless;  ///< The values that ask for nothing.
  std::string_view reason;
};

constexpr auto kRefusals = std::to_array<Refusal>({
    {"hoodie.clustering.inline hoodie.clustering.async.enabled hoodie.clustering.schedule.inline "
     "hoodie.datasource.clustering.*.enable hoodie.layout.optimize.enable",
     "false", "levada does not run Hudi's clustering; it joins small files by itself"},
    {"hoodie.write.concurrency.mode", "single_writer", "levada must be the table's only writer"},
    {"hoodie.populate.meta.fields", "true", "levada always writes the meta columns"},
    {"hoodie.meta.fields.mode", "all", "levada always writes the meta columns"},
    {"hoodie.allow.operation.metadata.field", "false", "levada writes no _hoodie_operation column"},
    {"hoodie.table.cdc.enabled", "false", "levada writes no CDC logs"},
    {"hoodie.schema.on.read.enable", "false", "levada keeps no history of schemas for readers"},
    {"hoodie.table.base.file.format hoodie.base.file.format", "parquet", "levada writes only Parquet"},
    {"hoodie.index.class hoodie.bulkinsert.user.defined.partitioner.class hoodie.precommit.validators "
     "hoodie.streamer.schemaprovider.schema_post_processor hoodie.streamer.source.json.kafka.processor.class "
     "hoodie.streamer.schemaprovider.registry.schemaconverter hoodie.datasource.write.record.merger.impls "
     "hoodie.write.record.merge.custom.implementation.classes",
     "org.apache.hudi.common.model.hoodieavrorecordmerger org.apache.hudi.*sparkrecordmerger",
     "levada runs no Java class"},
    {"hoodie.streamer.source.input.selector", "*.dfspathselector", "levada runs no Java class"},
    {"hoodie.write.commit.callback.on", "false", "levada calls nothing after a commit"},
    {"hoodie.errortable.enable", "false",
     "levada keeps no error table; --commit-on-errors keeps dead letters"},
    {"hoodie.partition.ttl.inline", "false", "levada drops no partition for its age"},
    {"hoodie.write.record.merge.property.* hoodie.table.partial.update.mode hoodie.bucket.index.partition.*",
     "", "levada does not have it"},
    {"hoodie.datasource.write.slash.separated.date.partitioning", "false",
     "name the folders with TimestampBasedKeyGenerator"},
    {"hoodie.datasource.write.partitions.to.delete", "",
     "DELETE_PARTITION drops the partitions that the source's records are in"},
    {"hoodie.streamer.checkpoint.force.skip", "false", "levada keeps a checkpoint in every commit"},
    {"hoodie.streamer.source.sanitize.invalid.schema.field.names", "false",
     "levada has its own spelling for such names; rename the fields in a SQL transformer"},
    {"hoodie.debezium.override.initial.checkpoint.key", "", "use --checkpoint"},
    {"spark.sql.ansi.enabled spark.sql.caseSensitive", "false",
     "queries mean what they do in Spark 3.5 by default"},
    {"spark.sql.legacy.*", "false corrected", "queries mean what they do in Spark 3.5 by default"},
});

/// These follow "hoodie.".
constexpr std::string_view kTuning =
    "*parallelism* *.storage.level *.storagelevel allow.empty.commit archive.* archivelog.* "
    "assume.date.partitioning auto.* avro.* base.path bloom.index.* bucket.index.* bulkinsert.* clean.* "
    "cleaner.* clustering.* combine.before.* commits.archival.batch common.* compact.* compaction.* "
    "consistency.* copyonwrite.* datasource.compaction.* datasource.meta.sync.* datasource.meta_sync.* "
    "datasource.write.commitmeta.* datasource.write.insert.* datasource.write.new.columns.nullable "
    "datasource.write.operation "
    "datasource.write.reconcile.schema datasource.write.row.writer.enable datasource.write.schema.* "
    "datasource.write.streaming.* datasource.write.table.* datasource.query.* datasource.read.* embed.* "
    "enable.* errortable.* fail.* file.index.* file.listing.* filesystem.* finalize.* global.* hfile.* "
    "index.bloom.* index.hbase.* insert.* keep.* layout.* log.* logfile.* markers.* memory.* merge.* "
    "meta.sync.* metadata.* metrics.* optimized.* orc.* parquet.* partition.* payload.* precommit.* "
    "record.* rollback.* schema.* simple.index.* skip.* spark.* sql.* storage.* table.name table.type "
    "table.services.* table.timeline.timezone timeline.* upsert.* write.* client.* release.* "
    "streamer.write.* streamer.sample.* streamer.row.* streamer.checkpoint.provider.* "
    "streamer.source.kafka.minPartitions streamer.source.kafka.fetch_partition.* "
    "streamer.source.kafka.retry.* "
    "streamer.source.persist.* streamer.source.sanitize.* streamer.source.dfs.datepartitioned.* "
    "streamer.source.parquet.dfs.* streamer.schemaprovider.spark_avro_post_processor.* "
    "streamer.jdbc.driver.class streamer.jdbc.incr.fallback.to.full.fetch";

constexpr std::string_view kOfOnePart =
    "hoodie.streamer.source.* hoodie.streamer.kafka.* hoodie.streamer.csv.* hoodie.streamer.jdbc.* "
    "hoodie.streamer.s3.* hoodie.streamer.schemaprovider.* hoodie.streamer.transformer.* "
    "hoodie.streamer.ingestion.* hoodie.streamer.keygen.* hoodie.keygen.timebased.* hoodie.bootstrap.* "
    "hoodie.datasource.hive_sync.* hoodie.index.bucket.*";

}  // namespace

std::optional<std::string_view> WhyRefused(std::string_view key, std::string_view value) {
  for (const Refusal& refusal : kRefusals) {
    if (FitsAny(key, refusal.keys) && !FitsAny(AsciiLower(value), refusal.harmless)) return refusal.reason;
  }
  return std::nullopt;
}

bool IsTuning(std::string_view key) {
  constexpr std::string_view kHudi = "hoodie.";
  const auto is_named = [&](const Refusal& refusal) { return FitsAny(key, refusal.keys); };
  if (std::ranges::any_of(kRefusals, is_named)) return true;
  return key.starts_with(kHudi) && FitsAny(key.substr(kHudi.size()), kTuning);
}

bool IsOfAnotherPart(std::string_view key) {
  // What is not Hudi's goes to Kafka's client, or to Spark or Hadoop.
  return !FitsAny(AsciiLower(key), "hoodi* hodi* hudi* levada*") || FitsAny(key, kOfOnePart);
}

}  // namespace levada::compat::streamer
