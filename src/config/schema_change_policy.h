#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace levada {

class OptionSet;

enum class ChangeKind : std::uint8_t {
  kAddColumn,
  kDropColumn,
  kRenameColumn,
  kChangeType,
  kChangeKey,
  kRenameTable,
  kDropTable,
  kTruncate,
};

/// As the options spell it. Lets fmt print a ChangeKind.
std::string_view format_as(ChangeKind kind);

/// What a pipeline does when a table changes its shape, is truncated or is dropped.
struct SchemaChangePolicy {
  enum class Mode : std::uint8_t { kFollow, kStop, kLenient, kIgnore };

  /// Binds the policy's keys to this object.
  void Declare(OptionSet& options);

  /// Whether every change simply goes to the sink, so that nothing need be looked at or remembered.
  [[nodiscard]] bool follows_all() const { return mode == Mode::kFollow && excluded.empty(); }

  [[nodiscard]] bool Withholds(ChangeKind kind) const;
  [[nodiscard]] bool StopsAt(ChangeKind kind) const;

  /// Whether a renamed column counts as one dropped and one added.
  [[nodiscard]] bool splits_renames() const;

  /// Whether the sink's columns may differ from the source's.
  [[nodiscard]] bool reshapes() const;

  Mode mode = Mode::kFollow;
  std::set<ChangeKind> included;      ///< Followed, whatever the mode.
  std::set<ChangeKind> excluded;      ///< Withheld, whatever the mode, and even if included.
  std::vector<std::string> accepted;  ///< Single changes to follow, by the names that stops gave them.
};

}  // namespace levada
