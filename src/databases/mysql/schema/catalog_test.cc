#include "databases/mysql/schema/catalog.h"

#include <gmock/gmock.h>

#include "base/result_matchers.h"
#include "databases/mysql/schema/statement.h"

namespace levada::mysql {
namespace {

using Presence = Catalog::Presence;

Catalog Shop() {
  Catalog catalog;
  EXPECT_THAT(
      ApplyScript("CREATE DATABASE shop CHARSET gbk; USE shop; CREATE TEMPORARY TABLE scratch (a INT);"
                  "CREATE TABLE `select` (`from` DECIMAL(9,2) UNSIGNED, e SET('\\n', '\"'), t TEXT,"
                  " n INT NOT NULL, UNIQUE (t(4)), UNIQUE (n),"
                  " FOREIGN KEY (`from`) REFERENCES p (id) ON DELETE CASCADE)",
                  {.number = 80402}, catalog),
      Succeeds());
  catalog.Doubt({"shop", "odd"}, "a reason");
  return catalog;
}

TEST(CatalogTest, AbsenceIsKnownOnlyInACompleteDatabase) {
  Catalog catalog = Shop();
  EXPECT_EQ(catalog.Lookup({"shop", "other"}).presence, Presence::kAbsent);
  EXPECT_EQ(catalog.Lookup({"shop", "odd"}).presence, Presence::kUnknown);
  EXPECT_EQ(catalog.Lookup({"crm", "other"}).presence, Presence::kUnknown);

  catalog.DoubtDatabase("shop", "a gap");
  EXPECT_EQ(catalog.Find({"shop", "select"}), nullptr);
  EXPECT_EQ(catalog.DoubtAbout({"shop", "other"}), "a gap");
  EXPECT_EQ(catalog.DatabaseCharset("shop"), std::nullopt);
}

TEST(CatalogTest, ACopySharesDefinitionsAndChangesAlone) {
  const Catalog original = Shop();
  Catalog copy = original;
  EXPECT_EQ(copy.Find({"shop", "select"}), original.Find({"shop", "select"}));
  copy.DropDatabase("shop");
  EXPECT_TRUE(original.Exists({"shop", "select"}));
}

TEST(CatalogTest, RowsAreKeyedByAUniqueKeyThatCannotBeNull) {
  EXPECT_THAT(MakeSchema(*Shop().Find({"shop", "select"}))->key, testing::ElementsAre(3));
}

TEST(CatalogTest, StoredFormRestoresEverything) {
  const Catalog original = Shop();
  const auto restored = Catalog::Deserialize(original.Serialize());
  ASSERT_THAT(restored, Succeeds());
  EXPECT_EQ(*restored->Find({"shop", "select"}), *original.Find({"shop", "select"}));
  EXPECT_EQ(restored->DoubtAbout({"shop", "odd"}), "a reason");
  EXPECT_TRUE(restored->IsTemporary(0, {"shop", "scratch"}));
  EXPECT_EQ(restored->Serialize(), original.Serialize());
}

TEST(CatalogTest, AnyDamageToTheStoredFormIsAnError) {
  const std::string text = Shop().Serialize();
  for (std::size_t i = 0; i < text.size(); ++i) {
    std::string flipped = text;
    flipped[i] ^= 1;
    EXPECT_THAT(Catalog::Deserialize(flipped), FailsWith(ErrorKind::kBadData, "damaged"));
    EXPECT_THAT(Catalog::Deserialize(text.substr(0, i)), FailsWith(ErrorKind::kBadData, "damaged"));
  }
}

}  // namespace
}  // namespace levada::mysql
