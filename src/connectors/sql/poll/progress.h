#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/sql/poll/key_copy.h"
#include "connectors/sql/poll/lookout.h"

namespace levada::sql {

/// A value of the cursor, and a time by which it had been written. A row with a smaller value was written
/// before it, so is committed or undone once every transaction that began by that time has ended.
struct Sighting {
  std::string value;
  Micros time = 0;  ///< 0 for a value that the user gave.

  bool operator==(const Sighting&) const = default;
};

/// Every change with a smaller cursor has been sent, and if it is closed, those with this one too.
struct Floor : Sighting {
  bool is_closed = false;

  bool operator==(const Floor&) const = default;
};

/// How far the polling of one table has come. docs/sync.md describes its stored form.
struct Progress {
  enum class Phase : std::uint8_t {
    kNew,
    kStale,     ///< To be copied again, over the rows that the sink has.
    kCopying,   ///< The rows below the floor, of which those up to `copied` have been sent.
    kCatching,  ///< The rest of the rows that were there at first.
    kPolling,
  };

  static Result<Progress> Decode(std::string_view json);
  [[nodiscard]] std::string Encode() const;

  /// The greatest value seen, if any was.
  [[nodiscard]] const Sighting* Top() const;

  /// Adds one that is greater than Top. To keep them few, it may drop another, which only delays the floor.
  void Add(Sighting sighting);

  std::string cursor;
  Phase phase = Phase::kNew;
  KeyPlace copied;
  std::optional<Floor> floor;
  std::vector<Sighting> sightings;  ///< Above the floor, in order.
  bool reads_nulls = false;         ///< Whether each round reads the rows whose cursor is NULL.
  Micros zone_offset = 0;
  std::string sent;  ///< See SentRows.
};

}  // namespace levada::sql
