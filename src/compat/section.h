#pragma once

#include <initializer_list>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "config/setting.h"

namespace levada::compat {

/// What a translator has to say of a file.
struct Findings {
  Problems& problems;
  std::set<std::string> needless;  ///< Keys that cannot change the result.
  std::vector<std::string> notes;

  /// Adds a problem that starts with the setting's key. `reason` must not quote a secret.
  void Refuse(const Setting& setting, std::string_view reason, std::string_view hint = "");
  void Refuse(const Setting& setting, Error error);
};

/// One map of another tool's file. Each key must be taken, ignored or refused, or Finish reports it, so none
/// is passed over in silence. A key with no value counts as absent.
class Section {
 public:
  using Keys = std::initializer_list<std::string_view>;

  /// `title` names the map in messages. `map` and `findings` must outlive the section.
  Section(const Setting& map, std::string title, Findings& findings);

  [[nodiscard]] const Place& place() const { return map_.place; }

  /// Whether the key has been asked for.
  [[nodiscard]] bool knows(std::string_view key) const { return known_.contains(key); }

  /// The member, whatever its shape; null if it is absent.
  const Setting* TakeNested(std::string_view key);

  /// The items of a list; none if it is absent.
  const std::vector<Setting>& TakeList(std::string_view key);

  /// A member that is text. Null if it is absent, or a problem says why.
  const Setting* Take(std::string_view key);
  const Setting* Require(std::string_view key);

  /// The one of `choices` that is written, in any case and with `-` or `_`. The first is the default.
  std::string_view TakeChoice(std::string_view key, Keys choices);
  bool TakeFlag(std::string_view key, bool by_default);

  /// Keys that cannot change the result.
  void Ignore(Keys keys);

  /// Refuses a key if it is there, or a flag unless it is `honoured`.
  void Refuse(std::string_view key, std::string_view reason, std::string_view hint = "");
  void RefuseUnless(std::string_view key, bool honoured, std::string_view reason);

  /// Refuses every key that nothing asked for. `hint` serves when none is spelled like it.
  void Finish(std::string_view hint = "");

 private:
  const Setting& map_;
  std::string title_;
  Findings& findings_;
  std::set<std::string, std::less<>> known_;
};

}  // namespace levada::compat
