//! Types as text, for messages and link names.

use super::{AddressSpace, Qualifiers, Type, TypeKind, Types};

impl Types {
    /// The type as a cast would spell it, with every address space, such as `const private float4 (*)[3]`.
    pub fn spell(&self, ty: Type) -> String {
        self.declare(ty, true)
    }

    /// The same without the address spaces that people leave unwritten.
    pub fn spell_briefly(&self, ty: Type) -> String {
        self.declare(ty, false)
    }

    /// The types with commas between them.
    pub fn spell_list(&self, types: &[Type]) -> String {
        types.iter().map(|&ty| self.spell(ty)).collect::<Vec<_>>().join(", ")
    }

    /// The link name of an `overloadable` function or a built-in, such as `fract(float, global float *)`. It is the
    /// same in every translation unit.
    pub fn overload_name(&self, name: &str, params: &[Type]) -> String {
        format!("{name}({})", self.spell_list(params))
    }

    /// Builds an abstract declarator from the inside out, as C reads one.
    fn declare(&self, mut ty: Type, names_every_space: bool) -> String {
        // What goes before the declarator's centre is gathered in reverse.
        let (mut before, mut after, mut quals) = (Vec::new(), String::new(), String::new());
        let spell = |ty| crate::with_stack(|| self.declare(ty, names_every_space));
        let base = loop {
            let kind = self.kind(ty);
            let binds_tighter = matches!(kind, TypeKind::Array(..) | TypeKind::Function(_));
            if binds_tighter && before.last().is_some_and(|last: &String| last.starts_with('*')) {
                before.push("(".into());
                after.push(')');
            }
            ty = match kind {
                TypeKind::Pointer(pointee) => {
                    before.push(format!("*{quals}"));
                    quals = spell_qualifiers(pointee.quals, names_every_space);
                    pointee.ty
                }
                TypeKind::Array(element, length) => {
                    after += &length.map_or_else(|| "[]".into(), |length| format!("[{length}]"));
                    element
                }
                TypeKind::Function(id) | TypeKind::Block(id) => {
                    if matches!(kind, TypeKind::Block(_)) {
                        before.push("(^".into());
                        after.push(')');
                    }
                    let signature = self.signature(id);
                    let params: Vec<_> = signature.params.iter().copied().map(spell).collect();
                    after += &format!("({})", params.join(", "));
                    signature.result
                }
                TypeKind::Error => break "<error>".into(),
                TypeKind::Void => break "void".into(),
                TypeKind::Scalar(scalar) => break scalar.to_string(),
                TypeKind::Vector(scalar, lanes) => break format!("{scalar}{lanes}"),
                TypeKind::Record(id) => break self.record(id).spelling(),
                TypeKind::Atomic(scalar) => break format!("atomic_{scalar}"),
                TypeKind::Image(kind, access) => break format!("{access} {kind}"),
                TypeKind::Pipe(packet, access) => break format!("{access} pipe {}", spell(packet)),
                TypeKind::Opaque(opaque) => break opaque.to_string(),
            };
        };
        let declarator = before.into_iter().rev().collect::<String>() + &after;
        let gap = if declarator.is_empty() || declarator.starts_with('[') { "" } else { " " };
        format!("{quals}{base}{gap}{declarator}")
    }
}

/// Each word with a space after it.
fn spell_qualifiers(quals: Qualifiers, names_every_space: bool) -> String {
    let space = format!("{} ", quals.space);
    let names_space = names_every_space || !matches!(quals.space, AddressSpace::Private | AddressSpace::Generic);
    let words = [
        (quals.is_const, "const "),
        (quals.is_volatile, "volatile "),
        (quals.is_restrict, "restrict "),
        (names_space, &space),
    ];
    words.into_iter().filter_map(|(present, word)| present.then_some(word)).collect()
}
