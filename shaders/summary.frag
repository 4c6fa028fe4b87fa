// Follows summary.glsl.

out uvec4 summary;

void main() { summary = summary_at(uvec2(gl_FragCoord.xy)); }
