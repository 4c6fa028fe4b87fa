#include "analyzer/roles.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace warpscope {
namespace {

/// "p.numCols" has the words "num" and "cols".
std::vector<std::string> words_of(std::string_view name) {
  name = name.substr(name.rfind('.') + 1);
  std::vector<std::string> words(1);
  for (unsigned char last = 0; const unsigned char letter : name) {
    if (std::isalpha(letter) == 0 || (std::isupper(letter) != 0 && std::islower(last) != 0)) words.emplace_back();
    if (std::isalpha(letter) != 0) words.back() += static_cast<char>(std::tolower(letter));
    last = letter;
  }
  return words;
}

bool has_any(const std::vector<std::string>& words, std::string_view choices) {
  return std::ranges::any_of(split(choices, ' '), [&](std::string_view c) { return std::ranges::count(words, c) > 0; });
}

}  // namespace

Role role_of(std::string_view name) {
  static constexpr std::array<std::pair<Role, std::string_view>, 7> roles{{
      {Role::pitch, "pitch ld lda ldb ldc ldx ldy"},
      {Role::stride, "stride strides step inc incx incy gap s scale factor seed value val"},
      {Role::offset, "offset off start begin first base shift index idx id mode flag flags dir level lo left"},
      {Role::few,
       "iter iters iteration iterations niter steps nsteps repeat repeats reps loops rounds passes times "
       "radius r batch batches channels heads clock clocks cycles bits log"},
      {Role::width, "width w cols columns ncols nx dimx x"},
      {Role::height, "height h rows nrows ny dimy y"},
      {Role::depth, "depth nz dimz z"},
  }};
  const std::vector<std::string> words = words_of(name);
  const auto* found = std::ranges::find_if(roles, [&](const auto& role) { return has_any(words, role.second); });
  return found != roles.end() ? found->first : Role::size;
}

bool sounds_like_output(std::string_view name) {
  return has_any(
      words_of(name),
      "out output outputs odata o dst dest result results res ret c sum sums total hist histo histogram bins "
      "count counts counter counters lock mutex flag flags");
}

}  // namespace warpscope
