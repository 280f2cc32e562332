#pragma once

#include <memory>
#include <utility>

#include "engine/inspector.h"

namespace levada {

/// For a source that wraps another: all is the inner one's, but for what a subclass changes.
class ForwardingInspector : public SourceInspector {
 public:
  explicit ForwardingInspector(std::unique_ptr<SourceInspector> inner) : inner_(std::move(inner)) {}

  std::vector<Finding> Check(const std::optional<Checkpoint>& saved) override { return inner_->Check(saved); }
  Result<Standing> Describe(const Checkpoint& saved) override { return inner_->Describe(saved); }

  Result<Checkpoint> Move(const std::optional<Checkpoint>& saved, std::string_view position) override {
    return inner_->Move(saved, position);
  }

  Result<Checkpoint> Recopy(const Checkpoint& saved, std::string_view table) override {
    return inner_->Recopy(saved, table);
  }

 private:
  const std::unique_ptr<SourceInspector> inner_;
};

}  // namespace levada
