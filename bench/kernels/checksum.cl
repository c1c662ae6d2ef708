// Four work-items, each a long serial job through a private table.
// large: 4 1 u:1048576:256 U:4 =262144
// small: 4 1 u:1024:256 U:4 =256
// operations: 1048576
kernel void run(global const uint *bytes, global uint *sums, int n) {
    uint table[256], sum = ~0u;
    for (uint i = 0; i < 256; i++) {
        uint entry = i;
        for (int bit = 0; bit < 8; bit++) entry = entry >> 1 ^ (entry & 1 ? 0xedb88320u : 0);
        table[i] = entry;
    }
    for (int i = 0; i < n; i++) sum = table[(sum ^ bytes[get_global_id(0) * n + i]) & 255] ^ sum >> 8;
    sums[get_global_id(0)] = sum >> 8;
}
