#pragma once

#include <string>

/// Every option of pipelines, sources and sinks, as they declare them.
namespace levada::cli {

/// For a terminal.
std::string OptionsAsText();

/// The page docs/options.md.
std::string OptionsAsMarkdown();

}  // namespace levada::cli
