#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

#include "base/result.h"
#include "connectors/mysql/binlog/gtid.h"
#include "connectors/mysql/binlog/log_position.h"
#include "model/change_batch.h"

namespace levada::mysql {

enum class NamedStart : std::uint8_t { kSnapshot, kEarliest, kLatest };

/// Where a pipeline with no checkpoint begins: at a position, after a set of transactions, or at a time.
using StartPoint = std::variant<NamedStart, LogPosition, GtidSet, Instant>;

Result<StartPoint> ParseStartPoint(std::string_view text);

}  // namespace levada::mysql
