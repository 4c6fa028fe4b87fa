#include "compile/outline.hpp"

#include <algorithm>
#include <span>

#include "compile/tokens.hpp"

namespace warpscope {
namespace {

using Tokens = std::span<const Token>;

constexpr std::size_t max_scopes = 256;

bool has(Tokens tokens, std::string_view text) { return std::ranges::count(tokens, text, &Token::text) > 0; }

/// The index of the bracket that closes the one at `open`, or the last index.
std::size_t closing(Tokens tokens, std::size_t open) {
  const std::string_view closer = tokens[open] == "(" ? ")" : tokens[open] == "<" ? ">" : "}";
  int depth = 0;
  for (std::size_t i = open; i < tokens.size(); ++i) {
    depth += tokens[i] == tokens[open].text ? 1 : tokens[i] == closer ? -1 : 0;
    if (depth == 0) return i;
  }
  return tokens.size() - 1;
}

/// Drops directives, and the later arms of any conditional whose first leaves a brace open or is `#if 0`.
std::vector<Token> plain_tokens(std::string_view code) {
  struct Conditional {
    int depth_before = 0;
    bool is_off = false;
  };
  std::vector<Token> tokens;
  std::vector<Conditional> open;
  int depth = 0;
  int off = 0;
  for (const Token& token : tokenize(code)) {
    if (token.kind != Token::Kind::directive) {
      if (off > 0) continue;
      depth += token == "{" ? 1 : token == "}" ? -1 : 0;
      tokens.push_back(token);
      continue;
    }
    const std::vector<Token> parts = directive_parts(token);
    const std::string_view name = parts.empty() ? "" : parts[0].text;
    if (name.starts_with("if")) {
      open.push_back({depth, parts.size() == 2 && parts[1] == "0"});
      off += open.back().is_off;
    } else if (!open.empty() && (name.starts_with("el") || name == "endif")) {
      off -= open.back().is_off;
      open.back().is_off = depth != open.back().depth_before;
      if (name == "endif")
        open.pop_back();
      else
        off += open.back().is_off;
    }
  }
  return tokens;
}

std::vector<KernelTemplate::Parameter> template_parameters(Tokens list) {
  using Kind = KernelTemplate::Parameter::Kind;
  std::vector<KernelTemplate::Parameter> parameters;
  for (std::size_t begin = 0, end = 0; begin < list.size(); begin = ++end) {
    while (end < list.size() && list[end] != ",")
      end = (list[end] == "<" || list[end] == "(" ? closing(list, end) : end) + 1;
    const Tokens whole = list.subspan(begin, end - begin);
    const Tokens head(whole.begin(), std::ranges::find(whole, "=", &Token::text));
    if (head.empty()) continue;
    const Kind kind = head[0] == "typename" || head[0] == "class" ? Kind::type
                      : has(head, "bool")                         ? Kind::boolean
                                                                  : Kind::integer;
    parameters.push_back({std::string(head.back().text), kind, head.size() < whole.size()});
  }
  return parameters;
}

/// Where the name is, if `head` starts a function.
std::optional<std::size_t> function_name(Tokens head) {
  static const Words attributes{"__attribute__", "__launch_bounds__", "__maxnreg__", "__cluster_dims__",
                                "__align__",     "alignas",           "__declspec"};
  for (std::size_t i = 0; i < head.size(); ++i) {
    if (head[i] == "operator") return i;
    if (head[i] == "=") return std::nullopt;
    if (head[i] != "(" || i == 0) continue;
    if (!attributes.contains(head[i - 1].text)) return i - 1;
    i = closing(head, i);
  }
  return std::nullopt;
}

}  // namespace

void add_macros_for(Words& words, std::string_view code) {
  for (const Token& token : tokenize(code)) {
    if (token.kind != Token::Kind::directive) continue;
    const std::vector<Token> parts = directive_parts(token);
    if (parts.size() > 2 && parts[0] == "define" &&
        std::any_of(parts.begin() + 2, parts.end(), [&](const Token& part) { return words.contains(part.text); }))
      words.emplace(parts[1].text);
  }
}

std::vector<Item> outline(std::string_view code, const Words& device_words) {
  const std::vector<Token> all = plain_tokens(code);
  const Tokens tokens = all;
  const auto offset = [&](std::size_t i) { return static_cast<std::size_t>(tokens[i].text.data() - code.data()); };
  std::vector<Item> items;
  std::vector<std::string> scopes{""};

  for (std::size_t begin = 0, i = 0; i < tokens.size(); begin = ++i) {
    if (tokens[i] == "}" && scopes.size() > 1) scopes.pop_back();
    if (tokens[i] == "}" || tokens[i] == ";") continue;

    Item item{.begin = offset(begin), .first_line = tokens[begin].line};
    if (tokens[i] == "template" && i + 2 < tokens.size() && tokens[i + 1] == "<") {
      i = closing(tokens, i + 1);
      item.template_parameters = template_parameters(tokens.subspan(begin + 2, i - begin - 2));
    }
    const std::size_t head_begin = i;
    const auto skip_to = [&](std::string_view other) {
      while (i + 1 < tokens.size() && tokens[i] != ";" && tokens[i] != other)
        i = std::min((tokens[i] == "(" || tokens[i] == "{" ? closing(tokens, i) : i) + 1, tokens.size() - 1);
    };
    skip_to("{");
    const Tokens head = tokens.subspan(head_begin, i - head_begin);

    if (tokens[i] == "{" && (has(head, "namespace") || (head.size() == 2 && head[0] == "extern"))) {
      std::string name;
      for (auto at = head.rbegin(); has(head, "namespace") && *at != "namespace"; ++at) name.insert(0, at->text);
      if (scopes.size() > max_scopes) throw InputError("namespaces nest deeper than the limit of {}", max_scopes);
      scopes.push_back(scopes.back() + (name.empty() ? "" : name + "::"));
      continue;
    }
    if (const auto name = function_name(head); name && tokens[i] == "{") {
      item.name = scopes.back() + std::string(head[*name].text);
      item.is_kernel = has(head, "__global__");
      item.body = offset(i);
      item.body_line = tokens[i].line;
      i = closing(tokens, i);
    } else {
      skip_to(";");
    }
    // A host function's body may mention device lambdas and constants without being device code.
    const Tokens marked = item.body ? head : tokens.subspan(begin, i - begin);
    item.reaches_device = std::ranges::any_of(marked, [&](const Token& t) { return device_words.contains(t.text); });
    item.end = offset(i) + tokens[i].text.size();
    item.last_line = tokens[i].line;
    items.push_back(std::move(item));
  }
  return items;
}

}  // namespace warpscope
