kernel void k(global int *a) { global int *p = a + 3 * get_local_id(0); a[30] = p[0] + p[1] + p[2]; }
