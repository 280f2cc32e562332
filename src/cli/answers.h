#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>
#include <string_view>

#include "cli/arguments.h"
#include "engine/backlog_units.h"
#include "engine/inspector.h"
#include "engine/pipeline.h"

/// What `validate`, `status` and `reset` share.
namespace levada::cli {

using Json = nlohmann::ordered_json;

/// A pipeline's position, as its source would be given it now. Changes nothing.
Result<std::optional<Checkpoint>> PeekPosition(const Pipeline& pipeline);

/// Never fails: if the source cannot say, it has the splits as they are, and the fault.
Standing StandingOf(const Pipeline& pipeline, const Checkpoint& saved);

/// Drops the messages below `level`, which endpoints word for a run, unless the user asked for more.
void Hush(const RunCommand& command, log::Level level);

/// Such as "1 record" or "3.2 MB".
std::string Spelled(Backlog backlog);

/// An error's message, and its hint if it has one.
Json ToJson(const Error& error);

/// Writes one line to standard output, with no character that a terminal would obey.
Result<void> Say(std::string_view line);
Result<void> SayJson(const Json& answer);

/// Says a label and its value, indented and in columns.
Result<void> SayRow(std::string_view label, std::string_view value);

}  // namespace levada::cli
