# Everything that building, running and testing Warpscope needs, apart from the system's OpenGL driver.
channels: [conda-forge]
dependencies:
  # CUPTI's headers are not packaged for CUDA 13.0.
  - cuda-version=13.1
  - cuda-nvcc
  - cuda-nvrtc-dev
  - cuda-cupti-dev
  - cuda-cudart-dev
  - cuda-driver-dev
  - cuda-nvdisasm
  - cuda-nvtx-dev
  # Headers that users' files include.
  - cuda-profiler-api
  - libcurand-dev
  - gxx=14
  - cmake
  - ninja
  - ccache
  # ImPlot 0.17 pins ImGui. Do not add mesalib: it clashes with the system's driver.
  - imgui=1.92.3
  - implot=0.17
  - glfw
  - glew
  - libgl-devel
  - libegl-devel
  - libopengl-devel
  - fontconfig
  - fmt
  - magic_enum
  - cli11
  - nlohmann_json
  - simdjson
  - tomlplusplus
  - libpng
  - giflib
  - zlib
  - libsqlite
  - icu
  - xxhash
  - tbb-devel
  - reproc-cpp
  - gtest
  - gmock
  - clang-tools=22
  # clang-tidy needs the headers that come with the compiler.
  - clang-22
  - font-ttf-source-code-pro
  - font-ttf-ubuntu
