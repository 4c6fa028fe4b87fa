#pragma once

#include "ui/views/scene.hpp"

namespace warpscope::ui {

inline constexpr std::uint32_t bank_count = 32;
inline constexpr std::uint32_t bank_bytes = 4;

/// One shared request: lanes onto banks, pass by pass, beside the array coloured by bank.
class BanksView final : public KernelView {
 public:
  void draw(const Scene& scene) override;
};

}  // namespace warpscope::ui
