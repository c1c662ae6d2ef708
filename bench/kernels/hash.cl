// Add-rotate-xor rounds over a private array, through a helper that takes pointers.
// large: 524288 - u:524288:1000000 U:524288
// small: 512 - u:512:1000000 U:512
// gpu: 67108864 - u:67108864:1000000 U:67108864
// operations: 586
static void mix_pair(uint *a, uint *b, uint turn) {
    *a += *b;
    *b = rotate(*b, turn) ^ *a;
}

kernel void run(global const uint *key, global uint *digest) {
    uint s[8];
    for (int i = 0; i < 8; i++) s[i] = key[get_global_id(0)] * (2 * i + 1) + 0x9e3779b9u;
    for (int round = 0; round < 24; round++)
        for (int i = 0; i < 8; i++) mix_pair(&s[i], &s[(i + 3) % 8], 5 + 3 * i);
    digest[get_global_id(0)] = s[0] ^ s[3] ^ s[6];
}
