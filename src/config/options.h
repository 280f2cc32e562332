#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace levada {

/// A count of bytes, written as `64MB` or `1GiB`.
struct ByteSize {
  std::size_t bytes = 0;
};

/// Text that is never shown. Declaring the option NAME also declares NAME_file, which reads it from a file.
struct Secret {
  std::string text;
};

/// The one place where a component's options are declared. Checking, help and the reference pages all come
/// from it. Each call binds a name to a variable, whose value at that moment is the default.
class OptionSet {
 public:
  void Add(std::string_view name, std::string* value, std::string_view help);
  void Add(std::string_view name, Secret* value, std::string_view help);
  void Add(std::string_view name, bool* value, std::string_view help);
  void Add(std::string_view name, ByteSize* value, std::string_view help);
  void Add(std::string_view name, std::chrono::milliseconds* value, std::string_view help);
  /// A YAML list, or text with commas between the items.
  void Add(std::string_view name, std::vector<std::string>* value, std::string_view help);
  void AddInteger(std::string_view name, std::int64_t* value, std::int64_t least, std::int64_t most,
                  std::string_view help);
  /// `spellings` are in the order of the enum, which counts from zero.
  template <typename Enum>
  void AddChoice(std::string_view name, Enum* value, std::initializer_list<std::string_view> spellings,
                 std::string_view help) {
    AddChoiceIndex(
        name, static_cast<std::size_t>(*value), [value](std::size_t i) { *value = static_cast<Enum>(i); },
        spellings, help);
  }
  /// An option with a grammar of its own. `syntax` names it in the help; `parse` stores the value.
  void AddParsed(std::string_view name, std::string_view syntax, std::string_view default_text,
                 std::function<Result<void>(std::string_view)> parse, std::string_view help);

 private:
  void AddChoiceIndex(std::string_view name, std::size_t default_index,
                      std::function<void(std::size_t)> store,
                      std::initializer_list<std::string_view> spellings, std::string_view help);
};

}  // namespace levada
