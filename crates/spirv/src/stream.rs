//! The module's words, as instructions.

use std::fmt;

use rspirv::binary::{Consumer, ParseAction};
use rspirv::dr;
use rspirv::spirv::{MAGIC_NUMBER, Op};

use crate::error::Result;
use crate::limits;

pub type Id = u32;

const HEADER_WORDS: usize = 5;

pub struct Stream {
    pub version: (u8, u8),
    pub instructions: Vec<Instruction>,
}

pub struct Instruction {
    pub op: Op,
    /// These two are 0 if it has none.
    pub ty: Id,
    pub id: Id,
    /// The words after those.
    pub operands: Box<[u32]>,
    /// Of its first word in the module.
    pub offset: u32,
}

pub fn is_spirv(bytes: &[u8]) -> bool {
    [MAGIC_NUMBER.to_le_bytes(), MAGIC_NUMBER.to_be_bytes()].iter().any(|magic| bytes.starts_with(magic))
}

impl Stream {
    pub fn parse(bytes: &[u8]) -> Result<Stream> {
        require!(is_spirv(bytes), "it is not SPIR-V: it does not begin with the magic number");
        require!(
            bytes.len() <= limits::MODULE_BYTES,
            "the module is larger than the limit of {} MiB",
            limits::MODULE_BYTES >> 20
        );
        let (words, rest) = bytes.as_chunks();
        require!(
            rest.is_empty() && words.len() >= HEADER_WORDS,
            "the module is truncated: it has {} bytes",
            bytes.len()
        );
        let read = if words[0] == MAGIC_NUMBER.to_le_bytes() { u32::from_le_bytes } else { u32::from_be_bytes };
        let words: Vec<_> = words.iter().copied().map(read).collect();
        let (offsets, parsable) = frame(&words)?;
        let mut collector = Collector { words: &words, offsets, instructions: Vec::new() };
        if let Err(state) = rspirv::binary::parse_words(&parsable, &mut collector) {
            let offset = collector.offsets.get(collector.instructions.len()).copied().unwrap_or(0);
            return Err(
                problem!("the module is malformed: {state}").at(format_args!("the instruction at word {offset}"))
            );
        }
        let [_, major, minor, _] = words[1].to_be_bytes();
        Ok(Stream { version: (major, minor), instructions: collector.instructions })
    }

    pub fn all(&self, op: Op) -> impl Iterator<Item = &Instruction> {
        self.instructions.iter().filter(move |inst| inst.op == op)
    }
}

/// Where each instruction starts, and the words for the parser. That miscounts the operands of `OpSpecConstantOp`, and so
/// is shown a composite in its place.
fn frame(words: &[u32]) -> Result<(Vec<u32>, Vec<u32>)> {
    let (mut offsets, mut parsable, mut offset) = (Vec::new(), words.to_vec(), HEADER_WORDS);
    while let Some(&first) = words.get(offset) {
        let (count, opcode) = ((first >> 16) as usize, first & 0xffff);
        let Some(own) = words.get(offset..offset + count.max(1)) else {
            refuse!("the module is truncated: the instruction at word {offset} has {count} words, and it ends first");
        };
        if opcode == Op::SpecConstantOp as u32 {
            let is_foldable = own.get(3).and_then(|&inner| Op::from_u32(inner)).is_some_and(is_foldable);
            require!(is_foldable, "the OpSpecConstantOp at word {offset} has an operation that it may not have");
            parsable[offset] = first - opcode + Op::SpecConstantComposite as u32;
        }
        offsets.push(offset as u32);
        offset += own.len();
    }
    Ok((offsets, parsable))
}

fn is_foldable(op: Op) -> bool {
    let ranges = [
        (Op::AccessChain, Op::InBoundsPtrAccessChain),
        (Op::VectorShuffle, Op::CompositeInsert),
        (Op::ConvertFToU, Op::Not),
    ];
    ranges.into_iter().any(|(first, last)| (first as u32..=last as u32).contains(&(op as u32)))
}

struct Collector<'a> {
    words: &'a [u32],
    offsets: Vec<u32>,
    instructions: Vec<Instruction>,
}

impl Consumer for Collector<'_> {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: dr::ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, inst: dr::Instruction) -> ParseAction {
        let offset = self.offsets[self.instructions.len()];
        let first = self.words[offset as usize];
        let op = Op::from_u32(first & 0xffff).expect("the parser knows it");
        let own = &self.words[offset as usize..][..(first >> 16) as usize];
        let operands = own[1 + inst.result_type.iter().chain(&inst.result_id).count()..].into();
        let (ty, id) = (inst.result_type.unwrap_or(0), inst.result_id.unwrap_or(0));
        self.instructions.push(Instruction { op, ty, id, operands, offset });
        ParseAction::Continue
    }
}

impl Instruction {
    pub fn at(&self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or_else(|| problem!("an operand is missing"))
    }

    pub fn first<const N: usize>(&self) -> Result<[u32; N]> {
        self.operands.first_chunk().copied().ok_or_else(|| problem!("an operand is missing"))
    }

    pub fn after(&self, count: usize) -> &[u32] {
        self.operands.get(count..).unwrap_or_default()
    }

    pub fn text(&self, index: usize) -> String {
        text(self.after(index))
    }
}

pub fn text(words: &[u32]) -> String {
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the Op{:?} at word {}", self.op, self.offset)
    }
}
