#pragma once

#include <string_view>

namespace levada::mysql {

struct ServerVersion {
  /// Reads text such as "8.0.33-log" or "5.5.5-10.11.6-MariaDB".
  static ServerVersion Parse(std::string_view text);

  [[nodiscard]] bool IsMySqlAtLeast(int least) const { return !mariadb && number >= least; }

  bool mariadb = false;
  int number = 0;  ///< 80033 for 8.0.33, as in versioned comments.
};

}  // namespace levada::mysql
