#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connectors/sql/source/method.h"
#include "connectors/sql/trigger/design.h"

namespace levada::sql::trigger {

/// Who makes the triggers.
enum class Installer : std::uint8_t { kLevada, kExternal, kNobody };

/// A log that the user's own triggers fill with keys, and whose rows are marked, not deleted.
struct AdoptedLog {
  std::string table;             ///< Perhaps after its database and a dot.
  std::vector<std::string> key;  ///< Empty if they are named as the captured table's.
  std::string operation;         ///< May be empty.
  std::string flag, pending, done;
};

struct Settings {
  /// The captures of the tables that are selected now.
  [[nodiscard]] Result<std::vector<Capture>> FindCaptures(Session& session) const;

  /// Fails on a server where the triggers that levada would install miss changes.
  [[nodiscard]] Result<void> CheckTriggersFire(Session& session) const;

  /// Whether that is the name of a log of this pipeline's.
  [[nodiscard]] bool IsOwnLog(std::string_view table) const;

  Subject subject;
  Installer installer = Installer::kLevada;
  std::string stem;  ///< Starts the names of this pipeline's logs and triggers.
  std::optional<AdoptedLog> adopted;
};

}  // namespace levada::sql::trigger
