# One version for Turing, and one for the GPUs that can reduce across a warp in one instruction.
warpscope_ptx(probes_75 probes.cu 75)
warpscope_ptx(probes_80 probes.cu 80)
