#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "config/setting.h"

namespace levada::compat::kettle {

/// A place in the tree of an XML or JSON file, which must outlive it. What is absent reads as empty.
class Element {
 public:
  Element() = default;
  explicit Element(const Setting& setting) : setting_(&setting) {}

  explicit operator bool() const { return setting_ != nullptr; }

  /// The first child of that name.
  [[nodiscard]] Element operator[](std::string_view name) const;
  [[nodiscard]] std::vector<Element> All(std::string_view name) const;
  [[nodiscard]] std::vector<Element> children() const;

  [[nodiscard]] std::string name() const { return setting_ != nullptr ? setting_->key : ""; }
  [[nodiscard]] std::string text() const { return setting_ != nullptr ? setting_->text : ""; }
  [[nodiscard]] Place place() const { return setting_ != nullptr ? setting_->place : Place(); }

  /// Whether it is a box that is ticked.
  [[nodiscard]] bool is_on() const;

 private:
  const Setting* setting_ = nullptr;
};

/// The root element of a file. Attributes are left out: Kettle and Hop keep nothing in them.
Result<Setting> ReadXml(const std::string& path);

}  // namespace levada::compat::kettle
