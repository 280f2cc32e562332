#include "connectors/kafka/properties.h"

#include <array>

#include "base/strings.h"

namespace levada::kafka {

bool Properties::Knows(std::string_view name) {
  const ConfigHandle config(rd_kafka_conf_new());
  // Only setting a value finds the properties of topics too.
  return rd_kafka_conf_set(config.get(), std::string(name).c_str(), "", nullptr, 0) != RD_KAFKA_CONF_UNKNOWN;
}

Properties Properties::With(const Properties& others) const {
  Properties all = *this;
  all.properties_.append_range(others.properties_);
  return all;
}

Result<ConfigHandle> Properties::ToConfig() const {
  ConfigHandle config(rd_kafka_conf_new());
  std::array<char, 512> reason{};
  for (const auto& [name, value] : properties_) {
    // The reason quotes only values that had to be a number or a keyword, and no secret is one.
    if (rd_kafka_conf_set(config.get(), name.c_str(), value.c_str(), reason.data(), reason.size()) !=
        RD_KAFKA_CONF_OK) {
      return Fail(ErrorKind::kConfig, "{}", TrimSpace(reason.data()));
    }
  }
  return config;
}

Result<std::string> Properties::Get(const char* name) const {
  const ConfigHandle config = LEVADA_TRY(ToConfig());
  std::array<char, 512> value{};
  std::size_t size = value.size();
  LEVADA_CHECK(rd_kafka_conf_get(config.get(), name, value.data(), &size) == RD_KAFKA_CONF_OK);
  return std::string(value.data());
}

Result<int> Properties::GetNumber(const char* name) const {
  return ParseNumber<int>(LEVADA_TRY(Get(name))).value();
}

}  // namespace levada::kafka
