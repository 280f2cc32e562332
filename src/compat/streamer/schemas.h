#pragma once

#include "compat/streamer/job.h"

namespace levada::compat::streamer {

/// What a schema provider gives, each as the option `schema` and those that go with it. Empty if it has none.
struct Schemas {
  Options source;
  Options target;  ///< Empty too if it is only the source's by default.
};

Schemas TranslateSchemas(Job& job);

/// A registry's URL less its login, which is added to `options` unless they have one.
std::string TakeRegistryLogin(const Setting& url, Options& options);

}  // namespace levada::compat::streamer
