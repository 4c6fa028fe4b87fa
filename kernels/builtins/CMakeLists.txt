warpscope_ptx(builtins builtins.cu 75)
