#include "databases/mysql/client/server_version.h"

#include <algorithm>
#include <cstdint>

#include "base/strings.h"

namespace levada::mysql {

ServerVersion ServerVersion::Parse(std::string_view text) {
  ServerVersion version{.mariadb = text.contains("MariaDB")};
  constexpr std::string_view kPrefixForOldReplicas = "5.5.5-";
  if (version.mariadb && text.starts_with(kPrefixForOldReplicas))
    text.remove_prefix(kPrefixForOldReplicas.size());

  auto parts = SplitList(text.substr(0, text.find_first_not_of("0123456789.")), '.');
  parts.resize(3);
  for (const std::string_view part : parts) {
    version.number = (version.number * 100) + std::min<int>(ParseNumber<std::uint8_t>(part).value_or(0), 99);
  }
  return version;
}

}  // namespace levada::mysql
