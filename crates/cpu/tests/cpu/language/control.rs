//! Statements, and the order of evaluation.

const DECLARATIONS: &str = "
int classify(long value) {
    int result = 0;
    switch (value) {
    case -5000000000: return 1;
    case -2: result += 10;
    case -1: result += 20; break;
    default: result = 5;
    case 1: result += 100; break;
    case 3 ... 6: return 2;
    case 8: { int inner = 3; return inner; }
    case 5000000000: return 4;
    }
    return result;
}
";

fn holds(body: &str) {
    super::holds_after(DECLARATIONS, body);
}

#[test]
fn switches_fall_through() {
    holds(
        "int expected[] = {105, 30, 20, 105, 100, 105, 2, 2, 2, 2, 105, 3};
        CHECK(classify(n % 12 - 3) == expected[n % 12]);
        CHECK(classify(n & 1 ? 5000000000 : -5000000000) == (n & 1 ? 4 : 1));
        switch ((uint)-(n & 1)) {
        case 0: case 1: case 2: CHECK(!(n & 1)); break;
        case 0x80000000: return __LINE__;
        case 0xffffffff: CHECK(n & 1); break;
        default: return __LINE__;
        }",
    );
}

#[test]
fn a_switch_may_enter_a_loop() {
    holds(
        "int count = n + 1, rounds = (count + 3) / 4, steps = 0;
        switch (count % 4) {
        case 0: do { steps++;
        case 3: steps++;
        case 2: steps++;
        case 1: steps++;
                } while (--rounds > 0);
        }
        CHECK(steps == count);",
    );
}

#[test]
fn break_and_continue_find_their_statements() {
    holds(
        "int sum = 0, i = 0;
        for (;; i++) {
            switch (i % 3) {
            case 0: continue;
            case 1: break;
            default: sum += 100;
            }
            if (i >= 4) break;
            sum += n;
        }
        CHECK(i == 4 && sum == 100 + 2 * n);
        do { if (--i) continue; sum = 0; } while (i);
        CHECK(sum == 0);",
    );
}

#[test]
fn goto_goes_anywhere() {
    holds(
        "int trace = 0, left = 2;
        if (n & 1) goto second;
        first:
        trace = trace * 10 + 1;
        if (0) {
            int skipped;
        second:
            skipped = 2;
            trace = trace * 10 + skipped;
        }
        if (left--) { if (left) goto first; else goto second; }
        CHECK(trace == (n & 1 ? 212 : 112));",
    );
}

#[test]
fn operands_are_evaluated_only_if_needed() {
    holds(
        "int calls = 0, odd = n & 1;
        CHECK((odd && ++calls) == odd && calls == odd);
        CHECK((odd || ++calls) == 1 && calls == 1);
        odd ? (void)(calls += 2) : (void)(calls += 3);
        CHECK(calls == 4 - odd && sizeof(calls++) == 4 && calls == 4 - odd);",
    );
}

#[test]
fn an_update_finds_its_place_once() {
    holds(
        "int numbers[3] = {1, 2, 3}, i = n & 1, *p = numbers;
        numbers[i++] += 10;
        CHECK(i == (n & 1) + 1 && numbers[n & 1] == 11 + (n & 1));
        CHECK((*p++)-- == (n & 1 ? 1 : 11) && p == numbers + 1);
        volatile int kept = n;
        kept *= 2;
        CHECK(kept++ == 2 * n && kept == 2 * n + 1);",
    );
}
