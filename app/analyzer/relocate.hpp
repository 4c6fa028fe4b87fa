#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/capture.hpp"
#include "analyzer/textures.hpp"
#include "compile/module.hpp"

namespace warpscope {

struct Relocated {
  /// Each allocation in reach is a buffer, named by the way to it: `x`, `job.rows[3]`, `m->data`, or `(x-256)` where
  /// `x` points 256 elements into it.
  Launch launch;
  /// The `NAME.filter` and so on of each texture.
  ArgumentValues settings;
  /// How it differs from what the program launched, a sentence each.
  std::vector<std::string> notes;
  /// Some pointer lies inside a buffer, or leads to a variable.
  bool is_tangled = false;
};

/// Moves a captured launch to the engines' addresses. Types say which words are pointers, so a number that only looks
/// like one is left alone; where no type says, every word that points into captured memory is taken for one.
/// Throws InputError where the kernel's parameters are not those of the capture, or there are too many allocations.
Relocated relocate(const Capture& capture, const Module& module, const Signature& signature, const ptx::Kernel& kernel);

}  // namespace warpscope
