#pragma once

#include <span>
#include <string>

/// How messages reach standard error, for the program's top level. Safe to call from any thread.
namespace levada::log {

/// Makes each message a line of JSON.
void SetJson(bool json);

/// Whether standard error is a terminal that can move its cursor.
bool IsOnTerminal();

bool HasColour();

/// Keeps `lines` on the terminal below the messages, in place of any earlier ones. They are written as they
/// are, and must be fewer than the terminal's rows.
void SetFooter(std::span<const std::string> lines);

/// A warning or error that comes again and again is counted instead of written. This writes the counts.
void FlushRepeats();

}  // namespace levada::log
