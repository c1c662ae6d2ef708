//! Structs and unions, and where their members lie.

use super::{Qualifiers, RecordId, Type, Types};

/// In bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub size: u64,
    pub align: u64,
}

#[derive(Clone, Debug)]
pub struct Record {
    /// The tag, or failing that the first typedef name.
    pub name: Option<Box<str>>,
    pub has_tag: bool,
    pub is_union: bool,
    pub fields: Vec<Field>,
    /// `None` while the record is incomplete.
    pub layout: Option<Layout>,
}

impl Record {
    pub(super) fn spelling(&self) -> String {
        let keyword = if self.is_union { "union" } else { "struct" };
        match &self.name {
            Some(name) if !self.has_tag => name.to_string(),
            name => format!("{keyword} {}", name.as_deref().unwrap_or("<anonymous>")),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    /// `None` for an anonymous struct or union, whose members count as the parent's.
    pub name: Option<Box<str>>,
    pub ty: Type,
    /// The address space means nothing: a member lies where its record does.
    pub quals: Qualifiers,
    pub offset: u64,
    /// After `packed` and `aligned`.
    pub align: u64,
}

/// What changes the layout of a whole record.
#[derive(Clone, Copy, Debug, Default)]
pub struct Packing {
    /// From `#pragma pack`.
    pub max_field_align: Option<u64>,
    /// From `aligned`.
    pub min_align: Option<u64>,
}

impl Types {
    /// Completes a record, working out the offset of each field from its alignment.
    pub fn define_record(&mut self, id: RecordId, mut fields: Vec<Field>, packing: Packing) {
        let is_union = self.records[id].is_union;
        let mut size = 0u64;
        let mut align = packing.min_align.unwrap_or(1);
        for field in &mut fields {
            field.align = field.align.min(packing.max_field_align.unwrap_or(u64::MAX));
            field.offset = if is_union { 0 } else { round_up(size, field.align) };
            size = size.max(field.offset.saturating_add(self.size(field.ty)));
            align = align.max(field.align);
        }
        let record = &mut self.records[id];
        record.fields = fields;
        record.layout = Some(Layout { size: round_up(size, align), align });
    }

    /// Lets a record without a tag go by the name of a typedef.
    pub fn name_record(&mut self, id: RecordId, name: &str) {
        self.records[id].name.get_or_insert_with(|| name.into());
    }
}

fn round_up(size: u64, align: u64) -> u64 {
    size.checked_next_multiple_of(align).unwrap_or(u64::MAX)
}
