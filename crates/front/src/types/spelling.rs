//! Types as text, for messages and link names.

use super::{Qualifiers, SignatureId, Type, TypeKind, Types};

impl Types {
    /// The type much as a cast would spell it, such as `const global float4 *`.
    pub fn spell(&self, ty: Type) -> String {
        crate::with_stack(|| match self.kind(ty) {
            TypeKind::Error => "<error>".into(),
            TypeKind::Void => "void".into(),
            TypeKind::Scalar(scalar) => scalar.to_string(),
            TypeKind::Vector(scalar, lanes) => format!("{scalar}{lanes}"),
            TypeKind::Pointer(pointee) => {
                let (inner, quals) = (self.spell(pointee.ty), spell_qualifiers(pointee.quals));
                match self.kind(pointee.ty) {
                    TypeKind::Pointer(_) => format!("{inner}{quals} *"),
                    _ => format!("{quals} {inner} *"),
                }
            }
            TypeKind::Array(..) => self.spell_array(ty),
            TypeKind::Record(id) => {
                let record = self.record(id);
                let keyword = if record.is_union { "union" } else { "struct" };
                format!("{keyword} {}", record.name.as_deref().unwrap_or("<anonymous>"))
            }
            TypeKind::Function(id) => self.spell_signature(id, ""),
            TypeKind::Block(id) => self.spell_signature(id, "(^)"),
            TypeKind::Atomic(scalar) => format!("atomic_{scalar}"),
            TypeKind::Image(kind, access) => format!("{access} {kind}"),
            TypeKind::Pipe(packet, access) => format!("{access} pipe {}", self.spell(packet)),
            TypeKind::Opaque(opaque) => opaque.to_string(),
        })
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

    fn spell_array(&self, mut ty: Type) -> String {
        let mut dimensions = String::new();
        while let TypeKind::Array(element, length) = self.kind(ty) {
            dimensions += &length.map_or_else(|| "[]".into(), |length| format!("[{length}]"));
            ty = element;
        }
        self.spell(ty) + &dimensions
    }

    fn spell_signature(&self, id: SignatureId, declarator: &str) -> String {
        let signature = self.signature(id);
        format!("{} {declarator}({})", self.spell(signature.result), self.spell_list(&signature.params))
    }
}

fn spell_qualifiers(quals: Qualifiers) -> String {
    let words = [(quals.is_const, "const "), (quals.is_volatile, "volatile "), (quals.is_restrict, "restrict ")];
    let written: String = words.into_iter().filter_map(|(present, word)| present.then_some(word)).collect();
    format!("{written}{}", quals.space)
}
