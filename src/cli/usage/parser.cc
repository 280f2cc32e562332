#include "cli/usage/parser.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <utility>

// CLI11 is slow to compile, so no other file includes it.
namespace levada::cli::usage {
namespace {

void Declare(const Flag& flag, bool* target, CLI::App& app) {
  app.add_flag(std::string(flag.names), *target);
}

template <typename Value>
void Declare(const Flag& flag, Value* target, CLI::App& app) {
  app.add_option(std::string(flag.names), *target)
      ->type_name(std::string(flag.value))
      ->required(flag.is_required)
      ->allow_extra_args(false);
}

}  // namespace

Result<std::vector<std::string>> ParseFlags(std::span<const Flag> flags, std::vector<std::string> words) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();  // CLI11 would quote them whole.
  for (const Flag& flag : flags) std::visit([&](auto* target) { Declare(flag, target, app); }, flag.target);
  try {
    std::ranges::reverse(words);
    app.parse(std::move(words));
  } catch (const CLI::ParseError& error) {
    return Fail(ErrorKind::kConfig, "{}", error.what());
  }
  return app.remaining_size() == 0 ? std::vector<std::string>() : app.remaining();
}

}  // namespace levada::cli::usage
