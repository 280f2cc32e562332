#pragma once

#include <utility>

#include "connectors/sql/trigger/keeper.h"
#include "connectors/sql/trigger/settings.h"

namespace levada::sql::trigger {

class Upkeep : public Keeper {
 public:
  explicit Upkeep(Settings settings) : settings_(std::move(settings)) {}

  [[nodiscard]] Result<std::string> Print() const override;
  [[nodiscard]] Result<std::string> Install() const override;
  [[nodiscard]] Result<std::string> Check() const override;
  [[nodiscard]] Result<std::string> Remove() const override;

 protected:
  [[nodiscard]] const Settings& settings() const { return settings_; }

 private:
  Settings settings_;
};

}  // namespace levada::sql::trigger
