//! LLVM's debug metadata, from which it writes DWARF. Names from the program are escaped, byte by byte.

use std::fmt::Write;

use clarify_ir::{DebugInfo, DebugKind, Number};
use clarify_report::Location;
use rustc_hash::FxHashMap;

use super::plan::ID_BYTES;
use crate::compile::IDS;

/// The numbers before it are taken.
const UNIT: usize = 100;

/// The number of a node.
pub type Node = usize;

#[derive(Default)]
pub struct Metadata {
    nodes: Vec<String>,
    /// By the address of their source's description, and their index there.
    types: FxHashMap<(usize, usize), Node>,
    files: FxHashMap<String, Node>,
    ids: Option<Node>,
}

pub fn quoted(text: &str) -> String {
    let escape =
        |byte: u8| if byte.is_ascii_alphanumeric() { char::from(byte).to_string() } else { format!("\\{byte:02X}") };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

impl Metadata {
    pub fn add(&mut self, node: String) -> Node {
        self.nodes.push(node);
        UNIT + self.nodes.len()
    }

    pub fn file(&mut self, place: &Location) -> Node {
        let known = self.files.get(&place.file).copied();
        known.unwrap_or_else(|| {
            let path = std::path::absolute(&place.file).unwrap_or_default();
            let node = self.add(format!("!DIFile(filename: {}, directory: \"\")", quoted(&path.to_string_lossy())));
            *self.files.entry(place.file.clone()).or_insert(node)
        })
    }

    pub fn subprogram(&mut self, name: &str, place: &Location) -> Node {
        let (name, file, line) = (quoted(name), self.file(place), place.line);
        self.add(format!(
            "distinct !DISubprogram(name: {name}, scope: !{file}, file: !{file}, line: {line}, \
             type: !DISubroutineType(types: !{{null}}), flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !{UNIT})"
        ))
    }

    pub fn ty(&mut self, info: &DebugInfo, index: usize) -> Node {
        let key = (std::ptr::from_ref(info).addr(), index);
        if let Some(&known) = self.types.get(&key) {
            return known;
        }
        // A record's members may lead back to it.
        let (node, ty) = (self.add(String::new()), &info.types[index]);
        self.types.insert(key, node);
        self.nodes[node - UNIT - 1] = match &ty.kind {
            DebugKind::Number(number) => basic(*number),
            DebugKind::Pointer(target) => {
                let target = target.map_or("null".to_owned(), |target| format!("!{}", self.ty(info, target)));
                format!("!DIDerivedType(tag: DW_TAG_pointer_type, baseType: {target}, size: 64)")
            }
            DebugKind::Array(element, length) => array(format!("!{}", self.ty(info, *element)), *length, ty.size),
            DebugKind::Record(members) => {
                let describe = |(name, offset, ty): &(String, u64, usize)| {
                    member(name, &format!("!{}", self.ty(info, *ty)), *offset, info.types[*ty].size)
                };
                let name = ty.name.rsplit(' ').next().unwrap_or_default();
                record(name, ty.size, members.iter().map(describe))
            }
        };
        node
    }

    /// The type of the start of a view.
    pub fn ids(&mut self) -> Node {
        let size = ID_BYTES / IDS.len() as u64;
        let members = (0..)
            .zip(IDS)
            .map(|(at, id)| member(&id.to_string(), &array(basic(Number::Ulong), 3, size), at * size, size));
        let node = self.ids.unwrap_or_else(|| self.add(record("work_item", ID_BYTES, members)));
        *self.ids.insert(node)
    }

    pub fn text(&self) -> String {
        let Some(file) = self.files.values().min() else { return String::new() };
        let mut text = format!(
            "!llvm.dbg.cu = !{{!{UNIT}}}
!llvm.module.flags = !{{!98, !99}}
!98 = !{{i32 2, !\"Dwarf Version\", i32 4}}
!99 = !{{i32 2, !\"Debug Info Version\", i32 3}}
!{UNIT} = distinct !DICompileUnit(language: DW_LANG_C99, file: !{file}, producer: \"Clarify\", emissionKind: FullDebug)
"
        );
        (UNIT + 1..).zip(&self.nodes).for_each(|(number, node)| _ = writeln!(text, "!{number} = {node}"));
        text
    }
}

fn basic(number: Number) -> String {
    let encoding = match number {
        Number::Bool => "boolean",
        _ if number.ty().is_float() => "float",
        _ if number.is_signed() => "signed",
        _ => "unsigned",
    };
    format!("!DIBasicType(name: \"{number}\", size: {}, encoding: DW_ATE_{encoding})", 8 * number.ty().bytes())
}

fn array(element: String, length: u64, size: u64) -> String {
    format!(
        "!DICompositeType(tag: DW_TAG_array_type, baseType: {element}, size: {}, elements: !{{!DISubrange(count: {length})}})",
        8 * size
    )
}

fn member(name: &str, ty: &str, offset: u64, size: u64) -> String {
    format!(
        "!DIDerivedType(tag: DW_TAG_member, name: {}, baseType: {ty}, size: {}, offset: {})",
        quoted(name),
        8 * size,
        8 * offset
    )
}

fn record(name: &str, size: u64, members: impl Iterator<Item = String>) -> String {
    let (name, members) = (quoted(name), members.collect::<Vec<_>>().join(", "));
    format!(
        "distinct !DICompositeType(tag: DW_TAG_structure_type, name: {name}, size: {}, elements: !{{{members}}})",
        8 * size
    )
}
