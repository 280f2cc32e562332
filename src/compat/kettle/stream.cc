#include "compat/kettle/stream.h"

#include <algorithm>

#include "base/strings.h"

namespace levada::compat::kettle {
namespace {

auto Named(const std::string& name) {
  return [&name](const Field& field) { return EqualsIgnoringCase(field.name, name); };
}

}  // namespace

Result<Field> Stream::Find(const std::string& name) const {
  if (const auto found = std::ranges::find_if(fields, Named(name)); found != fields.end()) return *found;
  if (has_others && !name.empty() && std::ranges::none_of(taken, Named(name))) {
    return Field{.name = name, .output = name, .value = name};
  }
  return Fail(ErrorKind::kConfig, "no field '{}' reaches it", name);
}

Result<Field> Stream::Remove(const std::string& name) {
  Field field = LEVADA_TRY(Find(name));
  std::erase_if(fields, Named(name));
  taken.push_back(field);
  return field;
}

Error InStep(Element step, Error error) { return std::move(error).While("step '{}'", step["name"].text()); }

bool IsSame(const Field& a, const Field& b) {
  return a.kind == b.kind && EqualsIgnoringCase(a.value, b.value) &&
         (a.kind == Field::Kind::kColumn || EqualsIgnoringCase(a.output, b.output));
}

}  // namespace levada::compat::kettle
