find_package(glfw3 REQUIRED)
find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL)
find_package(PNG REQUIRED)
find_library(GLEW_LIBRARY GLEW REQUIRED)
find_path(GLEW_INCLUDE_DIR GL/glew.h REQUIRED)

warpscope_library(render warpscope_base warpscope_gpu glfw OpenGL::OpenGL OpenGL::EGL PNG::PNG ${GLEW_LIBRARY})
target_include_directories(warpscope_render SYSTEM PUBLIC ${GLEW_INCLUDE_DIR})
target_compile_definitions(warpscope_render PUBLIC GLEW_NO_GLU GLFW_INCLUDE_NONE EGL_NO_X11)
