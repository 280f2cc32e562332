#pragma once

#include <optional>
#include <string>

#include "model/checkpoint.h"

namespace levada::canal {

/// All that is kept of a client. docs/canal.md describes its stored form.
struct Cursor {
  static Cursor FromStored(Checkpoint stored);
  [[nodiscard]] Checkpoint ToStored() const;

  /// What the source is to go on from.
  [[nodiscard]] std::optional<Checkpoint> ResumePoint() const;

  /// At or before the first entry that is not acknowledged. With none, the source begins at its own start.
  std::optional<Checkpoint> checkpoint;
  std::string delivered;  ///< The last transaction that is acknowledged whole: see model/resume_hints.h.
  std::string filter;     ///< Of its subscription. Empty if it has never sent one.
};

/// Holds a directory for each client, named by its id.
inline std::string ClientsDirectory(const std::string& state_directory) {
  return state_directory + "/clients";
}

}  // namespace levada::canal
