#include "transforms/spark/functions.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "transforms/spark/syntax.h"

namespace levada::transforms::spark {

bool IsAmong(std::string_view name, std::string_view names) {
  return std::ranges::any_of(names | std::views::split(' '),
                             [&](auto one) { return std::string_view(one) == name; });
}

Result<Value> Call::Number(std::size_t index) const {
  return arguments[index].type.is_number() ? arguments[index] : As(index, Kind::kDouble);
}

Result<std::string> Call::Literal(std::size_t index) const {
  if (arguments[index].literal) return *arguments[index].literal;
  return Unsupported(fmt::format("an argument {} that is no literal", index + 1));
}

Result<void> Call::Require(std::size_t index, Kind kind) const {
  if (arguments[index].type.kind == kind) return {};
  const std::string_view wanted = kind == Kind::kArray ? "an array"
                                  : kind == Kind::kMap ? "a map"
                                                       : "a struct";
  return Fail(ErrorKind::kConfig, "it needs {}, not {}", wanted, arguments[index].type);
}

Result<Value> Call::Array(std::size_t index) const {
  if (arguments[index].type.kind == Kind::kNull) return Value::Null(Type::Array({}));
  LEVADA_TRY(Require(index, Kind::kArray));
  return arguments[index];
}

Result<Value> Call::Other(std::string_view other, Values its_arguments) const {
  return Translate({other, std::move(its_arguments), casts});
}

Result<Value> Translate(const Call& call) {
  if (std::optional<Value> fixed = LEVADA_TRY(TranslateFixed(call).While("{}", call.name)))
    return *std::move(fixed);
  bool is_known = IsFixedFunction(call.name);
  for (const Function& function :
       std::array{Operators(), TimeFunctions(), NestedFunctions()} | std::views::join) {
    if (!IsAmong(call.name, function.names)) continue;
    if (call.size() >= function.least && call.size() <= function.most)
      return function.translate(call).While("{}", call.name);
    is_known = true;
  }
  if (IsGenerator(call.name))
    return Fail(ErrorKind::kConfig, "{} cannot be part of an expression", call.name);
  return Unsupported(is_known ? fmt::format("{} with {} arguments", call.name, call.size())
                              : fmt::format("the function {}", call.name));
}

}  // namespace levada::transforms::spark
