#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compat/streamer/job.h"

namespace levada::compat::streamer {

/// A source, and what the rest of its pipeline must know of it.
struct TranslatedSource {
  Options options;                 ///< The URL first.
  bool takes_schema = false;       ///< It has decoded by the source's schema. If not, rows are conformed.
  bool has_rounds = true;          ///< It has a checkpoint only where a round ends.
  bool has_meta_columns = false;   ///< Its rows have Hudi's own, for a query to read.
  std::string_view usual_payload;  ///< Empty if there is none.

  /// Set if it has no checkpoint: what kind of load it is. That is a pipeline of its own, so that the
  /// position of the table's stream outlasts it.
  std::string_view load;
};

/// What the sources are told.
struct SourceRequest {
  std::string_view class_name;  ///< Short.
  std::string table;
  const Options& schema;
  const std::vector<Setting>& transforms;
};

TranslatedSource TranslateSource(Job& job, const SourceRequest& request);

/// The Parquet files that --run-bootstrap reads, whose folders give `partition_columns`.
TranslatedSource TranslateBootstrap(Job& job, const std::vector<std::string>& partition_columns);

/// Sets `option` to --checkpoint, or if the table at `target` has none yet, to what
/// --initial-checkpoint-provider finds.
void AddCheckpoint(Job& job, const std::string& target, std::string option, Options& options);

// For each family of classes.
TranslatedSource TranslateKafka(Job& job, const SourceRequest& request);
TranslatedSource TranslateFiles(Job& job, const SourceRequest& request);
TranslatedSource TranslateJdbc(Job& job, const SourceRequest& request);

/// --source-limit, unless it is the number that means none.
std::optional<std::int64_t> SourceLimit(Job& job);

/// Sets `option` to the time between rounds, if the run has several and says.
void AddInterval(Job& job, std::string option, Options& source);

/// Has Kafka, a folder or a Hudi table read in rounds of `size`.
void AddRounds(Job& job, std::optional<std::int64_t> size, Options& source);

}  // namespace levada::compat::streamer
