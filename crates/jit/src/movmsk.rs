//! Keeps code away from a fault in LLVM 22.
//!
//! With AVX-512 a late pass turns `vpmov*2m` and `kmov` into one `movmsk`. That cannot name registers 16 to 31, and so reads
//! one of 0 to 15 instead. The machine code does not show which register was meant, so code with any `movmsk` is made again.

use crate::machine::vector_bits;

/// The pass changes only instructions on 128 and 256 bits, which this feature brings.
pub const SHIELD: &str = ",-avx512vl";

/// This looks at every byte, and data that is taken for the instruction only costs time.
pub fn needs_shield(object_file: &[u8]) -> bool {
    vector_bits() == 512 && object_file.array_windows().any(is_movmsk)
}

fn is_movmsk(bytes: &[u8; 5]) -> bool {
    const SHORT_VEX: u8 = 0xc5;
    const LONG_VEX: u8 = 0xc4;
    const NO_SECOND_SOURCE: u8 = 0x78;
    const TWO_REGISTERS: u8 = 0xc0;
    const VMOVMSKP: u8 = 0x50;
    const VPMOVMSKB: u8 = 0xd7;
    let [prefix, opcode, operands] = match *bytes {
        [SHORT_VEX, prefix, opcode, operands, _] => [prefix, opcode, operands],
        [LONG_VEX, map, prefix, opcode, operands] if map & 0x1f == 1 => [prefix, opcode, operands],
        _ => return false,
    };
    matches!(opcode, VMOVMSKP | VPMOVMSKB) && prefix & NO_SECOND_SOURCE == NO_SECOND_SOURCE && operands >= TWO_REGISTERS
}

#[cfg(test)]
mod tests {
    use crate::{Effort, Loaded, compile};

    /// So many that some are in the upper registers.
    const VECTORS: usize = 28;

    /// Loads all the vectors, and then stores the signs of each one's first two elements, as 7 for negative and 3 for not.
    fn signs_of(lanes: usize, element: &str) -> String {
        let vector = format!("<{lanes} x {element}>");
        let loads = (0..VECTORS).map(|v| {
            format!("%at{v} = getelementptr [32 x i8], ptr %in, i64 {v}\n%v{v} = load volatile {vector}, ptr %at{v}, align 1\n")
        });
        let stores = (0..VECTORS).map(|v| {
            let signs = (0..2).map(|lane| {
                let place = 2 * v + lane;
                format!(
                    "%is{place} = extractelement <{lanes} x i1> %negative{v}, i32 {lane}
                    %sign{place} = select i1 %is{place}, i32 7, i32 3
                    %to{place} = getelementptr i32, ptr %out, i64 {place}
                    store volatile i32 %sign{place}, ptr %to{place}\n"
                )
            });
            format!("%negative{v} = icmp slt {vector} %v{v}, zeroinitializer\n{}", signs.collect::<String>())
        });
        let keeps = (0..VECTORS).map(|v| format!("store volatile {vector} %v{v}, ptr %at{v}, align 1\n"));
        format!(
            "define void @entry(ptr %in, ptr %out) {{\n{}ret void\n}}",
            loads.chain(stores).chain(keeps).collect::<String>()
        )
    }

    #[test]
    fn signs_are_read_from_the_right_register() {
        let is_negative = |vector: usize| vector.is_multiple_of(3);
        let expected: Vec<i32> = (0..2 * VECTORS).map(|place| if is_negative(place / 2) { 7 } else { 3 }).collect();
        for (lanes, element) in
            [(8, "i8"), (2, "i32"), (16, "i8"), (32, "i8"), (4, "i32"), (8, "i32"), (2, "i64"), (4, "i64")]
        {
            for effort in [Effort::Least, Effort::Tidy, Effort::Vectorise] {
                let loaded = Loaded::new(&compile(&signs_of(lanes, element), effort).unwrap(), c"entry").unwrap();
                // SAFETY: that is the function's type, it is still loaded, and it stays within the two arrays.
                let entry: extern "C" fn(*mut [i8; 32], *mut i32) = unsafe { std::mem::transmute(loaded.address) };
                let mut vectors: Vec<_> = (0..VECTORS).map(|vector| [-i8::from(is_negative(vector)); 32]).collect();
                let mut signs = vec![0; 2 * VECTORS];
                entry(vectors.as_mut_ptr(), signs.as_mut_ptr());
                assert_eq!(signs, expected, "{lanes} x {element}, {effort:?}");
            }
        }
    }
}
