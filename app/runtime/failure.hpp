#pragma once

#include <cuda_runtime_api.h>

#include <map>
#include <memory>
#include <utility>

/// The CUDA runtime API on the CPU engine, for users' whole programs. One mutex guards all of its state.
namespace warpscope::runtime {

/// Ends a call with this result.
struct Failure {
  cudaError_t error;
};

inline void require(bool holds, cudaError_t error = cudaErrorInvalidValue) {
  if (!holds) throw Failure{error};
}

/// What a pointer argument points to.
template <typename T>
T& at(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

/// The objects that a program holds handles to. A handle is never used twice, so a stale one is always refused.
template <typename Handle, typename T, cudaError_t if_unknown = cudaErrorInvalidResourceHandle>
class Handles {
 public:
  Handle add(std::shared_ptr<T> object) {
    return objects_.emplace(reinterpret_cast<Handle>(next_ += 16), std::move(object)).first->first;
  }
  const std::shared_ptr<T>& operator[](Handle handle) const {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), if_unknown);
    return found->second;
  }
  void remove(Handle handle) { require(objects_.erase(handle) == 1, if_unknown); }
  void remove_if(auto test) {
    std::erase_if(objects_, [&](const auto& entry) { return test(*entry.second); });
  }

 private:
  std::map<Handle, std::shared_ptr<T>> objects_;
  std::uintptr_t next_ = 0x1000;
};

}  // namespace warpscope::runtime
