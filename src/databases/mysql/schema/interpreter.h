#pragma once

#include <optional>

#include "base/result.h"
#include "databases/mysql/schema/catalog.h"
#include "databases/mysql/schema/statement.h"
#include "databases/mysql/schema/statement_judge.h"

namespace levada::mysql {

struct Interpretation {
  StatementEffects effects;
  std::optional<Error> doubt;  ///< Why a table that the statement defines is left uncertain.
};

/// Tells what kind of statement it is, and applies it to `catalog`.
Interpretation Interpret(const Statement& statement, Provenance provenance, Catalog& catalog);

}  // namespace levada::mysql
