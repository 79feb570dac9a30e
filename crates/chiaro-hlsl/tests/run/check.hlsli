// Out[0] gets the line of the last check that failed, and Out[1] counts those that held.
RWStructuredBuffer<uint> Out : register(u0);
#define CHECK(condition) if (all(condition)) { Out[1] += 1; } else { Out[0] = __LINE__; }
