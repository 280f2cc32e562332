#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <memory>
#include <ranges>
#include <string>
#include <vector>

namespace levada {

/// An ordered map from text whose copies are cheap to make and to keep: they share pages of entries, and an
/// edit replaces one page. No thread needs a lock for its own copy.
template <class Value>
class SharedMap {
 public:
  /// Null if there is none. Valid until the map is edited.
  [[nodiscard]] const Value* Find(const std::string& key) const {
    if (pages_.empty()) return nullptr;
    const Page& page = *pages_[PageFor(key)];
    const auto found = page.find(key);
    return found == page.end() ? nullptr : &found->second;
  }

  /// The key's value, which is made if there is none. Valid until the map is copied or edited again.
  Value& Edit(const std::string& key) {
    if (pages_.empty()) pages_.push_back(std::make_shared<const Page>());
    SplitIfFull(PageFor(key));
    return Renew(PageFor(key))[key];
  }

  void Erase(const std::string& key) {
    if (Find(key) == nullptr) return;
    const std::size_t number = PageFor(key);
    Page& page = Renew(number);
    page.erase(key);
    if (page.empty()) pages_.erase(std::next(pages_.begin(), number));
  }

  /// The keys and their values, in order.
  [[nodiscard]] auto entries() const {
    return pages_ | std::views::transform([](const PagePtr& page) -> const Page& { return *page; }) |
           std::views::join;
  }

 private:
  using Page = std::map<std::string, Value>;
  using PagePtr = std::shared_ptr<const Page>;

  static constexpr std::size_t kPageEntries = 64;

  /// The last page that starts at or before `key`, or else the first.
  [[nodiscard]] std::size_t PageFor(const std::string& key) const {
    const auto second = std::next(pages_.begin());
    const auto starts_by_key = [&](const PagePtr& page) { return page->begin()->first <= key; };
    return std::ranges::partition_point(second, pages_.end(), starts_by_key) - second;
  }

  void SplitIfFull(std::size_t number) {
    const PagePtr page = pages_[number];
    if (page->size() < kPageEntries) return;
    const auto middle = std::next(page->begin(), kPageEntries / 2);
    pages_[number] = std::make_shared<const Page>(middle, page->end());
    pages_.insert(std::next(pages_.begin(), number), std::make_shared<const Page>(page->begin(), middle));
  }

  /// Replaces a page with a copy that nobody else has.
  Page& Renew(std::size_t number) {
    const auto page = std::make_shared<Page>(*pages_[number]);
    pages_[number] = page;
    return *page;
  }

  std::vector<PagePtr> pages_;  ///< In order, and none is empty.
};

}  // namespace levada
