#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "cli/arguments.h"

/// The one place where commands and flags are declared. Parsing, help and completion all come from it.
namespace levada::cli::usage {

/// A command line as it was typed.
struct Typed {
  enum class Kind : std::uint8_t { kPipelines, kHudi, kOptions, kSchema, kCompletion };

  Kind kind = Kind::kPipelines;
  RunCommand run;
  HudiCommand hudi;
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::optional<std::string> name;
  std::vector<std::string> sets;
  std::vector<std::string> sets_from_environment;
  bool verbose = false;
  bool quiet = false;
  bool markdown = false;
  bool of_tests = false;
  std::string shell;
};

/// A flag, or an argument that is known by its place.
struct Flag {
  using Target = std::variant<bool*, std::string*, std::optional<std::string>*, std::vector<std::string>*,
                              std::int64_t*, std::optional<std::int64_t>*>;

  [[nodiscard]] bool is_positional() const { return !names.starts_with('-'); }
  [[nodiscard]] bool names_path() const { return value == "FILE" || value == "DIR"; }

  std::string_view names;  ///< Such as "-v,--verbose". An argument's has no dash.
  std::string_view value;  ///< What it takes, such as "URL". Empty for a switch. A FILE or DIR is completed.
  std::string_view help;
  Target target;  ///< A list takes the flag any number of times.
  bool is_required = false;
};

struct CommandForm {
  /// The subcommand called `word`, or null.
  [[nodiscard]] const CommandForm* Find(std::string_view word) const;

  std::string_view name;
  std::string_view summary;
  std::string examples;  ///< Lines.
  std::vector<Flag> flags;
  std::function<void()> choose;  ///< Notes that this is the command. Empty if a subcommand must follow.
  std::vector<CommandForm> subcommands;  ///< Their names come straight after this one's.
};

/// The program, with all its commands. They store into `typed`, which must outlive the result.
CommandForm DeclareCommands(Typed& typed);

/// The flags that `form` has only because another tool has them, and that this tool's own parser takes.
std::vector<std::string> ForeignFlags(const CommandForm& form);

}  // namespace levada::cli::usage
