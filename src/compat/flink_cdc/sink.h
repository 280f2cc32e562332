#pragma once

#include "compat/section.h"
#include "compat/translation.h"

namespace levada::compat::flink_cdc {

/// levada's `sink`. Finishes the section, so its lists of schema changes must have been taken.
Setting TranslateSink(Section& sink, const Invocation& invocation, Findings& findings);

}  // namespace levada::compat::flink_cdc
