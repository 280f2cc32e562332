#pragma once

#include <cstdint>
#include <optional>

#include "base/result.h"
#include "databases/mysql/schema/catalog.h"
#include "databases/mysql/schema/statement.h"

namespace levada::mysql {

/// Where a statement comes from, which decides how far it is believed.
enum class Provenance : std::uint8_t {
  kBinlog,  ///< It ran, but may have done nothing.
  kScript,  ///< It says what there is.
};

struct Interpretation {
  StatementEffects effects;
  std::optional<Error> doubt;  ///< Why a table that the statement defines is left uncertain.
};

/// Tells what kind of statement it is, and applies it to `catalog`.
Interpretation Interpret(const Statement& statement, Provenance provenance, Catalog& catalog);

}  // namespace levada::mysql
