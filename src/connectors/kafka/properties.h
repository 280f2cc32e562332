#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "connectors/kafka/handles.h"

namespace levada::kafka {

/// librdkafka's settings for a client. Some are secrets.
class Properties {
 public:
  using Property = std::pair<std::string, std::string>;

  /// Whether librdkafka has a property of this name.
  static bool Knows(std::string_view name);

  Properties() = default;
  Properties(std::initializer_list<Property> properties) : properties_(properties) {}

  /// Overrides any earlier value, under this name or an alias.
  void Set(std::string_view name, std::string_view value) { properties_.emplace_back(name, value); }

  /// Whether one was set under this very name.
  [[nodiscard]] bool Has(std::string_view name) const {
    return std::ranges::contains(properties_, name, &Property::first);
  }

  /// These, overridden by `others`.
  [[nodiscard]] Properties With(const Properties& others) const;

  /// Fails with kConfig if librdkafka refuses a value.
  Result<ConfigHandle> ToConfig() const;

  /// A property's value in librdkafka's own spelling, or else its default.
  Result<std::string> Get(const char* name) const;
  Result<int> GetNumber(const char* name) const;

 private:
  std::vector<Property> properties_;
};

}  // namespace levada::kafka
