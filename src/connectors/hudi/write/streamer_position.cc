#include "connectors/hudi/write/streamer_position.h"

#include <algorithm>

#include "model/streamer_checkpoint.h"

namespace levada::hudi {
namespace {

// Splits that no source sees.
constexpr const char* kResetSplit = "hoodie_streamer_reset";
constexpr const char* kIgnoreSplit = "hoodie_streamer_ignore";

std::string Extract(Checkpoint& checkpoint, const char* split) {
  const auto node = checkpoint.splits.extract(split);
  return node ? node.mapped() : "";
}

/// Whether the table's mark, and not `own`, says where the source stands.
bool Prevails(const StreamerMark& mark, const std::optional<Checkpoint>& own, const Settings& settings) {
  if (!mark.checkpoint || !(mark.maker.empty() || settings.require_checkpoint.value_or(false))) return false;
  if (!own) return true;
  const auto text = own->splits.find(kStreamerSplit);
  return text != own->splits.end() && text->second != *mark.checkpoint;
}

}  // namespace

Result<std::optional<Checkpoint>> StartOf(const Table& table, std::optional<Checkpoint> own,
                                          const Settings& settings) {
  if (settings.create_only && !own && !table.timeline.Commits().empty()) {
    return Fail(ErrorKind::kConfig, "there is a table at {} already", table.path());
  }
  StreamerMark acted;
  if (own) acted = {.reset = Extract(*own, kResetSplit), .ignore = Extract(*own, kIgnoreSplit)};
  const bool takes_mark = table.mark && Prevails(*table.mark, own, settings);
  if (takes_mark) acted = *table.mark;

  const auto from = [&](const std::string& text) {
    return Checkpoint{.splits = {{kStreamerSplit, text}}, .dead_letters = own ? own->dead_letters : ""};
  };
  const bool ignores = !settings.ignore_checkpoint.empty() && settings.ignore_checkpoint != acted.ignore;
  if (!settings.checkpoint.empty() && (ignores || settings.checkpoint != acted.reset))
    return from(settings.checkpoint);
  if (ignores) return std::nullopt;
  if (takes_mark) return from(*acted.checkpoint);

  const bool has_rows =
      std::ranges::any_of(table.groups, [](const auto& entry) { return entry.second.is_live(); });
  if (own || !has_rows || !settings.require_checkpoint.value_or(table.layout.is_foreign)) return own;
  return Fail(ErrorKind::kConfig, "{} has rows, and no checkpoint says where this pipeline's source stood",
              table.path())
      .Hint("say where to start with `checkpoint`, or start afresh with `ignore_checkpoint=once`");
}

Checkpoint WithActedOptions(Checkpoint checkpoint, const Settings& settings) {
  if (!settings.checkpoint.empty()) checkpoint.splits[kResetSplit] = settings.checkpoint;
  if (!settings.ignore_checkpoint.empty()) checkpoint.splits[kIgnoreSplit] = settings.ignore_checkpoint;
  return checkpoint;
}

std::optional<StreamerMark> MarkFor(const Table& table, const Checkpoint& checkpoint,
                                    const Settings& settings, const std::string& journal) {
  const auto text = checkpoint.splits.find(kStreamerSplit);
  if (text == checkpoint.splits.end()) return table.mark;
  const bool is_backfill = text->second.empty() && !settings.require_checkpoint.value_or(true);
  if (is_backfill && table.mark) return table.mark;
  return StreamerMark{.checkpoint = text->second,
                      .reset = settings.checkpoint,
                      .ignore = settings.ignore_checkpoint,
                      .maker = journal,
                      .is_v2 = table.mark ? table.mark->is_v2 : table.layout.version > 6};
}

}  // namespace levada::hudi
