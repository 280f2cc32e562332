#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "config/setting.h"

namespace levada {

/// A count of bytes, written as `64MB` or `1GiB`.
struct ByteSize {
  std::size_t bytes = 0;
};

/// Text that is never shown. Declaring the option NAME also declares NAME_file, which reads it from a file.
struct Secret {
  std::string text;
};

/// The items of a YAML list, or of text with commas between them.
Result<std::vector<std::string>> ListOf(const Setting& setting);

/// What the help and the reference pages say of an option.
struct OptionDescription {
  std::string name;
  std::string syntax;
  std::string default_text;  ///< Empty if there is no default.
  std::string help;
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

  /// Stores each setting in its variable, in order. Those that are unknown or do not parse go to `problems`.
  void Apply(std::span<const Setting> settings, Problems& problems) const;

  /// In the order declared.
  [[nodiscard]] std::vector<OptionDescription> Describe() const;

  /// An option that takes a value of any shape, nested lists and maps included.
  void AddNested(std::string_view name, std::string_view syntax, std::string_view default_text,
                 std::function<Result<void>(const Setting&)> store, std::string_view help);

  /// Options that a library defines: every other key for which `includes` holds. The help lists them as
  /// `name`.
  void AddFamily(std::string_view name, std::function<bool(std::string_view key)> includes,
                 std::function<Result<void>(std::string_view key, std::string_view text)> store,
                 std::string_view help);

 private:
  struct Option {
    OptionDescription description;
    std::function<Result<void>(const Setting&)> store;
    bool secret = false;
    std::function<bool(std::string_view)> includes;  ///< Set only for a family.
  };

  [[nodiscard]] const Option* Find(std::string_view name) const;
  [[nodiscard]] Error Unknown(std::string_view key) const;
  void AddChoiceIndex(std::string_view name, std::size_t default_index,
                      std::function<void(std::size_t)> store,
                      std::initializer_list<std::string_view> spellings, std::string_view help);

  std::vector<Option> options_;
};

}  // namespace levada
