#pragma once

#include <vector>

#include "compat/section.h"
#include "compat/translation.h"

namespace levada::compat::flink_cdc {

/// The Kafka sink's options for the `properties.*` of Java's producer, but for the list of brokers.
std::vector<Setting> TranslateProducer(Section& sink, const Invocation& invocation, Findings& findings);

}  // namespace levada::compat::flink_cdc
