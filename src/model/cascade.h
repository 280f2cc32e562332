#pragma once

#include <string_view>

#include "model/change_batch.h"
#include "model/table_schema.h"

namespace levada {

constexpr bool IsCascade(Op op) { return op >= Op::kCascadeDelete; }

/// `rule` is as information_schema spells it.
constexpr ReferentialAction ActionOfRule(std::string_view rule) {
  if (rule == "CASCADE") return ReferentialAction::kCascade;
  return rule == "SET NULL" ? ReferentialAction::kSetNull : ReferentialAction::kNone;
}

}  // namespace levada
