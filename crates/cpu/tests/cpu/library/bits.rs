use super::full_kernel;
use crate::harness::{buffer, zeros};

const BITS: u64 = 0xb7e1_5162_8aed_2a6b;

#[test]
fn every_field_of_the_narrowest_and_widest_types() {
    for (ty, width) in [("char", 8u32), ("long", 64)] {
        let source = format!(
            "kernel void run(global long4 *out, global const uint2 *fields) {{
                uint2 f = fields[get_global_id(0)];
                {ty}2 x = ({ty}){BITS}ul;
                out[get_global_id(0)] = (long4)(bitfield_extract_signed(as_u{ty}2(x), f.x, f.y).y,
                    bitfield_extract_unsigned(x.x, f.x, f.y), bitfield_insert(x, ~x, f.x, f.y).y, bit_reverse(x).x);
            }}"
        );
        let fields: Vec<[u32; 2]> = (0..=width).flat_map(|at| (0..=width - at).map(move |count| [at, count])).collect();
        let run =
            full_kernel(&source).run(&[fields.len() as u64], &[], &[zeros::<[i64; 4]>(fields.len()), buffer(&fields)]);
        let signed =
            |bits: u128, count: u32| bits.checked_shl(128 - count).map_or(0, |top| top as i128 >> (128 - count)) as i64;
        for (&[at, count], answer) in fields.iter().zip(run.get::<[i64; 4]>(0)) {
            let (x, mask) = (u128::from(BITS), (1u128 << count) - 1);
            let inserted = signed(x & !(mask << at) | (!x & mask) << at, width);
            let reversed = signed(x.reverse_bits() >> (128 - width), width);
            assert_eq!(
                answer,
                [signed(x >> at, count), (x >> at & mask) as i64, inserted, reversed],
                "{ty} {at} {count}"
            );
        }
    }
}

#[test]
fn dot_products_extend_each_side_by_its_own_sign_and_saturate() {
    let source = "kernel void run(global long8 *out, global const uint *in) {
        uint a = in[0], b = in[1];
        *out = (long8)(dot(as_uchar4(a), as_uchar4(b)), dot(as_char4(a), as_char4(b)), dot_4x8packed_us_int(a, b),
            dot_4x8packed_su_int(a, b), dot_acc_sat(as_uchar4(a), as_char4(b), 5), dot_acc_sat_4x8packed_uu_uint(a, b, -9),
            dot_acc_sat_4x8packed_ss_int(a, b, INT_MAX - 1), dot_acc_sat(as_char4(a), as_uchar4(b), INT_MIN + 1));
    }";
    let run = full_kernel(source).run(&[1], &[], &[zeros::<i64>(8), buffer(&[255u8, 128, 2, 3, 254, 200, 5, 7])]);
    let [uu, ss, us, su] =
        [255 * 254 + 128 * 200, 2 + 128 * 56, -2 * 255 - 56 * 128, -254 - 128 * 200].map(|sum| sum + 31);
    assert_eq!(run.get::<i64>(0), [uu, ss, us, su, us + 5, u32::MAX.into(), i32::MAX.into(), i32::MIN.into()]);
}
