find_package(reproc++ REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc i18n)

warpscope_library(base reproc++ ICU::uc ICU::i18n ${CMAKE_DL_LIBS})
warpscope_embeddable(base)
