#include "connectors/mysql/binlog/log_position.h"

#include "base/strings.h"

namespace levada::mysql {

std::uint64_t FileNumber(std::string_view file) {
  return ParseNumber<std::uint64_t>(file.substr(file.rfind('.') + 1)).value_or(0);
}

std::string format_as(const LogPosition& position) {
  return position.file + ":" + std::to_string(position.offset);
}

}  // namespace levada::mysql
