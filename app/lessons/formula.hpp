#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace warpscope::lessons {

/// The value of a name, or nothing for a name that is not known.
using Lookup = std::function<std::optional<double>(const std::string& name)>;

/// Works out a formula of real numbers, names, C's `+ - * / % < <= > >= == != ! && ||`, brackets, and the functions
/// ceil, floor, round, abs, log2, min and max. Division is real. Throws InputError.
double evaluate(std::string_view formula, const Lookup& lookup);

enum class Numbers { exact, prose };

/// Replaces each `{formula}` by its value, and `{{` by a brace. `{formula|one|many}` gives a word instead.
/// Prose groups thousands and keeps three digits of a fraction. Throws InputError.
std::string fill_in(std::string_view text, const Lookup& lookup, Numbers style = Numbers::exact);

/// What fill_in turns back into `text`.
std::string escape_braces(std::string_view text);
bool has_formula(std::string_view text);
std::string format_number(double value, Numbers style = Numbers::exact);
inline std::string prose(double value) { return format_number(value, Numbers::prose); }
/// The finite number that `text` is, if it is one.
std::optional<double> as_number(std::string_view text);

}  // namespace warpscope::lessons
