#include "ptx/parse_body.hpp"

#include <fmt/format.h>
#include <magic_enum/magic_enum.hpp>

#include <charconv>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "ptx/parse_data.hpp"

namespace warpscope::ptx {
namespace {

using Kind = Token::Kind;

constexpr std::size_t max_nesting = 256;
/// Each jump gets a copy of its table. Compilers write a table for each.
constexpr unsigned max_jumps_per_table = 16;

struct JumpTable {
  std::vector<std::string_view> targets;
  unsigned jumps = 0;
};

struct Scope {
  /// `%r<9>` declares %r0 to %r8. A register gets its number when it is first used.
  struct Family {
    Type type;
    std::uint64_t count;
  };
  /// A jump whose label has not been seen yet; `part` is its place in a `brx` table.
  struct Jump {
    std::string_view label;
    std::size_t instruction;
    std::size_t part;
  };

  std::unordered_map<std::string_view, Type> singles;
  std::unordered_map<std::string_view, Family> families;
  std::unordered_map<std::string_view, std::uint32_t> registers;
  std::unordered_map<std::string, std::string> variables;
  std::unordered_map<std::string_view, std::uint32_t> labels;
  std::vector<Jump> jumps;

  std::optional<Type> type_of(std::string_view name) const {
    if (const auto single = singles.find(name); single != singles.end()) return single->second;
    for (std::size_t split = name.find_last_not_of("0123456789") + 1; split < name.size(); ++split) {
      const auto family = families.find(name.substr(0, split));
      std::uint64_t number = ~0ULL;
      std::from_chars(name.data() + split, name.data() + name.size(), number);
      if (family != families.end() && number < family->second.count) return family->second.type;
    }
    return std::nullopt;
  }
};

class BodyParser {
 public:
  BodyParser(Lexer& lexer, Function& function) : lexer_(lexer), function_(function) {}

  void parse() {
    lexer_.expect('{');
    scopes_.emplace_back();
    while (!scopes_.empty()) {
      if (lexer_.accept('{')) {
        if (scopes_.size() == max_nesting) lexer_.fail(fmt::format("braces nest deeper than {}", max_nesting));
        scopes_.emplace_back();
      } else if (lexer_.at('}')) {
        close_scope();
        lexer_.take();
      } else if (lexer_.at(Kind::word)) {
        directive();
      } else if (!lexer_.accept(';')) {
        statement();
      }
    }
  }

 private:
  using Position = std::array<std::uint64_t, 3>;

  void close_scope() {
    const Scope closed = std::move(scopes_.back());
    scopes_.pop_back();
    for (const Scope::Jump& jump : closed.jumps) {
      if (const auto label = closed.labels.find(jump.label); label != closed.labels.end()) {
        Operand& target = function_.code[jump.instruction].operands.back();
        (target.parts.empty() ? target : target.parts[jump.part]).id = label->second;
      } else if (scopes_.empty()) {
        lexer_.fail(fmt::format("the label {} is not defined", jump.label));
      } else {
        scopes_.back().jumps.push_back(jump);
      }
    }
  }

  void directive() {
    const std::string_view word = lexer_.take().text;
    if (word == "reg") {
      registers();
    } else if (word == "loc") {
      location();
    } else if (const std::optional<Space> space = space_named(word)) {
      for (Variable& variable : parse_variables(lexer_, *space)) {
        std::string& unique = scopes_.back().variables[variable.name];
        if (!variable_names_.insert(variable.name).second)
          variable.name += fmt::format("#{}", function_.variables.size());
        unique = variable.name;
        function_.variables.push_back(std::move(variable));
      }
    } else {
      lexer_.skip_statement();  // .pragma, .callprototype and .calltargets change no result.
    }
  }

  void registers() {
    // Vector and 128-bit registers get no type; lowering refuses the instructions that use them.
    const Type type = type_named(lexer_.expect(Kind::word));
    while (lexer_.at(Kind::word)) lexer_.take();
    do {
      const std::string_view name = lexer_.expect(Kind::name);
      if (lexer_.accept('<')) {
        scopes_.back().families[name] = {type, lexer_.expect_integer()};
        lexer_.expect('>');
      } else {
        scopes_.back().singles[name] = type;
      }
    } while (lexer_.accept(','));
    lexer_.expect(';');
  }

  Position position() { return {lexer_.expect_integer(), lexer_.expect_integer(), lexer_.expect_integer()}; }

  /// `inlined_at` names an earlier `.loc`, whose own chain continues this one.
  void location() {
    const auto line_of = [](const Position& at) {
      return Location{static_cast<std::uint32_t>(at[0]), static_cast<std::uint32_t>(at[1])};
    };
    const Position here = position();
    std::vector<Location> chain{line_of(here)};
    while (lexer_.accept(',')) {
      if (lexer_.expect(Kind::name) == "inlined_at") {
        const Position caller = position();
        const auto& outer = chains_.try_emplace(caller, 1, line_of(caller)).first->second;
        chain.insert(chain.end(), outer.end() - std::min<std::ptrdiff_t>(std::ssize(outer), max_nesting), outer.end());
      } else {
        lexer_.take();
        if (lexer_.accept('+')) lexer_.expect_integer();
      }
    }
    if (chain_.empty()) function_.location = chain.back();
    chains_[here] = chain;
    chain_ = std::move(chain);
  }

