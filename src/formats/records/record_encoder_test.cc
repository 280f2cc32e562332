#include "formats/records/record_encoder.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <array>

#include "base/result_matchers.h"
#include "formats/records/csv.h"
#include "formats/records/flume_avro.h"
#include "model/cell.h"
#include "model/records.h"

namespace levada::records {
namespace {

using std::string_view_literals::operator""sv;  // NOLINT(misc-unused-using-decls)
using testing::ElementsAre;
using testing::Pair;

constexpr std::int64_t kInstant = 1'767'225'600'123'456;

/// Three records: an ordinary one, a tombstone, and one that is not UTF-8 and has no key.
ChangeBatch Records() {
  const Cell time = std::string_view(reinterpret_cast<const char*>(&kInstant), sizeof kInstant);
  const SchemaPtr schema = TableSchema::Make({}, {BodyColumn(),
                                                  {.name = "key", .type = ValueType::kBytes},
                                                  {.name = "at", .type = ValueType::kTimestamp},
                                                  {.name = "__topic"}});
  const auto cells = std::to_array<Cell>({"a\nb", "k1", time, "t",       //
                                          Note(), "k2", Note(), Note(),  //
                                          "\xFF", Note(), Note(), Note()});
  return {{RowsFromCells(schema, cells)}, {RowRun{.changes = 3, .origin = {.is_record = true}}}};
}

/// Each message's key and value, with "-" for none.
std::vector<std::pair<std::string, std::string>> Send(const Encoder& encoder,
                                                      const MessageOptions& options = {}) {
  ChangeBatch batch = Records();
  Messages out;
  EXPECT_THAT(encoder.EncodeMessages(batch, options, out), Succeeds());
  EXPECT_EQ(out.messages.size() + batch.rejects.size(), 3);
  std::vector<std::pair<std::string, std::string>> sent;
  sent.reserve(out.messages.size());
  for (const Messages::Message& message : out.messages) {
    sent.emplace_back(message.key ? out[*message.key] : "-", message.value ? out[*message.value] : "-");
  }
  return sent;
}

std::unique_ptr<Encoder> Make(Bare bare) { return MakeEncoder("test", bare, {}, nullptr); }

TEST(RecordEncoderTest, LinesKeepKeysTombstonesAndAnyBytes) {
  EXPECT_THAT(Send(*Make(Bare::kLines)), ElementsAre(Pair("k1", "a\nb"), Pair("k2", "-"), Pair("-", "\xFF")));
}

TEST(RecordEncoderTest, AKeyIsPlainForOneColumnAndAnObjectForMore) {
  EXPECT_EQ(Send(*Make(Bare::kLines), {.key = {"at"}})[0].first, "2026-01-01 00:00:00");
  EXPECT_EQ(Send(*Make(Bare::kLines), {.key = {"key", "at"}})[1].first, R"({"key":"azI=","at":null})");
}

TEST(RecordEncoderTest, JsonAndCsvRejectABodyThatIsNotText) {
  EXPECT_THAT(Send(*Make(Bare::kJson)),
              ElementsAre(Pair("k1", testing::StartsWith(R"({"line":"a\nb","key":"azE=",)")),
                          Pair("k2", R"({"line":null,"key":"azI=","at":null,"__topic":null})")));
  EXPECT_THAT(Send(*csv::MakeEncoder({})),
              ElementsAre(Pair("k1", testing::StartsWith("\"a\nb\",azE=,2026-")), Pair("k2", ",azI=,,")));
}

TEST(RecordEncoderTest, FlumeEventsHaveTheOtherColumnsAsHeaders) {
  const auto sent = Send(*Make(Bare::kFlumeAvro));
  FlumeEvent event;
  ASSERT_THAT(ReadFlumeEvent(sent[0].second, event), Succeeds());
  EXPECT_THAT(event.headers, ElementsAre(Pair("key", "k1"), Pair("at", "1767225600123")));
  EXPECT_EQ(event.body, "a\nb");
  EXPECT_EQ(sent[1].second, "\x02\x06key\x04k2\0\0"sv);
  EXPECT_EQ(sent[2].second, "\0\x02\xFF"sv);
}

TEST(RecordEncoderTest, AStreamOfCsvHasOneHeader) {
  std::string current;
  std::string stream;
  for (int i = 0; i < 2; ++i) {
    ChangeBatch batch = Records();
    ByteBuffer out;
    ASSERT_THAT(csv::MakeEncoder({})->Encode(batch, out), Succeeds());
    stream += csv::Headers::Of(batch).Continue(current, out.view());
  }
  EXPECT_EQ(stream.rfind("line,key,at,__topic\r\n"), 0);
}

TEST(RecordEncoderTest, CsvOfTablesThatTakeTurnsIsThatOfEachChangeAlone) {
  const std::vector tables{
      RowsFromCells(TableSchema::Make({"d", "one"}, {{.name = "a"}}, {0}), std::to_array<Cell>({"a0", "a1"})),
      RowsFromCells(TableSchema::Make({"d", "two"}, {{.name = "b"}, {.name = "c"}}, {0, 1}),
                    std::to_array<Cell>({"b0", "c0", "b1", "c1"}))};
  const std::vector<Entry> entries{
      RowRun{.op = Op::kCreate, .table = 1, .changes = 1, .origin = {.offset = 1}},
      RowRun{.op = Op::kCreate, .table = 0, .changes = 1, .origin = {.offset = 2}},
      Truncate{{"d", "one"}, {.offset = 3}},
      RowRun{.op = Op::kDelete, .table = 1, .first_image = 1, .changes = 1, .origin = {.offset = 4}},
      RowRun{.op = Op::kCreate, .table = 0, .first_image = 1, .changes = 1, .origin = {.offset = 5}}};
  const auto encoder = csv::MakeEncoder({});
  const auto encode = [&](ChangeBatch batch, ByteBuffer& text, std::string& sent) {
    Messages out;
    ASSERT_THAT(encoder->Encode(batch, text), Succeeds());
    ASSERT_THAT(encoder->EncodeMessages(batch, {}, out), Succeeds());
    for (const Messages::Message& message : out.messages)
      sent += fmt::format("{} {}\n", message.key ? out[*message.key] : "-", out[*message.value]);
  };

  ByteBuffer text, text_alone;
  std::string sent, sent_alone;
  encode({tables, entries}, text, sent);
  for (const Entry& entry : entries) encode({tables, {entry}}, text_alone, sent_alone);
  EXPECT_EQ(text.view(), text_alone.view());
  EXPECT_EQ(sent, sent_alone);
  EXPECT_THAT(sent, testing::HasSubstr(R"({"b":"b1","c":"c1"} b1,c1,)"));
}

TEST(FlumeAvroTest, ReadsHeadersInSeveralBlocksWithOrWithoutTheirSize) {
  FlumeEvent event;
  ASSERT_THAT(ReadFlumeEvent("\x01\x08\x02k\x02v\x02\x02x\0\0\x02z"sv, event), Succeeds());
  EXPECT_THAT(event.headers, ElementsAre(Pair("k", "v"), Pair("x", "")));
  EXPECT_EQ(event.body, "z");
}

TEST(FlumeAvroTest, RefusesLengthsThatCannotBe) {
  FlumeEvent event;
  for (const std::string_view bytes : {"\0\x01"sv, "\xFE\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x7F"sv,
                                       "\0\xFE\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x01"sv, "a line"sv}) {
    EXPECT_THAT(ReadFlumeEvent(bytes, event), FailsWith(ErrorKind::kBadData, "not a Flume event"));
  }
}

RC_GTEST_PROP(FlumeAvroTest, ReadsBackOnlyAWholeEvent,
              (const std::vector<std::pair<std::string, std::string>>& headers, const std::string& body)) {
  const FlumeEvent written{{headers.begin(), headers.end()}, body};
  ByteBuffer bytes;
  WriteFlumeEvent(written, bytes);
  FlumeEvent read;
  RC_ASSERT(ReadFlumeEvent(bytes.view(), read).has_value());
  const bool same = read.headers == written.headers && read.body == body;
  RC_ASSERT(same);
  RC_ASSERT(!ReadFlumeEvent(bytes.view().substr(0, *rc::gen::inRange<std::size_t>(0, bytes.size())), read)
                 .has_value());
  RC_ASSERT(!ReadFlumeEvent(std::string(bytes.view()) + '\0', read).has_value());
}

}  // namespace
}  // namespace levada::records
