
// The view. `field` holds each cell's velocity over the lid's speed.

kernel void paint(global const float2 *field, write_only image2d_t speeds) {
    const float3 palette[4] = {(float3)(12, 20, 60), (float3)(30, 110, 170), (float3)(240, 170, 60), (float3)(200, 40, 40)};
    int2 cell = (int2)(get_global_id(0), get_global_id(1));
    float place = 3.0f * fmin(sqrt(length(field[cell.y * SIZE + cell.x])), 1.0f);
    int low = min((int)place, 2);
    write_imagef(speeds, cell, (float4)(mix(palette[low], palette[low + 1], place - low) / 255.0f, 1.0f));
}

// A particle's place is in the unit square.
kernel void drift(global const float2 *field, global float2 *particles, uint steps) {
    float2 place = particles[get_global_id(0)];
    for (uint step = 0; step < steps; step++) {
        int2 cell = clamp(convert_int2_sat(place * SIZE), 0, SIZE - 1);
        place = clamp(place + field[cell.y * SIZE + cell.x] * (LID / SIZE), 0.0f, 1.0f);
    }
    particles[get_global_id(0)] = place;
}
