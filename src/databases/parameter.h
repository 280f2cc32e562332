#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

namespace levada::sql {

struct BytesParameter {
  std::string_view bytes;
};

using Parameter = std::variant<std::monostate, std::int64_t, double, std::string_view, BytesParameter>;

}  // namespace levada::sql
