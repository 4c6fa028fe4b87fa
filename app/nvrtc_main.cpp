// warpscope-nvrtc LIBRARY ENTRY OPTION...
//
// Prints the PTX that NVRTC makes of the file ENTRY, with the current folder's files as its headers. A library call
// can be neither stopped nor kept from crashing, so it gets a process of its own.

#include <dlfcn.h>
#include <nvrtc.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#define NVRTC(function) reinterpret_cast<decltype(&(function))>(dlsym(library, #function))

int main(int argc, char** argv) {
  void* library = argc > 3 ? dlopen(argv[1], RTLD_LAZY) : nullptr;
  if (library == nullptr) return 1;

  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator("."))
    std::getline(std::ifstream(entry.path()), files[entry.path().filename()], '\0');
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const auto& [name, text] : files) {
    names.push_back(name.c_str());
    texts.push_back(text.c_str());
  }

  nvrtcProgram program = nullptr;
  std::size_t size = 0;
  if (NVRTC(nvrtcCreateProgram)(&program, files[argv[2]].c_str(), "rtc.cu", static_cast<int>(names.size()),
                                texts.data(), names.data()) != NVRTC_SUCCESS ||
      NVRTC(nvrtcCompileProgram)(program, argc - 3, argv + 3) != NVRTC_SUCCESS ||
      NVRTC(nvrtcGetPTXSize)(program, &size) != NVRTC_SUCCESS)
    return 1;
  std::string ptx(size, '\0');
  const bool printed = NVRTC(nvrtcGetPTX)(program, ptx.data()) == NVRTC_SUCCESS &&
                       std::fputs(ptx.c_str(), stdout) >= 0 && std::fflush(stdout) == 0;
  std::_Exit(printed ? 0 : 1);  // Taking the compiler apart would only cost time.
}
