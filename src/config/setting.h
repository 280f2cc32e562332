#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"

namespace levada {

/// Where the user wrote something.
struct Place {
  std::string name;  ///< A file, or a flag such as "--from".
  int line = 0;      ///< From 1 in a file; 0 for a flag.

  bool operator==(const Place&) const = default;
};

/// "file:line" or the flag. Lets fmt print a Place.
std::string format_as(const Place& place);

/// A value as the user wrote it, in a file, a URL or a flag, before anything has given it a type.
struct Setting {
  enum class Shape : std::uint8_t { kText, kList, kMap, kNothing };

  std::string key;  ///< Empty unless it is a member of a map.
  std::string text;
  Place place;
  Shape shape = Shape::kText;
  std::vector<Setting> children;  ///< Of a list or map, in the order written.
};

/// Gathers what is wrong with a configuration, so that the user hears all of it at once.
class Problems {
 public:
  /// Keeps `error` as a kConfig that starts with its place.
  void Add(const Place& place, Error error);

  [[nodiscard]] bool empty() const { return errors_.empty(); }
  [[nodiscard]] const std::vector<Error>& errors() const { return errors_; }

 private:
  std::vector<Error> errors_;
};

}  // namespace levada
