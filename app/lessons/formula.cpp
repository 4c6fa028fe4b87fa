#include "lessons/formula.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdint>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpscope::lessons {
namespace {

struct Operator {
  std::string_view symbol;
  int precedence;
  double (*apply)(double, double);
};

// A symbol comes before any that it starts with.
constexpr std::array<Operator, 13> operators{{
    {"||", 1, [](double a, double b) -> double { return a != 0 || b != 0; }},
    {"&&", 2, [](double a, double b) -> double { return a != 0 && b != 0; }},
    {"==", 3, [](double a, double b) -> double { return a == b; }},
    {"!=", 3, [](double a, double b) -> double { return a != b; }},
    {"<=", 4, [](double a, double b) -> double { return a <= b; }},
    {">=", 4, [](double a, double b) -> double { return a >= b; }},
    {"<", 4, [](double a, double b) -> double { return a < b; }},
    {">", 4, [](double a, double b) -> double { return a > b; }},
    {"+", 5, [](double a, double b) { return a + b; }},
    {"-", 5, [](double a, double b) { return a - b; }},
    {"*", 6, [](double a, double b) { return a * b; }},
    {"/", 6, [](double a, double b) { return a / b; }},
    {"%", 6, [](double a, double b) { return std::fmod(a, b); }},
}};

class Evaluator {
 public:
  Evaluator(std::string_view formula, const Lookup& lookup) : formula_(formula), rest_(formula), lookup_(lookup) {}

  double whole() {
    const double value = expression(1);
    if (!trim(rest_).empty()) fail(fmt::format("'{}' is not expected", trim(rest_)));
    return value;
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const { throw InputError("in the formula '{}', {}", formula_, cause); }

  bool take(std::string_view symbol) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(symbol.size());
    return true;
  }

  void expect(std::string_view symbol) {
    if (!take(symbol)) fail(fmt::format("'{}' is missing", symbol));
  }

  double expression(int lowest) {
    double value = operand();
    for (;;) {
      const auto next = std::ranges::find_if(operators, [&](auto& op) { return trim(rest_).starts_with(op.symbol); });
      if (next == operators.end() || next->precedence < lowest) return value;
      take(next->symbol);
      value = next->apply(value, expression(next->precedence + 1));
    }
  }

  double operand() {
    if (take("-")) return -operand();
    if (take("!")) return static_cast<double>(operand() == 0);
    double value = 0;
    if (take("(")) {
      value = expression(1);
      expect(")");
      return value;
    }
    if (!rest_.empty() && (rest_[0] == '.' || std::isdigit(static_cast<unsigned char>(rest_[0])) != 0)) {
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
      if (error != std::errc{}) fail("a number is malformed");
      rest_.remove_prefix(end - rest_.data());
      return value;
    }
    const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; };
    const std::string name(rest_.begin(), std::ranges::find_if_not(rest_, in_name));
    rest_.remove_prefix(name.size());
    if (name.empty()) fail("a number or a name is missing");
    if (take("(")) return call(name);
    const std::optional<double> known = lookup_(name);
    if (!known) fail(fmt::format("'{}' has no value", name));
    return *known;
  }

  double call(const std::string& name) {
    const double first = expression(1);
    if (name == "min" || name == "max") {
      expect(",");
      const double second = expression(1);
      expect(")");
      return name == "min" ? std::min(first, second) : std::max(first, second);
    }
    expect(")");
    if (name == "ceil") return std::ceil(first);
    if (name == "floor") return std::floor(first);
    if (name == "round") return std::round(first);
    if (name == "abs") return std::abs(first);
    if (name == "log2") return std::log2(first);
    fail(fmt::format("there is no function '{}'", name));
  }

  std::string_view formula_;
  std::string_view rest_;
  const Lookup& lookup_;
};

}  // namespace

double evaluate(std::string_view formula, const Lookup& lookup) {
  constexpr std::size_t longest = 1000;  // This also bounds the recursion.
  if (formula.size() > longest) throw InputError("a formula may have at most {} characters", longest);
  return Evaluator(formula, lookup).whole();
}

std::string format_number(double value, Numbers style) {
  constexpr double exact_below = 9e15;
  if (style == Numbers::prose && std::abs(value) >= 100) value = std::round(value);
  if (value != std::floor(value) || std::abs(value) >= exact_below) {
    return style == Numbers::prose ? fmt::format("{:.3g}", value) : fmt::format("{:.12g}", value);
  }
  const auto whole = static_cast<std::int64_t>(value);
  if (style == Numbers::exact) return fmt::to_string(whole);
  return fmt::format("{}{}", whole < 0 ? "-" : "", fmt::group_digits(std::abs(whole)));
}

std::optional<double> as_number(std::string_view text) {
  text = trim(text);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::string fill_in(std::string_view text, const Lookup& lookup, Numbers style) {
  std::string filled;
  for (std::size_t open = 0; (open = text.find('{')) != std::string_view::npos;) {
    filled += text.substr(0, open);
    text.remove_prefix(open + 1);
    if (text.starts_with('{')) {
      filled += '{';
      text.remove_prefix(1);
      continue;
    }
    const std::size_t close = text.find('}');
    if (close == std::string_view::npos) throw InputError("a '{{' is never closed before '{}'", text.substr(0, 40));
    const std::string_view inside = text.substr(0, close);
    const std::vector<std::string_view> parts = split(inside, '|');
    if (parts.size() == 3 && inside.find("||") == std::string_view::npos) {
      filled += parts[evaluate(parts[0], lookup) == 1 ? 1 : 2];
    } else {
      filled += format_number(evaluate(inside, lookup), style);
    }
    text.remove_prefix(close + 1);
  }
  return filled += text;
}

std::string escape_braces(std::string_view text) {
  std::string escaped;
  for (const char letter : text) escaped.append(letter == '{' ? 2 : 1, letter);
  return escaped;
}

bool has_formula(std::string_view text) {
  for (std::size_t at = 0; (at = text.find('{', at)) != std::string_view::npos; at += 2) {
    if (!text.substr(at).starts_with("{{")) return true;
  }
  return false;
}

}  // namespace warpscope::lessons
