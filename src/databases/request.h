#pragma once

#include <span>
#include <string>

#include "base/result.h"

namespace levada::sql {

/// One of several statements that go to a server in one round trip.
struct Request {
  /// `error` as that of this statement.
  [[nodiscard]] Error Blame(Error error) const {
    return doing.empty() ? error : std::move(error).While("{}", doing);
  }

  std::string sql;    ///< One statement.
  std::string doing;  ///< Such as "writing orders". May be empty.
};

inline std::string Joined(std::span<const Request> requests) {
  std::string script;
  for (const Request& request : requests) script.append(script.empty() ? "" : "\n;").append(request.sql);
  return script;
}

}  // namespace levada::sql
