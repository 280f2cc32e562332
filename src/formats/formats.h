#pragma once

#include <memory>

#include "formats/encoder.h"
#include "formats/format_settings.h"
#include "formats/record_template.h"

/// An encoder for each format. docs/formats.md describes them.
namespace levada {

std::unique_ptr<Encoder> MakeTemplateEncoder(RecordTemplate shape, const FormatSettings& settings);
std::unique_ptr<Encoder> MakeDebeziumEncoder(const FormatSettings& settings);
std::unique_ptr<Encoder> MakeCanalEncoder(const FormatSettings& settings);
std::unique_ptr<Encoder> MakeMaxwellEncoder(const FormatSettings& settings);
std::unique_ptr<Encoder> MakeFlinkDebeziumEncoder(const FormatSettings& settings);
std::unique_ptr<Encoder> MakeFlinkCanalEncoder(const FormatSettings& settings);
std::unique_ptr<Encoder> MakeArrowEncoder();

}  // namespace levada
