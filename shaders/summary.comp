// Follows summary.glsl. It does what summary.frag does.

layout(local_size_x = 64) in;
layout(rgba32ui) writeonly uniform uimage2D summaries;

void main() { imageStore(summaries, ivec2(gl_GlobalInvocationID.xy), summary_at(gl_GlobalInvocationID.xy)); }
