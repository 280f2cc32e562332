#include "engine/state_store.h"

#include <filesystem>

#include "base/result_matchers.h"
#include "base/scratch_directory.h"

namespace levada {
namespace {

using testing::ElementsAre;

Checkpoint At(std::string position, std::string schema) {
  return {"mysql", {{"binlog", std::move(position)}}, {{"schema", Blob::Make(std::move(schema))}}};
}

class StateStoreTest : public testing::Test {
 protected:
  Result<void> Save(const Checkpoint& checkpoint) {
    StateStore store = LEVADA_TRY(StateStore::Open(directory_));
    LEVADA_TRY(store.Load());
    return store.Save(checkpoint);
  }

  Result<std::optional<Checkpoint>> Load() { return LEVADA_TRY(StateStore::Open(directory_)).Load(); }

  void Edit(std::string_view from, std::string_view to) {
    std::string text = ReadFile(file_, 1 << 20).value();
    ASSERT_THAT(ReplaceFile(file_, text.replace(text.find(from), from.size(), to)), Succeeds());
  }

  std::string BlobPath(std::string bytes) {
    return directory_ + "/blobs/" + Blob::Make(std::move(bytes))->hash;
  }

  std::vector<std::string> BlobPaths() {
    std::vector<std::string> paths;
    for (const auto& entry : std::filesystem::directory_iterator(directory_ + "/blobs")) {
      paths.push_back(entry.path());
    }
    return paths;
  }

  ScratchDirectory scratch_;
  std::string directory_ = scratch_ / "state/shop";
  std::string file_ = directory_ + "/checkpoint.json";
};

TEST_F(StateStoreTest, ANewDirectoryHasNoPosition) { EXPECT_FALSE(Load().value().has_value()); }

TEST_F(StateStoreTest, GivesBackWhatWasSaved) {
  const std::string binary("\0\xff\n", 3);
  ASSERT_THAT(Save(At("日志.000001:4", binary)), Succeeds());
  const Checkpoint loaded = Load().value().value();
  EXPECT_EQ(loaded.source, "mysql");
  EXPECT_EQ(loaded.splits.at("binlog"), "日志.000001:4");
  EXPECT_EQ(loaded.blobs.at("schema")->bytes, binary);
}

TEST_F(StateStoreTest, WritesABlobOnceAndRemovesItWhenUnused) {
  ASSERT_THAT(Save(At("1", "old")), Succeeds());
  std::filesystem::create_hard_link(BlobPath("old"), scratch_ / "first");
  ASSERT_THAT(Save(At("2", "old")), Succeeds());
  EXPECT_TRUE(std::filesystem::equivalent(BlobPath("old"), scratch_ / "first"));
  ASSERT_THAT(Save(At("3", "new")), Succeeds());
  EXPECT_THAT(BlobPaths(), ElementsAre(BlobPath("new")));
}

TEST_F(StateStoreTest, ASaveThatStopsHalfWayLeavesTheOldPosition) {
  ASSERT_THAT(Save(At("1", "old")), Succeeds());
  std::filesystem::create_directory(file_ + ".new");
  ASSERT_FALSE(Save(At("2", "new")));
  EXPECT_EQ(Load().value().value().blobs.at("schema")->bytes, "old");
  EXPECT_THAT(BlobPaths(), ElementsAre(BlobPath("old")));
}

TEST_F(StateStoreTest, RefusesASecondOwnerUntilTheFirstHasGone) {
  {
    const auto first = StateStore::Open(directory_);
    EXPECT_THAT(Load(), FailsWith(ErrorKind::kFailed, "another levada is running"));
  }
  EXPECT_THAT(Load(), Succeeds());
}

TEST_F(StateStoreTest, NoticesAChangedPosition) {
  ASSERT_THAT(Save(At("log:1234", "schema")), Succeeds());
  Edit("log:1234", "log:1284");
  EXPECT_THAT(Load(), FailsWith(ErrorKind::kBadData, "checksum"));
}

TEST_F(StateStoreTest, AFileOfTheWrongShapeIsAnErrorWithAWayOut) {
  ASSERT_THAT(Load(), Succeeds());
  for (const char* text : {"", "{\"version\":1,\"sou", "[]", "{}", R"({"version":1,"source":7})"}) {
    ASSERT_THAT(ReplaceFile(file_, text), Succeeds());
    EXPECT_THAT(Load(), FailsWith(ErrorKind::kBadData, "levada reset")) << text;
  }
}

TEST_F(StateStoreTest, NoticesADamagedOrMissingBlob) {
  ASSERT_THAT(Save(At("1", "schema")), Succeeds());
  ASSERT_THAT(ReplaceFile(BlobPath("schema"), "scheme"), Succeeds());
  EXPECT_THAT(Load(), FailsWith(ErrorKind::kBadData, "does not match its hash"));
  std::filesystem::remove(BlobPath("schema"));
  EXPECT_THAT(Load(), FailsWith(ErrorKind::kBadData, "backup"));
}

TEST_F(StateStoreTest, RefusesWhatANewerVersionWrote) {
  ASSERT_THAT(Save(At("1", "schema")), Succeeds());
  Edit("\"version\":1", "\"version\":2");
  EXPECT_THAT(Load(), FailsWith(ErrorKind::kConfig, "run the levada that wrote it"));
}

}  // namespace
}  // namespace levada
