#include "cli/answers.h"

#include <array>
#include <cstdio>
#include <utility>

#include "base/guarded.h"
#include "engine/saved_position.h"

namespace levada::cli {
namespace {

/// In UTF-8 the second set of control characters begins with this byte.
constexpr unsigned char kControlLead = 0xC2;

std::string Printable(std::string_view text) {
  std::string shown;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    const bool leads = byte == kControlLead && i + 1 < text.size() && (text[i + 1] & 0xE0) == 0x80;
    if (leads) byte = static_cast<unsigned char>(text[++i]);
    shown += leads || byte < ' ' || byte == 0x7F ? fmt::format("\\u{:04x}", byte) : std::string(1, text[i]);
  }
  return shown;
}

}  // namespace

Result<std::optional<Checkpoint>> PeekPosition(const Pipeline& pipeline) {
  const std::unique_ptr<SinkInspector> sink = pipeline.sink->Inspect();
  if (!sink) return std::nullopt;
  return PositionFor(pipeline.source_scheme, LEVADA_TRY(Guarded([&] { return sink->Peek(); })));
}

Standing StandingOf(const Pipeline& pipeline, const Checkpoint& saved) {
  Standing raw{.positions = {saved.splits.begin(), saved.splits.end()}};
  const std::unique_ptr<SourceInspector> source = pipeline.source->Inspect();
  if (!source) return raw;
  Result<Standing> described = Guarded([&] { return source->Describe(saved); });
  if (described) return *std::move(described);
  raw.fault = std::move(described).error();
  return raw;
}

void Hush(const RunCommand& command, log::Level level) {
  if (command.log_level != log::Level::kDebug) log::SetLevel(level);
}

std::string Spelled(Backlog backlog) {
  constexpr double kStep = 1000;
  auto amount = static_cast<double>(backlog.amount);
  if (backlog.unit == Backlog::Unit::kBytes && amount >= kStep) {
    std::string_view prefixes = "kMGTPE";
    amount /= kStep;
    while (amount >= kStep) {
      amount /= kStep;
      prefixes.remove_prefix(1);
    }
    return fmt::format("{:.1f} {}B", amount, prefixes.front());
  }
  std::string_view unit = NameOf(backlog.unit);
  if (backlog.amount == 1) unit.remove_suffix(1);
  return fmt::format("{} {}", backlog.amount, unit);
}

Json ToJson(const Error& error) {
  Json json{{"message", error.message()}};
  if (!error.hint().empty()) json["hint"] = error.hint();
  return json;
}

Result<void> Say(std::string_view line) {
  const std::string shown = Printable(line) + '\n';
  if (std::fwrite(shown.data(), shown.size(), 1, stdout) != 1 || std::fflush(stdout) != 0)
    return FailWithErrno("writing to", "standard output");
  return {};
}

Result<void> SayJson(const Json& answer) {
  return Say(answer.dump(-1, ' ', false, Json::error_handler_t::replace));
}

Result<void> SayRow(std::string_view label, std::string_view value) {
  return Say(fmt::format("  {:<13} {}", label, value));
}

}  // namespace levada::cli
