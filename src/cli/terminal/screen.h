#pragma once

#include "cli/terminal/frame.h"

/// What is known of the terminal that standard error goes to.
namespace levada::cli {

Screen MeasureScreen();

/// A job in the background must leave the screen to the shell.
bool IsInForeground();

/// Whether what goes to standard output ends on a terminal, at once or through a pipe such as `| jq`.
bool StdoutEndsOnTerminal();

}  // namespace levada::cli
