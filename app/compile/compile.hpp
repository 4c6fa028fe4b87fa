#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <vector>

#include "compile/module.hpp"
#include "compile/source_request.hpp"

namespace warpscope {

inline constexpr std::uint64_t ptx_limit_bytes = std::uint64_t{128} << 20;

/// Compiles CUDA source for one architecture (90 for sm_90), or reads a `.ptx` file. Where the request names an
/// instance of a template that the file does not make, or the file has only templates, one is made.
/// Throws CompileError, InputError or Cancelled.
std::shared_ptr<const Module> compile(const SourceRequest& request, std::uint32_t architecture,
                                      const std::stop_token& stop = {});

/// The module's kernels, and for each template of the opened file that has no instance, one with guessed arguments or
/// else its bare name. That takes a compile each.
std::vector<Signature> list_kernels(const Module& module, SourceRequest request, std::uint32_t architecture,
                                    const std::stop_token& stop = {});

/// The kernel that the request names. Throws InputError, listing the choices.
const Signature& find_kernel(const Module& module, const SourceRequest& request);

}  // namespace warpscope
