// A wave operation before a `break` sees only the lanes that break in that turn.
RWByteAddressBuffer Data;

[numthreads(16, 1, 1)]
void main(uint id : SV_GroupIndex) {
    uint key = Data.Load(id * 4) % 3, sum;
    while (true) {
        if (WaveReadLaneFirst(key) == key) {
            sum = WaveActiveSum(id) * 256 + WavePrefixCountBits(true);
            break;
        }
    }
    Data.Store2(256 + id * 8, uint2(sum, WaveActiveMax(int(key) - 1) + QuadReadAcrossX(key == 1)));
}
