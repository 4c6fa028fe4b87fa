warpscope_tests(ptx warpscope_ptx)
