#pragma once

#include <cstdint>
#include <string_view>

#include "base/byte_buffer.h"
#include "base/result.h"
#include "connectors/mysql/binlog/event.h"
#include "databases/mysql/schema/statement.h"

namespace levada::mysql {

/// The parts of a QUERY event. They point into its body.
struct QueryEvent {
  static Result<QueryEvent> Parse(std::string_view body);

  /// The statement with the settings that were logged beside it.
  [[nodiscard]] Statement ToStatement(ServerVersion version) const;

  std::uint32_t thread_id = 0;
  bool failed = false;  ///< It is logged with an error, having done part of its work.
  std::string_view settings;
  std::string_view database;
  std::string_view sql;
};

/// The body that `event` would have as a plain QUERY event, if it is a compressed one or a LOAD DATA.
/// The result may point into `scratch`.
Result<std::string_view> PlainQueryBody(const Event& event, ByteBuffer& scratch);

}  // namespace levada::mysql
