// warpscope-nvrtc LIBRARY
//
// Compiles each NvrtcJob that comes on its standard input, a socket. A library call can be neither stopped nor kept
// from crashing, so it gets a process of its own. That stays, since NVRTC's first compile takes twice as long.

#include <dlfcn.h>
#include <nvrtc.h>
#include <poll.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "base/binary.hpp"
#include "base/messages.hpp"
#include "compile/nvrtc_job.hpp"

#define NVRTC(function) reinterpret_cast<decltype(&(function))>(dlsym(library, #function))

namespace {

std::vector<const char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers;
  pointers.reserve(strings.size());
  for (const std::string& string : strings) pointers.push_back(string.c_str());
  return pointers;
}

std::string compile(void* library, const warpscope::NvrtcJob& job) {
  nvrtcProgram program = nullptr;
  if (NVRTC(nvrtcCreateProgram)(&program, job.source.c_str(), "rtc.cu", static_cast<int>(job.header_names.size()),
                                pointers_to(job.header_texts).data(),
                                pointers_to(job.header_names).data()) != NVRTC_SUCCESS)
    return "";
  std::size_t size = 0;
  const bool compiles = NVRTC(nvrtcCompileProgram)(program, static_cast<int>(job.options.size()),
                                                   pointers_to(job.options).data()) == NVRTC_SUCCESS &&
                        NVRTC(nvrtcGetPTXSize)(program, &size) == NVRTC_SUCCESS;
  std::string ptx(compiles ? size - 1 : 0, '\0');  // The size counts a closing zero.
  if (compiles && NVRTC(nvrtcGetPTX)(program, ptx.data()) != NVRTC_SUCCESS) ptx.clear();
  NVRTC(nvrtcDestroyProgram)(&program);
  return ptx;
}

}  // namespace

int main(int argc, char** argv) try {
  // However the app ends, so does this, even in an endless compile.
  std::thread([] {
    for (pollfd input{.fd = STDIN_FILENO, .events = POLLRDHUP}; poll(&input, 1, -1) <= 0;) continue;
    std::_Exit(0);
  }).detach();

  void* library = argc > 1 ? dlopen(argv[1], RTLD_LAZY) : nullptr;
  if (library == nullptr) return 1;
  while (const auto request = warpscope::receive_message(STDIN_FILENO, ~std::size_t{0})) {
    warpscope::NvrtcJob job;
    warpscope::BinaryReader{*request}(job);
    warpscope::send_message(STDIN_FILENO, compile(library, job));
  }
  std::_Exit(0);  // Taking the compiler apart would only cost time.
} catch (const std::exception&) {
  return 1;
}
