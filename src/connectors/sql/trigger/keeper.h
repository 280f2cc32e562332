#pragma once

#include <string>

#include "base/result.h"

namespace levada::sql::trigger {

/// What a source that captures by triggers can do besides reading. Each call returns text for the user.
class Keeper {
 public:
  virtual ~Keeper() = default;

  /// A script for the database's own client. It replaces what is there.
  [[nodiscard]] virtual Result<std::string> Print() const = 0;

  /// Leaves alone what is as it should be.
  [[nodiscard]] virtual Result<std::string> Install() const = 0;

  /// Fails unless all is as it should be. Changes nothing.
  [[nodiscard]] virtual Result<std::string> Check() const = 0;

  [[nodiscard]] virtual Result<std::string> Remove() const = 0;
};

}  // namespace levada::sql::trigger
