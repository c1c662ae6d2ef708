// A counter-based random number generator on 64-bit words, and a remainder by a run-time value.
// large: 262144 - U:262144 =1000003
// small: 256 - U:256 =1000003
// operations: 320
// gpu: 33554432 - U:33554432 =1000003
kernel void run(global uint *out, int range) {
    ulong total = 0;
    for (ulong draw = 0; draw < 4; draw++) {
        ulong a = get_global_id(0), b = draw, key = 0x243f6a8885a308d3UL;
        for (int round = 0; round < 10; round++, key += 0x9e3779b97f4a7c15UL) {
            ulong high = mul_hi(a, 0xd1342543de82ef95UL), low = a * 0xd1342543de82ef95UL;
            a = high ^ b ^ key, b = low;
        }
        total += a % range;
    }
    out[get_global_id(0)] = total;
}
