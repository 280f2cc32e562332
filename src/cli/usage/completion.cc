#include "cli/usage/completion.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/strings.h"

// Each script follows the leading words down to a command, and then offers what a table says of that one.
namespace levada::cli::usage {
namespace {

constexpr std::string_view kBash = R"sh(# Completion of levada for Bash. Made by `levada completion bash`.
_levada() {{
  local name=levada depth=1 commands flags valued paths takes_path
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}}
  while true; do
    case $name in
{}    esac
    ((depth < COMP_CWORD)) && [[ " $commands " == *" ${{COMP_WORDS[depth]}} "* ]] || break
    name+=" ${{COMP_WORDS[depth++]}}"
  done

  COMPREPLY=()
  if [[ " $valued " == *" $previous "* ]]; then
    [[ " $paths " == *" $previous "* ]] && takes_path=1 || takes_path=
  elif [[ $word == -* ]]; then
    COMPREPLY=($(compgen -W "$flags" -- "$word"))
    return
  elif ((depth == COMP_CWORD)); then
    COMPREPLY=($(compgen -W "$commands" -- "$word"))
  fi
  # With nothing else to offer, Readline completes the path itself.
  if [[ $takes_path ]]; then
    compopt -o default -o filenames
    ((${{#COMPREPLY[@]}})) && mapfile -t -O "${{#COMPREPLY[@]}}" COMPREPLY < <(compgen -f -- "$word")
  fi
}}
complete -F _levada levada
)sh";

constexpr std::string_view kZsh = R"sh(#compdef levada
# Completion of levada for Zsh. Made by `levada completion zsh`.
_levada() {{
  local name=levada depth=2 takes_path
  local -a commands flags valued paths
  while true; do
    case $name in
{}    esac
    ((depth < CURRENT && ${{commands[(I)${{(b)words[depth]}}:*]}})) || break
    name+=" ${{words[depth]}}"
    ((depth++))
  done

  if ((${{valued[(Ie)${{words[CURRENT - 1]}}]}})); then
    ((${{paths[(Ie)${{words[CURRENT - 1]}}]}})) && _files
  elif [[ $PREFIX == -* ]]; then
    _describe flag flags
  else
    ((depth == CURRENT)) && _describe command commands
    [[ $takes_path ]] && _files
    ((compstate[nmatches]))
  fi
}}
if [[ ${{funcstack[1]}} == _levada ]]; then _levada "$@"; else compdef _levada levada; fi
)sh";

constexpr std::string_view kFish = R"sh(# Completion of levada for fish. Made by `levada completion fish`.
function __levada_in
    set -l name levada
    for word in (commandline -opc)[2..]
        contains -- "$name $word" {}|| break
        set name "$name $word"
    end
    test $name = $argv[1]
end

function __levada_just_after
    test (string join -- ' ' levada (commandline -opc)[2..]) = $argv[1]
end

complete -c levada -f
{})sh";

/// A command, and the words that lead to it.
using Reached = std::pair<std::string, const CommandForm*>;

void Walk(const CommandForm& form, const std::string& path, std::vector<Reached>& all) {
  all.emplace_back(path, &form);
  for (const CommandForm& sub : form.subcommands) Walk(sub, fmt::format("{} {}", path, sub.name), all);
}

/// One spelling of a flag.
struct Offer {
  std::string name;
  std::string_view help;
  bool takes_value = false;
  bool takes_path = false;
};

std::vector<Offer> OffersOf(const CommandForm& form) {
  std::vector<Offer> offers{{"--help", "Show examples and flags"}};
  for (const Flag& flag : form.flags) {
    if (flag.is_positional()) continue;
    for (const std::string_view name : SplitList(flag.names, ',')) {
      offers.push_back({std::string(name), flag.help, !flag.value.empty(), flag.names_path()});
    }
  }
  for (std::string& name : ForeignFlags(form)) {
    if (name.starts_with("--")) offers.push_back({std::move(name), "As in HoodieStreamer"});
  }
  return offers;
}

std::string NamesWith(const std::vector<Offer>& offers, bool Offer::* trait) {
  std::vector<std::string_view> names;
  for (const Offer& offer : offers) {
    if (trait == nullptr || offer.*trait) names.push_back(offer.name);
  }
  return fmt::to_string(fmt::join(names, " "));
}

/// Whether an argument that follows no flag may be a path.
bool TakesPath(const CommandForm& form) {
  return !ForeignFlags(form).empty() || std::ranges::any_of(form.flags, [](const Flag& flag) {
    return flag.is_positional() && flag.names_path();
  });
}

/// Alike in the three shells, for text with no backslash.
std::string Quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return quoted + "'";
}

std::string BashCase(const std::string& path, const CommandForm& form) {
  std::vector<std::string_view> commands;
  commands.reserve(form.subcommands.size());
  for (const CommandForm& sub : form.subcommands) commands.push_back(sub.name);
  const std::vector<Offer> offers = OffersOf(form);
  return fmt::format("      '{}') commands='{}' flags='{}' valued='{}' paths='{}' takes_path={} ;;\n", path,
                     fmt::join(commands, " "), NamesWith(offers, nullptr),
                     NamesWith(offers, &Offer::takes_value), NamesWith(offers, &Offer::takes_path),
                     TakesPath(form) ? "1" : "");
}

std::string ZshCase(const std::string& path, const CommandForm& form) {
  const std::vector<Offer> offers = OffersOf(form);
  std::string commands;
  std::string flags;
  for (const CommandForm& sub : form.subcommands)
    commands += " " + Quoted(fmt::format("{}:{}", sub.name, sub.summary));
  for (const Offer& offer : offers) flags += " " + Quoted(fmt::format("{}:{}", offer.name, offer.help));
  return fmt::format("      '{}') commands=({} ) flags=({} ) valued=({}) paths=({}) takes_path={} ;;\n", path,
                     commands, flags, NamesWith(offers, &Offer::takes_value),
                     NamesWith(offers, &Offer::takes_path), TakesPath(form) ? "1" : "");
}

std::string FishRules(const std::string& path, const CommandForm& form) {
  std::string rules;
  for (const CommandForm& sub : form.subcommands) {
    rules += fmt::format("complete -c levada -n \"__levada_just_after '{}'\" -a {} -d {}\n", path, sub.name,
                         Quoted(sub.summary));
  }
  const std::string start = fmt::format("complete -c levada -n \"__levada_in '{}'\"", path);
  if (TakesPath(form)) rules += start + " -F\n";
  for (const auto& [name, help, takes_value, takes_path] : OffersOf(form)) {
    const std::string spelling = name.starts_with("--") ? "-l " + name.substr(2) : "-s " + name.substr(1);
    const std::string_view value = takes_path ? " -rF" : " -x";
    rules += fmt::format("{} {}{} -d {}\n", start, spelling, takes_value ? value : "", Quoted(help));
  }
  return rules;
}

}  // namespace

std::string CompletionScript(const CommandForm& program, std::string_view shell) {
  std::vector<Reached> all;
  Walk(program, std::string(program.name), all);
  const auto each = [&](auto describe) {
    std::string text;
    for (const auto& [path, form] : all) text += describe(path, *form);
    return text;
  };
  if (shell == "bash") return fmt::format(kBash, each(BashCase));
  if (shell == "zsh") return fmt::format(kZsh, each(ZshCase));
  const auto quoted_path = [](const std::string& path, const CommandForm& /*form*/) {
    return Quoted(path) + " ";
  };
  return fmt::format(kFish, each(quoted_path), each(FishRules));
}

}  // namespace levada::cli::usage
