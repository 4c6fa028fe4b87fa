find_package(reproc++ REQUIRED)
find_library(WARPSCOPE_UCHARDET uchardet REQUIRED)
find_library(WARPSCOPE_ICONV NAMES iconv c REQUIRED)

warpscope_library(base reproc++ ${WARPSCOPE_UCHARDET} ${WARPSCOPE_ICONV} ${CMAKE_DL_LIBS})
warpscope_embeddable(base)
