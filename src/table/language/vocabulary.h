// What the language's names stand for in one run.
#pragma once

#include "table/language/syntax.h"

namespace parallax::table::paraver {
class Trace;
}

namespace parallax::table::language {

/// An expression as a step function.
struct Value {
  FunctionPtr function;  ///< of an amount: that of the whole burst or call
  Unit unit;
  std::optional<double> number;  ///< if it is a constant

  /// Set if it adds up over time: `total` of `amount` is its sum in a cell.
  std::optional<Statistic> total;
  FunctionPtr amount;
  FunctionPtr filter;        ///< if set, the amount is only that of the time in which this holds
  bool is_of_steps = false;  ///< its usual mean counts steps, not time
  FunctionPtr repeats;       ///< if set, how many calls each step stands for

  Naming name_of;  ///< set for a category
  std::function<std::vector<std::string>()> names;
  bool is_discrete = false;  ///< a number that tells things apart, such as a tag
};

class Vocabulary {
 public:
  Vocabulary(const Subject& subject, const Objects& objects, std::vector<Doubt>& doubts)
      : subject_(subject), run_(subject.run), objects_(objects), doubts_(doubts) {}

  /// Nothing for a name that it does not have.
  std::optional<Value> find(const Node& name);
  static std::vector<std::string> names();

  /// `which` is a type's number or name.
  Value event(const Node& which);
  Value counter(const Node& which);

  /// 1 while records that `function` depends on are missing, and else 0.
  FunctionPtr holes_in(const Function& function) const;

  /// Whether a name was asked for that the run has not recorded.
  bool lacks_any() const { return lacks_any_; }

  static std::optional<Level> level_named(std::string_view name);
  Naming object_names(Level level) const;

 private:
  using Maker = std::function<Value(Vocabulary&, const Node&)>;
  static const std::map<std::string, Maker>& makers();

  Value lacking(const Node& node, const std::string& cause);
  Value counter_value(const EventType& type) const;
  Value known_counter(const Node& name, format::Meaning meaning);
  const EventType* find_type(const Node& which, bool is_counter) const;
  Value category(FunctionPtr function, Naming name_of, std::size_t count) const;
  Value innermost_function() const;
  Value object(Level level) const;
  Value of_messages(const Node& name, Value value);
  Value paraver_function(const Node& name, const std::string& function);

  const Subject& subject_;
  const Run& run_;
  const Objects& objects_;
  std::vector<Doubt>& doubts_;
  std::map<std::string, Value> made_;
  std::shared_ptr<paraver::Trace> trace_;
  bool lacks_any_ = false;
};

}  // namespace parallax::table::language
