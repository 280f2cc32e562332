#include "config/options.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/file.h"
#include "base/strings.h"
#include "config/quantity.h"
#include "config/secrets.h"
#include "config/spelling.h"

namespace levada {
namespace {

constexpr std::size_t kMaxSecretBytes = 1 << 20;

Result<std::string_view> TextOf(const Setting& setting) {
  if (setting.shape == Setting::Shape::kText) return setting.text;
  return Fail(ErrorKind::kConfig, "{}",
              setting.shape == Setting::Shape::kNothing ? "has no value"
                                                        : "takes one value, not a list or map")
      .Hint("put the value in quotes if it is null or starts with a sign such as [ {{ # or &");
}

Result<bool> ParseBool(std::string_view text) {
  const std::string word = AsciiLower(TrimSpace(text));
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  return Fail(ErrorKind::kConfig, "'{}' is neither true nor false", text);
}

/// The file's contents, less the line end that editors and `echo` add.
Result<std::string> ReadSecret(std::string_view path) {
  std::string text = LEVADA_TRY(ReadFile(std::string(path), kMaxSecretBytes));
  if (text.ends_with('\n')) text.pop_back();
  if (text.ends_with('\r')) text.pop_back();
  return text;
}

/// `text` in lower case, if it is then one of the words that `syntax` offers, as "json|csv|FILE" offers two.
std::string AsDeclared(std::string_view text, std::string_view syntax) {
  std::string word = AsciiLower(TrimSpace(text));
  return std::ranges::contains(SplitList(syntax, '|'), word) ? word : std::string(text);
}

/// A function that stores what `parse` makes of its argument.
template <typename T, typename Parse>
auto Into(T* variable, Parse parse) {
  return [variable, parse](const auto& written) -> Result<void> {
    *variable = LEVADA_TRY(parse(written));
    return {};
  };
}

}  // namespace

Result<std::vector<std::string>> ListOf(const Setting& setting) {
  std::vector<std::string> items;
  if (setting.shape == Setting::Shape::kMap) return Fail(ErrorKind::kConfig, "takes a list, not a map");
  if (setting.shape == Setting::Shape::kList) {
    for (const Setting& item : setting.children)
      items.emplace_back(LEVADA_TRY(TextOf(item).While("an item")));
  } else {
    for (const std::string_view item : SplitList(LEVADA_TRY(TextOf(setting)), ',')) items.emplace_back(item);
  }
  return items;
}

void OptionSet::Add(std::string_view name, std::string* value, std::string_view help) {
  AddNested(name, "TEXT", *value, Into(value, TextOf), help);
}

void OptionSet::Add(std::string_view name, Secret* value, std::string_view help) {
  AddNested(name, "SECRET", "", Into(&value->text, TextOf), help);
  options_.back().secret = true;
  AddParsed(fmt::format("{}_file", name), "PATH", "", Into(&value->text, ReadSecret),
            fmt::format("A file that holds `{}`.", name));
}

void OptionSet::Add(std::string_view name, bool* value, std::string_view help) {
  AddParsed(name, "true|false", *value ? "true" : "false", Into(value, ParseBool), help);
}

void OptionSet::Add(std::string_view name, ByteSize* value, std::string_view help) {
  AddParsed(name, "SIZE", FormatBytes(value->bytes), Into(&value->bytes, ParseBytes), help);
}

void OptionSet::Add(std::string_view name, std::chrono::milliseconds* value, std::string_view help) {
  AddParsed(name, "DURATION", FormatDuration(*value), Into(value, ParseDuration), help);
}

void OptionSet::Add(std::string_view name, std::vector<std::string>* value, std::string_view help) {
  AddNested(name, "LIST", fmt::to_string(fmt::join(*value, ",")), Into(value, ListOf), help);
}

void OptionSet::AddInteger(std::string_view name, std::int64_t* value, std::int64_t least, std::int64_t most,
                           std::string_view help) {
  const auto parse = [least, most](std::string_view text) -> Result<std::int64_t> {
    const auto number = ParseNumber<std::int64_t>(TrimSpace(text));
    if (number && *number >= least && *number <= most) return *number;
    return Fail(ErrorKind::kConfig, "'{}' is not a whole number from {} to {}", text, least, most);
  };
  // A default that the user could not write stands for "not set".
  const bool has_default = *value >= least && *value <= most;
  AddParsed(name, "NUMBER", has_default ? std::to_string(*value) : "", Into(value, parse), help);
}

void OptionSet::AddChoiceIndex(std::string_view name, std::size_t default_index,
                               std::function<void(std::size_t)> store,
                               std::initializer_list<std::string_view> spellings, std::string_view help) {
  LEVADA_CHECK(default_index < spellings.size());
  const std::vector<std::string> choices(spellings.begin(), spellings.end());
  const auto parse = [choices, store = std::move(store)](std::string_view text) -> Result<void> {
    const auto choice = std::ranges::find_if(
        choices, [&](const std::string& known) { return EqualsIgnoringCase(known, TrimSpace(text)); });
    if (choice == choices.end()) {
      return Fail(ErrorKind::kConfig, "'{}' is not one of: {}", text, fmt::join(choices, ", "));
    }
    store(static_cast<std::size_t>(choice - choices.begin()));
    return {};
  };
  AddParsed(name, fmt::to_string(fmt::join(choices, "|")), choices[default_index], parse, help);
}

void OptionSet::AddParsed(std::string_view name, std::string_view syntax, std::string_view default_text,
                          std::function<Result<void>(std::string_view)> parse, std::string_view help) {
  const auto store = [parse = std::move(parse),
                      syntax = std::string(syntax)](const Setting& setting) -> Result<void> {
    return parse(AsDeclared(LEVADA_TRY(TextOf(setting)), syntax));
  };
  AddNested(name, syntax, default_text, store, help);
}

void OptionSet::AddNested(std::string_view name, std::string_view syntax, std::string_view default_text,
                          std::function<Result<void>(const Setting&)> store, std::string_view help) {
  LEVADA_CHECK(Find(name) == nullptr);
  options_.push_back({{std::string(name), std::string(syntax), std::string(default_text), std::string(help)},
                      std::move(store)});
}

void OptionSet::AddFamily(std::string_view name, std::function<bool(std::string_view)> includes,
                          std::function<Result<void>(std::string_view, std::string_view)> store,
                          std::string_view help) {
  const auto store_text = [store = std::move(store)](const Setting& setting) -> Result<void> {
    const std::string_view key = WithoutFileSuffix(setting.key);
    const std::string_view text = LEVADA_TRY(TextOf(setting));
    return store(key, key == setting.key ? std::string(text) : LEVADA_TRY(ReadSecret(text)));
  };
  AddNested(name, "TEXT", "", store_text,
            fmt::format("{} `{}_file` reads one that is a secret from a file.", help, name));
  options_.back().includes = [includes = std::move(includes)](std::string_view key) {
    const std::string_view secret = WithoutFileSuffix(key);
    return includes(NamesSecret(secret) ? secret : key);
  };
}

void OptionSet::Apply(std::span<const Setting> settings, Problems& problems) const {
  const Setting* last_secret = nullptr;
  for (const Setting& setting : settings) {
    if (const Option* option = Find(setting.key)) {
      last_secret = option->secret || (option->includes && NamesSecret(setting.key)) ? &setting : nullptr;
      if (auto stored = option->store(setting).While("{}", setting.key); !stored) {
        problems.Add(setting.place, std::move(stored).error());
      }
    } else if (last_secret != nullptr && last_secret->place == setting.place) {
      // The key may be the rest of the secret, cut off at a separator.
      problems.Add(setting.place, Fail(ErrorKind::kConfig, "an unknown option follows {}", last_secret->key)
                                      .Hint("write a secret's & as %26 in a URL, and quote it in YAML"));
    } else {
      problems.Add(setting.place, Unknown(setting.key));
    }
  }
}

std::vector<OptionDescription> OptionSet::Describe() const {
  std::vector<OptionDescription> descriptions(options_.size());
  std::ranges::transform(options_, descriptions.begin(), &Option::description);
  return descriptions;
}

const OptionSet::Option* OptionSet::Find(std::string_view name) const {
  auto found = std::ranges::find_if(
      options_, [&](const Option& option) { return !option.includes && option.description.name == name; });
  if (found == options_.end()) {
    found = std::ranges::find_if(
        options_, [&](const Option& option) { return option.includes && option.includes(name); });
  }
  return found == options_.end() ? nullptr : &*found;
}

Error OptionSet::Unknown(std::string_view key) const {
  const std::string_view name = LeadingName(key);
  if (name != key) {
    return Fail(ErrorKind::kConfig, "unknown option '{}...'", name)
        .Hint("a name has only letters, digits and _; in YAML a colon and a space follow it");
  }
  std::vector<std::string_view> names;
  names.reserve(options_.size());
  for (const Option& option : options_) names.push_back(option.description.name);
  Error error = Fail(ErrorKind::kConfig, "unknown option '{}'", name);
  if (const auto nearest = NearestSpelling(name, names)) {
    return std::move(error).Hint("did you mean '{}'?", *nearest);
  }
  return std::move(error).Hint("the options here are: {}", fmt::join(names, ", "));
}

}  // namespace levada
