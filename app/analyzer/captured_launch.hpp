#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analyzer/arguments.hpp"
#include "analyzer/relocate.hpp"

namespace warpscope {

/// A program's launch as the starting point of others: it supplies whatever a request leaves out.
class CapturedLaunch {
 public:
  /// Throws InputError.
  CapturedLaunch(std::shared_ptr<const Capture> capture, std::shared_ptr<const Module> module,
                 const Signature& signature, const ptx::Kernel& kernel);

  bool is_for(const LaunchRequest& request, const std::shared_ptr<const Module>& module) const {
    return request.capture == capture_ && module == module_;
  }

  /// Numbers are given as numbers, and pointers as a description that only `bind` understands.
  LaunchRequest complete(LaunchRequest request) const;
  /// The captured bytes, but for the values that differ from those of `complete`. An array given for a pointer takes
  /// the place of the allocation that bears its name. Throws InputError.
  Launch bind(Binder& binder, const std::vector<Slot>& slots, const ptx::Kernel& kernel, LaunchRequest stated) const;

  const std::vector<std::string>& notes() const { return relocated_.notes; }
  bool is_tangled() const { return relocated_.is_tangled; }

 private:
  std::shared_ptr<const Capture> capture_;
  std::shared_ptr<const Module> module_;
  Relocated relocated_;
  ArgumentValues values_;
};

/// The captured kernel's name, as SourceRequest::kernel takes it.
std::string kernel_name(const Capture& capture);

}  // namespace warpscope
