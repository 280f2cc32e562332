#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "config/options.h"

namespace levada::sql {

/// The options of several ways to capture under one source. It knows whose each is, and which were set.
class MethodOptions {
 public:
  /// `declare` binds the options that `methods` take. A name that an earlier call declared sets both
  /// variables, and keeps its first description.
  void Add(const std::vector<std::string_view>& methods, const std::function<void(OptionSet&)>& declare);

  /// Called once, after every Add. `options` must not outlast this.
  void Declare(OptionSet& options);

  /// Fails if an option is set that `method` does not take.
  [[nodiscard]] Result<void> Check(std::string_view method) const;

 private:
  struct Option {
    std::vector<std::size_t> sets;
    std::vector<std::string_view> methods;
    bool is_set = false;
  };

  Result<void> Store(Option& option, const Setting& setting);

  std::vector<OptionSet> sets_;
  std::vector<OptionDescription> descriptions_;
  std::map<std::string, Option> options_;
};

}  // namespace levada::sql