  void statement() {
    Instruction instruction{.ptx_line = lexer_.next().line};
    if (lexer_.accept('@')) instruction.guard = scalar();
    const std::string_view name = lexer_.expect(Kind::name);
    if (lexer_.accept(':')) return label(name);

    instruction.words.emplace_back(name);
    while (lexer_.at(Kind::word)) instruction.words.emplace_back(lexer_.take().text);
    classify(instruction);
    if (instruction.opcode >= Opcode::print || instruction.has("bulk")) instruction.opcode = Opcode::unknown;
    instruction.inlined = chain_;

    if (instruction.opcode == Opcode::unknown) {
      lexer_.skip_statement();
    } else {
      operands(instruction);
      lexer_.expect(';');
    }
    function_.code.push_back(std::move(instruction));
  }

  void label(std::string_view name) {
    if (lexer_.accept_word("branchtargets")) {
      do tables_[name].targets.push_back(lexer_.expect(Kind::name));
      while (lexer_.accept(','));
      return;
    }
    if (!scopes_.back().labels.emplace(name, function_.labels.size()).second)
      lexer_.fail(fmt::format("the label {} is defined twice", name));
    function_.labels.push_back(static_cast<std::uint32_t>(function_.code.size()));
  }

  Operand jump_to(std::string_view name, std::size_t part) {
    scopes_.back().jumps.push_back({name, function_.code.size(), part});
    return Operand::label(0);
  }

  void operands(Instruction& instruction) {
    if (instruction.opcode == Opcode::bra) {
      instruction.operands = {jump_to(lexer_.expect(Kind::name), 0)};
    } else if (instruction.opcode == Opcode::brx) {
      instruction.operands = {scalar(), Operand::vector({})};
      lexer_.expect(',');
      std::vector<Operand>& targets = instruction.operands.back().parts;
      JumpTable& table = tables_[lexer_.expect(Kind::name)];
      if (++table.jumps > max_jumps_per_table)
        lexer_.fail(fmt::format("a jump table passes the limit of {} jumps that use it", max_jumps_per_table));
      for (const std::string_view name : table.targets) targets.push_back(jump_to(name, targets.size()));
    } else if (!lexer_.at(';')) {
      do instruction.operands.push_back(operand());
      while (lexer_.accept(','));
    }
  }

  Operand operand() {
    if (lexer_.accept('[')) {
      Operand base = scalar();
      const std::uint64_t offset = lexer_.accept('+') || lexer_.at('-') ? lexer_.expect_integer() : 0;
      Operand address = Operand::address(std::move(base), offset);
      while (lexer_.accept(',')) {
        const std::vector<Operand> more = lexer_.accept('{') ? list('}').parts : std::vector{scalar()};
        address.parts.insert(address.parts.end(), more.begin(), more.end());
      }
      lexer_.expect(']');
      return address;
    }
    if (lexer_.accept('(')) return list(')');
    Operand first = lexer_.accept('{') ? list('}') : scalar();
    if (!lexer_.accept('|')) return first;
    if (first.kind != Operand::Kind::vector) first = Operand::vector({first});
    first.parts.push_back(scalar());
    return first;
  }

  Operand list(char close) {
    Operand all = Operand::vector({});
    if (lexer_.accept(close)) return all;
    do all.parts.push_back(scalar());
    while (lexer_.accept(','));
    lexer_.expect(close);
    return all;
  }

  Operand scalar() {
    const bool negated = lexer_.accept('!');
    if (!lexer_.at(Kind::name)) return lexer_.expect_literal();
    const std::string_view name = lexer_.take().text;
    if (lexer_.at(Kind::word)) return unscoped(fmt::format("{}.{}", name, lexer_.take().text));
    for (Scope& scope : scopes_ | std::views::reverse) {
      if (const std::optional<Type> type = scope.type_of(name)) {
        const auto [entry, is_new] = scope.registers.emplace(name, function_.registers.size());
        if (is_new) function_.registers.push_back(*type);
        return {.kind = Operand::Kind::reg, .negated = negated, .id = entry->second};
      }
      if (scope.variables.empty()) continue;
      if (const auto variable = scope.variables.find(std::string(name)); variable != scope.variables.end())
        return symbol(variable->second);
    }
    return unscoped(std::string(name));
  }

  Operand unscoped(std::string name) {
    if (name == "_") return {};
    if (name == "WARP_SZ") return Operand::immediate(32);
    if (name.starts_with('%')) {
      std::string spelt = name.substr(1);
      std::ranges::replace(spelt, '.', '_');
      if (const auto special = magic_enum::enum_cast<Special>(spelt))
        return {.kind = Operand::Kind::special, .id = static_cast<std::uint32_t>(*special)};
    }
    return symbol(std::move(name));
  }

  Operand symbol(std::string name) {
    return {.kind = Operand::Kind::symbol,
            .value = lexer_.accept('+') ? lexer_.expect_integer() : 0,
            .name = std::move(name)};
  }

  Lexer& lexer_;
  Function& function_;
  std::vector<Scope> scopes_;
  std::unordered_set<std::string> variable_names_;
  std::unordered_map<std::string_view, JumpTable> tables_;
  std::map<Position, std::vector<Location>> chains_;
  std::vector<Location> chain_;
};

}  // namespace

void parse_body(Lexer& lexer, Function& function) { BodyParser(lexer, function).parse(); }

}  // namespace warpscope::ptx
