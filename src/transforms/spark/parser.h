#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "transforms/spark/syntax.h"
#include "transforms/spark/tokens.h"

namespace levada::transforms::spark {

/// Reads one script. Each Parse method takes what it is named for.
class Parser {
 public:
  explicit Parser(Tokens tokens) : in_(std::move(tokens)) {}

  Result<Script> ParseScript();

  /// The type that `text` is, or the struct of the fields that it lists.
  static Result<Type> ParseSchema(std::string_view text);

 private:
  /// How deep a script may nest, so that no recursion runs out of stack.
  static constexpr int kDeepest = 100;

  /// Counts one level of nesting for as long as it lives.
  class Level {
   public:
    explicit Level(int& depth) : depth_(++depth) {}
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --depth_; }

   private:
    int& depth_;
  };

  static Result<void> CheckDepth(int depth);

  // In parse_queries.cc.
  Result<QueryPtr> ParseStatement();
  Result<void> ParseSetting();
  Result<void> ParseView();
  Result<QueryPtr> ParseQuery();
  Result<Query> ParseSetOperations(bool binds_tightly);
  Result<Query> ParseSelect();
  Result<Item> ParseItem();
  Result<Relation> ParseFrom();
  Result<Relation> ParseJoin(Relation left, std::string_view kind);
  Result<Relation> ParseLateral(Relation input);
  Result<Relation> ParseTable();
  Result<Relation> ParseNamedTable();
  Result<std::vector<Ordering>> ParseOrder();
  std::optional<std::string_view> TakeJoin();
  Result<std::string> TakeAlias();
  [[nodiscard]] bool AtQuery(std::size_t ahead = 0) const;

  // In parse_expressions.cc.
  static Result<Expression> Make(Expression::Form form, std::string_view text,
                                 std::vector<Expression> arguments);
  Result<Expression> ParseExpression();
  Result<std::vector<Expression>> ParseExpressions();
  Result<Expression> ParseBinary(std::size_t level);
  Result<Expression> ParsePredicate();
  Result<Expression> ParseTest(Expression subject);
  Result<Expression> ParseUnary();
  Result<Expression> ParsePrimary();
  Result<Expression> ParseSubquery(std::string_view use, std::vector<Expression> arguments);
  Result<Expression> ParseCase();
  Result<Expression> ParseCall(const std::string& name);
  Result<Expression> ParseArgument();
  Result<Expression> ParseTrim();
  Result<Window> ParseWindow();

  // In parse_literals.cc.
  Result<Expression> ParseNumberLiteral(bool negative);
  Result<Expression> ParseInterval();
  Result<Type> ParseType();

  Tokens in_;
  Script script_;
  int depth_ = 0;
  std::vector<std::pair<std::string, QueryPtr>> views_;  ///< Those in scope. The last of a name counts.
};

}  // namespace levada::transforms::spark
