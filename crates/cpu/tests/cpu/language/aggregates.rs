//! Structs, unions, arrays, initialisers and pointers.

const DECLARATIONS: &str = r#"
typedef struct { char tag; int count; float3 position; short pair[2]; } Body;
typedef union { uint word; uchar bytes[4]; float number; ushort2 halves; } Word;
typedef struct __attribute__((packed)) { char tag; int count; long wide[2]; } Packed;
typedef struct { int numbers[100]; Body bodies[9]; char tail[70]; } Large;
typedef struct { int x, y; } Point;

Point swapped(Point p) { return (Point){p.y, p.x}; }
int spoil(Body b) { b.count += 5; return b.count; }
Point either(int first, Point a, Point b) { return first ? a : b; }

constant int primes[] = {2, 3, 5, 7};
constant int *constant third = &primes[2];
constant struct { constant char *name; float2 at; } places[] = {{"north", (float2)(0, 1)}, {"east", (float2)(1, 0)}};
"#;

fn holds(body: &str) {
    super::holds_after(DECLARATIONS, body);
}

#[test]
fn copies_are_independent() {
    holds(
        "Body a = {1, n, (float3)(1, 2, 3), {4, 5}}, b = a, c;
        b.count++;
        c = a = b;
        b.pair[1] = 9;
        CHECK(a.count == n + 1 && c.count == n + 1 && c.pair[1] == 5 && c.position.z == 3);
        CHECK(spoil(a) == n + 6 && a.count == n + 1);",
    );
}

#[test]
fn results_do_not_overwrite_arguments() {
    holds(
        "Point p = {n, 7};
        p = swapped(p);
        CHECK(p.x == 7 && p.y == n);
        p = (Point){p.y, p.x};
        CHECK(p.x == n && p.y == 7);
        CHECK(swapped(swapped(p)).y == 7);
        CHECK(either(n & 1, p, swapped(p)).x == (n & 1 ? n : 7));
        CHECK((p.x++, p).x == n + 1);
        CHECK(({ Point q = p; q.y = 3; q; }).y == 3);",
    );
}

#[test]
fn unions_share_bytes() {
    holds(
        "Word w = {0x04030200 + n}, copy = w;
        CHECK(copy.bytes[0] == n && copy.bytes[3] == 4 && copy.halves.y == 0x0403);
        copy.number = 1.0f;
        copy.bytes[n & 1] = 1;
        CHECK(copy.word == (n & 1 ? 0x3f800100 : 0x3f800001));
        Word named = {.bytes = {[2] = 1}};
        CHECK(named.word == 0x10000);",
    );
}

#[test]
fn packed_members_are_unaligned() {
    holds(
        "global Packed *p = (global Packed *)scratch;
        p[1] = (Packed){3, n, {5, 6}};
        p[1].wide[n & 1] += 10;
        Packed copy = p[1];
        CHECK(sizeof(Packed) == 21 && ((global uchar *)scratch)[22] == n);
        CHECK(copy.tag == 3 && copy.wide[0] + copy.wide[1] == 21);",
    );
}

#[test]
fn large_objects_are_cleared_and_copied() {
    holds(
        "Large a = {.numbers[99] = n, .bodies[8].pair[1] = 2, .tail[69] = 3};
        global Large *far = (global Large *)scratch;
        *far = a;
        Large b = *far;
        int sum = 0;
        for (int i = 0; i < 100; i++) sum += b.numbers[i] + b.bodies[i % 9].count + b.tail[i % 70];
        CHECK(sum == n + 3 && b.bodies[8].pair[1] == 2);",
    );
}

#[test]
fn initialisers_run_each_time() {
    holds(
        r#"for (int round = 0; round < 3; round++) {
            int grid[2][3] = {{n}, [1][1] = round, 8};
            char text[6] = "abc";
            CHECK(grid[0][0] == n && grid[0][1] == 0 && grid[1][1] == round && grid[1][2] == 8);
            CHECK(text[2] == 'c' && text[5] == 0);
            grid[0][1] = text[5] = 1;
        }
        int *literal = (int[]){1, n, 3};
        CHECK(literal[1] == n);"#,
    );
}

#[test]
fn constants_hold_pointers() {
    holds(
        "CHECK(third[(n & 1) - 1] == (n & 1 ? 5 : 3) && third - primes == 2);
        CHECK(places[n & 1].name[1] == (n & 1 ? 'a' : 'o') && places[n & 1].at.x == (n & 1));",
    );
}

#[test]
fn pointers_step_by_elements() {
    holds(
        "Body bodies[5], *last = bodies + 4, *p = last;
        p -= (uint)(n & 3);
        CHECK(last - p == (n & 3) && p - last == -(n & 3) && p <= last && p > bodies);
        CHECK(p++ == &bodies[4 - (n & 3)] && --p == last + (char)-(n & 3));
        global int *there = (global int *)((size_t)scratch + 8);
        CHECK(there == scratch + 2 && there && !(global int *)0);",
    );
}
