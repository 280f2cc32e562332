#include "connectors/folders/streamer_position.h"

#include <chrono>
#include <utility>

#include "base/strings.h"
#include "model/streamer_checkpoint.h"

namespace levada::folders {

Result<StreamerPosition> StreamerPosition::From(const Options& options,
                                                const std::optional<Checkpoint>& checkpoint) {
  StreamerPosition position;
  position.form_ = options.form;
  if (options.form == Form::kFixed) {
    position.text_ = options.fixed_text;
  } else if (checkpoint && checkpoint->splits.contains(kStreamerSplit)) {
    position.text_ = checkpoint->splits.at(kStreamerSplit);
    position.is_foreign_ = checkpoint->source.empty();
  }
  if (options.form != Form::kTime || position.text_.empty() || ParseNumber<std::int64_t>(position.text_)) {
    return position;
  }
  return Fail(ErrorKind::kConfig, "the checkpoint {:.200?} is not a file's time in milliseconds",
              position.text_)
      .Hint("if it is another source's, say where to start with --checkpoint or --ignore-checkpoint");
}

void StreamerPosition::Advance(std::span<const FoundFile* const> read,
                               std::span<const FoundFile* const> waiting) {
  is_foreign_ = false;
  if (form_ == Form::kFixed) return;
  std::optional<std::string> bound;
  for (const FoundFile* file : waiting) {
    if (std::string mark = MarkOf(*file); !bound || Less(mark, *bound)) bound = std::move(mark);
  }
  for (const FoundFile* file : read) {
    std::string mark = MarkOf(*file);
    if (Less(text_, mark) && (!bound || Less(mark, *bound))) text_ = std::move(mark);
  }
  // HoodieStreamer cannot read an empty time, and itself writes this one before any file.
  if (form_ == Form::kTime && text_.empty()) text_ = std::to_string(INT64_MIN);
}

std::string StreamerPosition::MarkOf(const FoundFile& file) const {
  if (form_ == Form::kFolder) return std::string(TopFolderOf(file));
  return std::to_string(std::chrono::floor<std::chrono::milliseconds>(file.time).time_since_epoch().count());
}

bool StreamerPosition::Less(std::string_view a, std::string_view b) const {
  return form_ == Form::kTime ? ParseNumber<std::int64_t>(a) < ParseNumber<std::int64_t>(b) : a < b;
}

std::string_view TopFolderOf(const FoundFile& file) { return file.name().substr(0, file.name().find('/')); }

}  // namespace levada::folders
