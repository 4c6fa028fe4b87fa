warpscope_library(cpu warpscope_analysis)
warpscope_embeddable(cpu)
# Registers are untyped bytes, integers wrap, and every floating-point operation is rounded just as it is written.
target_compile_options(warpscope_cpu PRIVATE
  -O3 -fno-strict-aliasing -fwrapv -ffp-contract=off -fno-math-errno -fno-trapping-math)
