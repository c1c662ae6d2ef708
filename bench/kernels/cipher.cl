// Two work-items, each a long serial job on a private table of bytes.
// large: 2 1 u:16:256 U:2 =2000000
// small: 2 1 u:16:256 U:2 =1000
// operations: 16000000
kernel void run(global const uint *key, global uint *digest, int n) {
    uchar table[256], i = 0, j = get_global_id(0);
    for (int k = 0; k < 256; k++) table[k] = k;
    uint sum = 0;
    for (int k = 0; k < n; k++) {
        uchar held = table[++i];
        j += held + key[k & 15];
        table[i] = table[j], table[j] = held;
        sum = sum * 31 + table[(uchar)(held + table[i])];
    }
    digest[get_global_id(0)] = sum >> 8;
}
