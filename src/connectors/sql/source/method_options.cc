#include "connectors/sql/source/method_options.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace levada::sql {

void MethodOptions::Add(const std::vector<std::string_view>& methods,
                        const std::function<void(OptionSet&)>& declare) {
  declare(sets_.emplace_back());
  for (OptionDescription& description : sets_.back().Describe()) {
    Option& option = options_[description.name];
    if (option.sets.empty()) descriptions_.push_back(std::move(description));
    option.sets.push_back(sets_.size() - 1);
    option.methods.append_range(methods);
  }
}

void MethodOptions::Declare(OptionSet& options) {
  for (const auto& [name, syntax, default_text, help] : descriptions_) {
    Option& option = options_.at(name);
    options.AddNested(
        name, syntax, default_text,
        [this, &option](const Setting& setting) { return Store(option, setting); }, help);
  }
}

Result<void> MethodOptions::Check(std::string_view method) const {
  for (const auto& [name, option] : options_) {
    if (option.is_set && !std::ranges::contains(option.methods, method)) {
      return Fail(ErrorKind::kConfig, "{} is an option of capture={}, not of capture={}", name,
                  fmt::join(option.methods, " or "), method)
          .Hint("leave it out, or set capture");
    }
  }
  return {};
}

Result<void> MethodOptions::Store(Option& option, const Setting& setting) {
  option.is_set = true;
  Problems problems;
  for (const std::size_t set : option.sets) sets_[set].Apply({&setting, 1}, problems);
  if (problems.empty()) return {};
  // The caller says again where the option stands, and what it is called.
  const Error& problem = problems.errors().front();
  const std::size_t said = fmt::formatted_size("{}: {}: ", setting.place, setting.key);
  return Error(problem.kind(), problem.message().substr(said)).Hint("{}", problem.hint());
}

}  // namespace levada::sql
