warpscope_tests(base warpscope_base)
