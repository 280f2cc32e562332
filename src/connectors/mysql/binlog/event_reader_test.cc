#include "connectors/mysql/binlog/event_reader.h"

#include <gtest/gtest.h>

#include <deque>

namespace levada::mysql {
namespace {

class ListedFeed final : public EventFeed {
 public:
  void Add(EventType type, std::uint64_t end, std::string_view body) {
    ByteBuffer event;
    event.AppendValue(std::uint32_t{1});
    event.AppendValue(type);
    event.AppendValue(std::uint32_t{1});
    event.AppendValue(static_cast<std::uint32_t>(EventHeader::kSize + body.size()));
    event.AppendValue(static_cast<std::uint32_t>(end));
    event.AppendValue(std::uint16_t{0});
    event.Append(body);
    events_.emplace_back(event.view());
  }

  void AddRotate(std::string_view file, std::uint64_t offset) {
    ByteBuffer body;
    body.AppendValue(offset);
    body.Append(file);
    Add(EventType::kRotate, 0, body.view());
  }

  Result<bool> Wait(std::chrono::microseconds /*timeout*/, int /*wake*/) override {
    return next_ < events_.size();
  }
  Result<RawEvent> Next() override { return RawEvent{events_.at(next_++)}; }

 private:
  std::deque<std::string> events_;
  std::size_t next_ = 0;
};

constexpr std::uint64_t k4Gb = std::uint64_t{1} << 32;
constexpr std::string_view kXid = "12345678";
constexpr std::uint64_t kXidLength = EventHeader::kSize + kXid.size();

std::vector<std::uint64_t> OffsetsAfterEach(ListedFeed& feed) {
  EventReader reader(feed);
  std::vector<std::uint64_t> offsets;
  while (feed.Wait({}, -1).value()) {
    EXPECT_TRUE(reader.Next().has_value());
    offsets.push_back(reader.point().offset);
  }
  return offsets;
}

TEST(EventReaderTest, CountsPastFourGigabytesThoughHeadersWrap) {
  ListedFeed feed;
  feed.AddRotate("binlog.000001", k4Gb - kXidLength);
  feed.Add(EventType::kXid, k4Gb, kXid);
  feed.Add(EventType::kXid, k4Gb + kXidLength, kXid);
  feed.Add(EventType::kHeartbeat, k4Gb + kXidLength, "binlog.000001");
  EXPECT_EQ(OffsetsAfterEach(feed),
            (std::vector{k4Gb - kXidLength, k4Gb, k4Gb + kXidLength, k4Gb + kXidLength}));
}

TEST(EventReaderTest, SumsLengthsWhereHeadersHaveNoOffset) {
  ListedFeed feed;
  feed.AddRotate("binlog.000001", 100);
  feed.Add(EventType::kXid, 0, kXid);
  EXPECT_EQ(OffsetsAfterEach(feed), (std::vector<std::uint64_t>{100, 100 + kXidLength}));
}

TEST(EventReaderTest, HeartbeatsMoveOnlyForwardsInTheSameFile) {
  ListedFeed feed;
  feed.AddRotate("binlog.000002", 100);
  feed.Add(EventType::kHeartbeat, 500, "binlog.000002");
  feed.Add(EventType::kHeartbeat, 200, "binlog.000002");
  feed.Add(EventType::kHeartbeat, 900, "binlog.000001");
  EXPECT_EQ(OffsetsAfterEach(feed), (std::vector<std::uint64_t>{100, 500, 500, 500}));
}

}  // namespace
}  // namespace levada::mysql
