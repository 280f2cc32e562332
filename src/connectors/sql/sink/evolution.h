#pragma once

#include <optional>
#include <vector>

#include "connectors/sql/sink/design.h"
#include "connectors/sql/sink/stored.h"
#include "connectors/sql/sink/target.h"

namespace levada::sql {

/// What must be done to a table. `dropped` and the first of each of `renamed` are names that it has now, and
/// the rest those that it will have.
struct Alteration {
  [[nodiscard]] bool empty() const {
    return dropped.empty() && renamed.empty() && added.empty() && retyped.empty() && relaxed.empty() &&
           !rekeys && indexed.empty();
  }

  Names dropped;
  Renames renamed;
  std::vector<DesignedColumn> added;
  std::vector<DesignedColumn> retyped;
  Names relaxed;  ///< Columns that are to take NULL.
  bool rekeys = false;
  std::vector<Names> indexed;
  bool has_no_rows = false;  ///< Known only if a column is retyped.
};

/// How a table follows its source to a new shape.
struct Evolution {
  Alteration alteration;
  Holding holding;  ///< Once that is done.
};

/// A table that is there, and what its source has become.
struct Occasion {
  const Server& server;
  const SinkSettings& settings;
  const Target& target;
  const Design& design;
  const Holding* holding = nullptr;  ///< Null if the pipeline has not written the table before.
  const Reshape& reshape;
  bool are_records = false;
  bool has_renamed = false;  ///< The table's columns have their new names already.
};

/// Reads the table through `session` where that decides, and changes nothing.
Result<Evolution> Evolve(Session& session, const Occasion& occasion);

/// The column that will hold `wanted` as it is now, unless it will be made or get the designed type.
std::optional<std::size_t> ColumnThatStays(const Occasion& occasion, const DesignedColumn& wanted);

/// The index of a table's key where MySQL cannot make it unique, and the start of the names of its
/// references'.
inline constexpr std::string_view kKeyIndex = "levada_key";
inline constexpr std::string_view kReferenceIndex = "levada_ref_";

}  // namespace levada::sql
