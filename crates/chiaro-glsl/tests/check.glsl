// `tally.zero` keeps a value from being folded.
layout(binding = 0) buffer Tally { uint failed_line; uint held; int zero; } tally;
#define CHECK(condition) if (condition) { tally.held += 1u; } else { tally.failed_line = uint(__LINE__); }
