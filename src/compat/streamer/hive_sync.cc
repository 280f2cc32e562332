#include <algorithm>
#include <array>

#include "base/strings.h"
#include "compat/streamer/sink.h"

namespace levada::compat::streamer {
namespace {

/// The sink tells from a partition's path which of these it needs.
constexpr auto kExtractors = std::to_array<std::string_view>(
    {"MultiPartKeysValueExtractor", "HiveStylePartitionValueExtractor", "NonPartitionedExtractor",
     "SinglePartPartitionValueExtractor", "SlashEncodedDayPartitionValueExtractor",
     "SlashEncodedHourPartitionValueExtractor"});

std::string Key(std::string_view name) { return fmt::format("hoodie.datasource.hive_sync.{}", name); }

void RefuseOtherTools(Job& job) {
  if (const Setting* tools = job.flags.Take("--sync-tool-classes")) {
    for (const std::string_view tool : SplitList(tools->text, ',')) {
      if (ShortName(tool) == "HiveSyncTool") continue;
      job.findings.Refuse(*tools, fmt::format("levada has no {}", ShortName(tool)),
                          "it has only HiveSyncTool");
    }
  }
  const Setting* extractor = job.Take({Key("partition_extractor_class")});
  if (extractor != nullptr && !std::ranges::contains(kExtractors, ShortName(extractor->text))) {
    job.findings.Refuse(*extractor, fmt::format("levada has no {}", ShortName(extractor->text)));
  }
  for (const char* name : {"table_properties", "serde_properties"}) {
    job.props.Refuse(Key(name), "levada sets only Hudi's own", "add yours with ALTER TABLE");
  }
  job.props.RefuseUnless(Key("create_managed_table"), false, "levada makes only external tables");
}

}  // namespace

void TranslateHiveSync(Job& job, Options& sink) {
  if (!job.flags.TakeFlag("--enable-sync", false)) return;
  RefuseOtherTools(job);
  const bool is_thrift = job.props.TakeChoice(Key("mode"), {"jdbc", "hms", "hiveql"}) == "hms";
  if (const Setting* uris =
          job.Take({Key("metastore.uris"), "spark.hadoop.hive.metastore.uris", "hive.metastore.uris"})) {
    sink.Copy("metastore", uris);
  } else if (is_thrift) {
    sink.Add("metastore", "thrift://localhost:9083");
  } else {
    job.flags.Refuse(
        "--enable-sync", "levada talks to the metastore itself, and not through HiveServer2",
        fmt::format("set HIVE_CONF_DIR, or add --hoodie-conf {}=thrift://HOST:9083", Key("metastore.uris")));
  }
  sink.Copy("metastore_database", job.Take({Key("database"), "hoodie.database.name"}));
  sink.Copy("metastore_table", job.Take({Key("table")}));
  sink.Copy("metastore_partition", job.Take({Key("partition_fields")}));
  job.CopyFlag("metastore_create_database", {Key("auto_create_database")}, sink);
  job.CopyFlag("metastore_ro_suffix", {Key("skip_ro_suffix")}, sink, true);
  if (const auto views = job.props.TakeChoice(Key("table.strategy"), {"all", "ro", "rt"}); views != "all") {
    sink.Add("metastore_views", std::string(views));
  }
  if (!job.props.TakeFlag(Key("support_timestamp"), true)) sink.Add("metastore_timestamps", "bigint");
}

}  // namespace levada::compat::streamer
