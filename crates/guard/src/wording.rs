//! The words for a faulty access, which are the same on whichever device it was found.

use std::fmt;

use clarify_ir::{ImageKind, Kernel, Loc, Module, Op, Space};
use clarify_report::{Finding, Location, Rule, Severity};

pub struct Wording {
    pub rule: Rule,
    /// What the work-item does.
    pub deed: String,
    pub label: String,
    pub help: String,
    /// Further places, with their labels.
    pub others: Vec<(Loc, String)>,
}

/// The work-items of a launch. Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    /// `None` leaves the choice to the device.
    pub local: Option<[u64; 3]>,
}

impl Range {
    pub fn work_item(&self, id: [u64; 3]) -> String {
        format!("work-item {}", tuple(&id[..self.dimensions as usize]))
    }
}

/// An object, as one launch has it.
pub struct Target {
    pub kind: TargetKind,
    /// Empty for a literal or a temporary.
    pub name: String,
    pub size: u64,
    pub declared: Loc,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TargetKind {
    Null,
    /// None of the kernel's objects.
    Wild,
    /// An argument that points so many bytes into its memory.
    Buffer(usize, u64),
    LocalArgument(usize),
    Image(usize),
    NullArgument(usize),
    /// SVM that is no argument.
    Indirect,
    Variable(Space),
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (name, size) = (&self.name, bytes(self.size));
        match self.kind {
            TargetKind::Null | TargetKind::Wild => f.write_str("a null pointer"),
            TargetKind::Indirect => write!(f, "an SVM allocation of {size}"),
            TargetKind::Buffer(index, 0) => write!(f, "argument {index} (`{name}`), a buffer of {size}"),
            TargetKind::Buffer(index, offset) => {
                write!(
                    f,
                    "an SVM allocation of {size}, into which argument {index} (`{name}`) points at offset {offset}"
                )
            }
            TargetKind::LocalArgument(index) => {
                write!(f, "argument {index} (`{name}`), which has {size} of local memory")
            }
            TargetKind::Image(index) => write!(f, "argument {index} (`{name}`), an image"),
            TargetKind::NullArgument(index) => write!(f, "argument {index} (`{name}`), which is null"),
            TargetKind::Variable(space) if name.is_empty() => write!(f, "an unnamed {space} object of {size}"),
            TargetKind::Variable(space) => write!(f, "the {space} variable `{name}`, which has {size}"),
        }
    }
}

/// An access, in terms of the object that its pointer came from.
pub struct Touch {
    pub target: Target,
    pub offset: i64,
    pub bytes: u32,
    pub verb: &'static str,
}

pub fn verb(op: Op) -> &'static str {
    match (op.reads_memory(), op.writes_memory()) {
        (true, true) => "updates",
        (true, false) => "reads",
        (false, _) => "writes",
    }
}

impl Touch {
    fn wording(&self, rule: Rule, label: String, help: &str) -> Wording {
        let place = match self.target.kind {
            TargetKind::Wild => format!("address {:#x}, which is in none of the kernel's objects", self.offset),
            _ => format!("offset {} of {}", self.offset, self.target),
        };
        let deed = format!("{} {} at {place}", self.verb, bytes(self.bytes));
        Wording { rule, deed, label, help: help.to_owned(), others: declared(self.target.declared) }
    }

    fn is_of_variable(&self) -> bool {
        matches!(self.target.kind, TargetKind::Variable(_))
    }

    pub fn outside(&self) -> Wording {
        let (offset, size, whole) = (self.offset, i64::from(self.bytes), self.target.size);
        if self.target.kind == TargetKind::Wild {
            let help =
                "check how the pointer was computed and stored; if it points to SVM, pass it to `clSetKernelExecInfo`";
            return self.wording(Rule::OutOfBounds, "this pointer is wild".to_owned(), help);
        } else if whole == 0 {
            let help = "pass a buffer, or test the pointer first";
            return self.wording(Rule::OutOfBounds, "this pointer is null".to_owned(), help);
        }
        let label = if offset % size == 0 && whole.is_multiple_of(size as u64) {
            match whole / size as u64 - 1 {
                0 => format!("this is element {}, but only 0 is valid", offset / size),
                last => format!("this is element {}, but only 0 to {last} are valid", offset / size),
            }
        } else if offset < 0 {
            format!("this begins {} before the start", bytes(offset.unsigned_abs()))
        } else {
            format!("this ends {} past the end", bytes(offset as u64 + size as u64 - whole))
        };
        let help = match self.is_of_variable() {
            _ if offset < 0 => "test the index before the access, or clamp it",
            false => "test the index before the access, or have the host pass more memory",
            true => "test the index before the access, or declare the variable larger",
        };
        self.wording(Rule::OutOfBounds, label, help)
    }

