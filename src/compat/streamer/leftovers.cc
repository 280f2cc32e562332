#include "compat/streamer/leftovers.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/strings.h"

namespace levada::compat::streamer {
namespace {

/// In the list below, `*` stands for any text.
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
    {"hoodie.table.format", "native", "levada writes only Hudi's own format"},
    {"hoodie.metaserver.enabled", "false", "levada keeps the timeline in the table's folder"},
    {"hoodie.keygen.datetime.parser.class hoodie.write.merge.handle.class hoodie.write.concat.handle.class "
     "hoodie.avro.write.support.class interceptor.classes",
     "org.apache.hudi.* io.confluent.monitoring.*", "levada runs no Java class"},
    {"hoodie.index.class hoodie.precommit.validators hoodie.prewrite.validators "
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
    {"hoodie.*record.merge.property.* hoodie.table.partial.update.mode hoodie.bucket.index.partition.* "
     "hoodie.streamer.source.hoodieincr.data.datasource.options",
     "", "levada does not have it"},
    {"hoodie.datasource.write.slash.separated.date.partitioning", "false",
     "name the folders with TimestampBasedKeyGenerator"},
    {"hoodie.datasource.write.partitions.to.delete", "",
     "DELETE_PARTITION drops the partitions that the source's records are in"},
    {"hoodie.streamer.checkpoint.force.skip", "false", "levada keeps a checkpoint in every commit"},
    {"hoodie.debezium.override.initial.checkpoint.key", "", "use --checkpoint"},
    {"spark.sql.ansi.enabled spark.sql.caseSensitive", "false",
     "queries mean what they do in Spark 3.5 by default"},
    {"spark.sql.legacy.*", "false corrected", "queries mean what they do in Spark 3.5 by default"},
});

}  // namespace

std::optional<std::string_view> WhyRefused(std::string_view key, std::string_view value) {
  for (const Refusal& refusal : kRefusals) {
    if (FitsAny(key, refusal.keys) && !FitsAny(AsciiLower(value), refusal.harmless)) return refusal.reason;
  }
  return std::nullopt;
}

bool IsSlipFor(std::string_view key, std::string_view wanted) {
  constexpr std::size_t kMostWrong = 2;
  const auto is_alike = [](char a, char b) { return (a | 0x20) == (b | 0x20); };
  const std::size_t start = std::ranges::mismatch(key, wanted, is_alike).in1 - key.begin();
  key.remove_prefix(start);
  wanted.remove_prefix(start);
  while (!key.empty() && !wanted.empty() && is_alike(key.back(), wanted.back())) {
    key.remove_suffix(1);
    wanted.remove_suffix(1);
  }
  return key.size() <= kMostWrong && wanted.size() <= kMostWrong;
}

}  // namespace levada::compat::streamer
