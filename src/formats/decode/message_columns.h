#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/change_batch.h"
#include "model/column_view.h"

namespace levada::decode {

std::optional<ColumnView> FindColumn(const TableRows& rows, std::string_view name);

/// Gives the records that were `decoded` from Kafka's `messages` the columns in which HoodieStreamer says
/// where each came from. `kept` holds, for each run of messages, the offsets of those that became records.
void AppendMessageColumns(const ChangeBatch& messages, std::span<const std::vector<std::uint64_t>> kept,
                          ChangeBatch& decoded);

}  // namespace levada::decode