    /// It reads what may only be written, or else the reverse.
    pub fn forbidden(&self, reads: bool) -> Wording {
        let (verb, flag) = if reads { ("reads", "CL_MEM_WRITE_ONLY") } else { ("writes", "CL_MEM_READ_ONLY") };
        let help = "create the buffer with CL_MEM_READ_WRITE";
        let mut wording = self.wording(Rule::BufferFlagViolation, format!("this {verb} the buffer"), help);
        wording.deed += &format!(" created {flag}");
        wording
    }

    pub fn misaligned(&self, align: u32, address: u64) -> Wording {
        let label = format!("the address is {} past a multiple of {align}", bytes(address % u64::from(align)));
        let help = match self.offset % i64::from(align) {
            0 if self.is_of_variable() => "declare the variable with `__attribute__((aligned(N)))`",
            0 => "the buffer itself is misaligned: align the host memory that it uses",
            _ => "use `vloadn` or `vstoren`, which need only the element's alignment, or a packed struct",
        };
        let mut wording = self.wording(Rule::MisalignedAccess, label, help);
        wording.deed += &format!(", but its type must be aligned to {align}");
        wording
    }
}

/// An image argument's extent in each coordinate, from its width, height, depth and layers.
pub fn image_extents<T: Copy>(kind: ImageKind, [width, height, depth, layers]: [T; 4]) -> Vec<T> {
    match kind {
        ImageKind::Line | ImageKind::Buffer => vec![width],
        ImageKind::LineArray => vec![width, layers],
        ImageKind::Plane | ImageKind::Depth => vec![width, height],
        ImageKind::PlaneArray | ImageKind::DepthArray => vec![width, height, layers],
        ImageKind::Volume => vec![width, height, depth],
    }
}

/// A read or write at the pixel `at` of the image that is this argument of the kernel.
pub fn outside_image(kernel: &Kernel, index: usize, extents: &[u32], at: [i32; 3], writes: bool) -> Wording {
    let (verb, help) = match writes {
        true => ("writes", "test the coordinates before the write"),
        false => {
            ("reads", "test the coordinates, or use a sampler with CLK_ADDRESS_CLAMP or CLK_ADDRESS_CLAMP_TO_EDGE")
        }
    };
    let (param, at, size) = (&kernel.params[index], tuple(&at[..extents.len()]), joined(extents, " x "));
    Wording {
        rule: Rule::OutOfBounds,
        deed: format!("{verb} pixel {at} of argument {index} (`{}`), an image of {size} pixels", param.name),
        label: "this is outside the image".to_owned(),
        help: help.to_owned(),
        others: declared(param.loc),
    }
}

impl Wording {
    /// `loc` is where the work-item `item` had the fault, which happened `count` times.
    pub fn finding(
        self,
        module: &Module,
        kernel: &Kernel,
        range: &Range,
        loc: Loc,
        item: [u64; 3],
        count: u64,
    ) -> Finding {
        let at = |(loc, label): (Loc, String)| module.locate(loc).map(|place| Location { label, ..place });
        let main = at((loc, self.label.clone())).or_else(|| at((kernel.loc, self.label)));
        let dimensions = range.dimensions as usize;
        let local = range.local.map(|local| format!(", in work-groups of {}", joined(&local[..dimensions], " x ")));
        let global = joined(&range.global[..dimensions], " x ");
        let plural = if global == "1" { "" } else { "s" };
        Finding {
            rule: self.rule,
            severity: if self.rule == Rule::DivisionByZero { Severity::Warning } else { Severity::Error },
            message: format!("in kernel `{}`, {} {}", kernel.name, range.work_item(item), self.deed),
            count,
            profiles: Vec::new(),
            locations: main.into_iter().chain(self.others.into_iter().filter_map(at)).collect(),
            notes: vec![format!("the launch has {global} work-item{plural}{}", local.unwrap_or_default())],
            help: Some(self.help),
        }
    }
}

pub fn declared(loc: Loc) -> Vec<(Loc, String)> {
    vec![(loc, "declared here".to_owned())]
}

fn joined(numbers: &[impl ToString], separator: &str) -> String {
    numbers.iter().map(ToString::to_string).collect::<Vec<_>>().join(separator)
}

pub fn tuple(numbers: &[impl ToString]) -> String {
    if let [only] = numbers { only.to_string() } else { format!("({})", joined(numbers, ", ")) }
}

fn bytes(count: impl Into<u64>) -> String {
    match count.into() {
        1 => "1 byte".to_owned(),
        count => format!("{count} bytes"),
    }
}
