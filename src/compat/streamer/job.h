#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compat/section.h"
#include "compat/streamer/properties.h"
#include "compat/translation.h"

namespace levada::compat::streamer {

/// The last part of a Java class's name.
std::string_view ShortName(std::string_view class_name);

/// The options of an endpoint or a transform, as they are gathered.
struct Options {
  void Add(std::string key, std::string text, Place place = {"command line"}) {
    list.push_back({std::move(key), std::move(text), std::move(place)});
  }
  /// Adds nothing if `said` is null.
  void Copy(std::string key, const Setting* said) {
    if (said != nullptr) Add(std::move(key), said->text, said->place);
  }

  std::vector<Setting> list;
};

/// The flags and properties for one table. Each must be taken, or Finish judges it.
class Job {
 public:
  using Keys = Section::Keys;

  Job(Setting flag_map, const Properties& properties, const Invocation& command, Findings& found);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  /// The property's key as it was written. One that starts with a dot follows `hoodie.streamer`, or
  /// `hoodie.deltastreamer`. Of several spellings, the first that is there; the others count as taken.
  [[nodiscard]] std::string Key(Keys spellings);

  const Setting* Take(Keys spellings) { return props.Take(Key(spellings)); }
  const Setting* Require(Keys spellings) { return props.Require(Key(spellings)); }
  bool TakeFlag(Keys spellings) { return props.TakeFlag(Key(spellings), false); }

  /// Sets `option` to true or false, if the property is there.
  void CopyFlag(std::string option, Keys spellings, Options& options, bool is_opposite = false);

  /// Nothing if `said` is null, or a problem says why.
  std::optional<std::int64_t> NumberIn(const Setting* said, std::int64_t least = 0);
  std::optional<std::string> PathIn(const Setting* said);

  /// Adds the options by which to reach `path`, if it is in S3.
  void AddStoreOptions(std::string_view path, Options& options);

  /// Sets `path_option` to the local file that `said` names, or `text_option` to what a remote one holds.
  void AddFile(const Setting* said, std::string path_option, std::string text_option, Options& options);

  /// Says that any property which starts with `prefix`, written as for Key, may change the result, so that
  /// one that is not taken is refused.
  void Use(std::string_view prefix);

  /// Ignores or refuses all that was not taken.
  void Finish();

 private:
  /// Notes a property that nothing took: as one that a class would have read, or else as needless.
  void PassOver(const std::string& key);

  Setting flag_map_;
  Properties properties_;
  Setting property_map_;
  std::vector<std::string> used_prefixes_{"levada."};
  std::vector<std::string> absent_;  ///< Keys that were looked for in vain.

 public:
  const Invocation& invocation;
  Findings& findings;
  Section flags;
  Section props;
};

}  // namespace levada::compat::streamer
