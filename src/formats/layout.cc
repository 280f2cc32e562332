#include "formats/layout.h"

namespace levada {

void Layout::Append(Fact fact) {
  Stretch& last = stretches_.back();
  last.facts.emplace_back(last.text.size(), std::move(fact));
}

void Layout::Append(Hole hole) {
  stretches_.back().hole = std::move(hole);
  stretches_.emplace_back();
}

void Layout::Append(const Layout& other) {
  for (const Stretch& stretch : other.stretches_) {
    Stretch& last = stretches_.back();
    for (const auto& [place, fact] : stretch.facts) last.facts.emplace_back(last.text.size() + place, fact);
    last.text += stretch.text;
    if (stretch.hole) Append(stretch.hole);
  }
}

void RecordWriter::Start(const Layout& layout, const Event& event) {
  layout_ = &layout;
  texts_.clear();
  for (const Layout::Stretch& stretch : layout.stretches_) {
    const std::string_view text = stretch.text;
    if (stretch.facts.empty()) {
      texts_.push_back(text);
      continue;
    }
    if (filled_.size() <= texts_.size()) filled_.resize(texts_.size() + 1);
    ByteBuffer& filled = filled_[texts_.size()];
    filled.Truncate(0);
    char* at = filled.Reserve(0);
    std::size_t done = 0;
    for (const auto& [place, fact] : stretch.facts) {
      at = fact(filled, WriteText(filled, at, text.substr(done, place - done)), event);
      done = place;
    }
    filled.EndAt(WriteText(filled, at, text.substr(done)));
    texts_.push_back(filled.view());
  }
}

}  // namespace levada
