// Makes every call that the CPU runtime has, rightly and wrongly, and prints what comes of it. Nothing printed depends
// on addresses or timing. expected.txt is what an H100 printed; `tests/programs/record_conformance` writes it.
#include <cstring>

#include "copies.cuh"
#include "devices.cuh"
#include "faults.cuh"
#include "graphs.cuh"
#include "launches.cuh"
#include "memory.cuh"
#include "streams.cuh"
#include "textures.cuh"

int main(int argc, char** argv) {
  const struct {
    const char* name;
    void (*run)();
  } parts[] = {{"devices", devices},   {"memory", memory},       {"copies", copies},   {"symbols", symbols},
               {"launches", launches}, {"streams", streams},     {"threads", threads}, {"arrays", arrays},
               {"textures", textures}, {"capture", capture},     {"graphs", graphs},   {"illegal", illegal_address},
               {"assert", asserts},    {"misaligned", misaligned}, {"trap", traps},    {"reset", reset},
               {"unflushed", unflushed}};
  for (const auto& part : parts) {
    if (argc == 1) std::puts(part.name);
    if (argc == 2 && std::strcmp(argv[1], part.name) == 0) part.run();
  }
  return 0;
}
