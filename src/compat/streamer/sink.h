#pragma once

#include "compat/streamer/job.h"

namespace levada::compat::streamer {

/// Adds the Hudi sink's options for the table's keys, partitions and index.
void TranslateKeys(Job& job, Options& sink);

/// The columns that `sink`, as TranslateKeys left it, partitions by.
std::vector<std::string> PartitionColumns(const Options& sink);

/// Adds those for how records meet stored rows. `usual_payload` serves if nothing names one; it may be empty.
void TranslateMerging(Job& job, std::string_view usual_payload, Options& sink);

/// Adds those for --op.
void TranslateOperation(Job& job, Options& sink);

/// Adds those for the table's type, version, files and services.
void TranslateTable(Job& job, Options& sink);

/// Refuses a --table-type that the local table at `path` does not have, as HoodieStreamer does at its start.
/// The sink refuses it too, on any store, but only once there are rows to commit.
void CheckTableType(Job& job, const std::string& path);

void TranslateHiveSync(Job& job, Options& sink);

}  // namespace levada::compat::streamer
