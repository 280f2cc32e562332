#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "config/options.h"
#include "engine/transform.h"

namespace levada::transforms {

/// The transforms that the items of a pipeline's `transforms` describe. They are fit for use only if nothing
/// was added to `problems`.
std::vector<std::unique_ptr<Transform>> MakeTransforms(std::span<const Setting> steps, Problems& problems);

/// What the help and the reference page say of a transform.
struct Description {
  std::string_view name;
  std::string_view main_option;  ///< What a text or list after the name sets.
  std::string_view summary;
  std::vector<OptionDescription> options;
};

std::vector<Description> DescribeTransforms();

}  // namespace levada::transforms
