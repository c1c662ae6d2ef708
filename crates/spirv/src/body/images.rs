//! Reading, writing and asking about images.

use clarify_ir::{BinaryOp, CompareOp, Edge, ImageKind, Number, SourceType, Type as Scalar, Value, Values};
use rspirv::spirv::{ImageOperands, Op};
use smallvec::smallvec;

use super::Body;
use super::queries::{INT, SIZE};
use crate::error::Result;
use crate::stream::{Id, Instruction};
use crate::types::{Kind, number};

/// SPIR-V counts channel orders and types from 0, and OpenCL from these.
const FIRST_ORDER: u64 = 0x10B0;
const FIRST_TYPE: u64 = 0x10D0;
const SIGNED_TYPES: std::ops::Range<u64> = 0x10D7..0x10DA;

struct Image {
    kind: ImageKind,
    ty: SourceType,
    /// With its sampler, if it has one.
    values: Values,
}

pub fn lower(body: &mut Body, inst: &Instruction) -> Result<Option<Values>> {
    let ask = |body: &mut Body, name: &str, first: u64| -> Result<Values> {
        let answer = Image::new(body, inst.at(0)?)?.ask(body, name)?;
        Ok(smallvec![body.code.binary_const(BinaryOp::Sub, answer, first)])
    };
    Ok(Some(match inst.op {
        Op::ImageSampleExplicitLod | Op::ImageRead => access(body, inst, None, inst.after(2))?,
        Op::ImageWrite => access(body, inst, Some(inst.at(2)?), inst.after(3))?,
        Op::ImageQueryFormat => ask(body, "channel_data_type", FIRST_TYPE)?,
        Op::ImageQueryOrder => ask(body, "channel_order", FIRST_ORDER)?,
        Op::ImageQuerySize | Op::ImageQuerySizeLod => {
            let (image, (scalar, _)) = (Image::new(body, inst.at(0)?)?, body.symbols.types.numbers(inst.ty)?);
            let size = |name: &&str| image.ask(body, name).map(|size| body.code.resize(size, scalar, false));
            sizes(image.kind).iter().map(size).collect::<Result<_>>()?
        }
        _ => return Ok(None),
    }))
}

/// One for each coordinate.
fn sizes(kind: ImageKind) -> &'static [&'static str] {
    match kind {
        ImageKind::Line | ImageKind::Buffer => &["width"],
        ImageKind::LineArray => &["width", "array_size"],
        ImageKind::Plane | ImageKind::Depth => &["width", "height"],
        ImageKind::PlaneArray | ImageKind::DepthArray => &["width", "height", "array_size"],
        ImageKind::Volume => &["width", "height", "depth"],
    }
}

impl Image {
    fn new(body: &mut Body, id: Id) -> Result<Image> {
        let (Kind::Image(kind, access) | Kind::SampledImage(kind, access)) =
            body.symbols.types.get(body.type_of(id)?)?.kind
        else {
            refuse!("%{id} is not an image");
        };
        Ok(Image { kind, ty: SourceType::Image(kind, access), values: body.get(id)? })
    }

    fn ask(&self, body: &mut Body, name: &str) -> Result<Value> {
        let result = if name == "array_size" { SIZE } else { INT };
        Ok(body.call(&format!("get_image_{name}"), vec![self.ty.clone()], result, &self.values[..2])?[0])
    }
}

/// Reads a texel, or writes the one that is given.
fn access(body: &mut Body, inst: &Instruction, texel: Option<Id>, operands: &[u32]) -> Result<Values> {
    let (image, (axis, _)) = (Image::new(body, inst.at(0)?)?, body.numbers_of(inst.at(1)?)?);
    let (mut params, mut args) = (vec![image.ty.clone()], image.values.clone());
    let is_sampled = args.len() == 3;
    require!(axis == Scalar::I32 || axis == Scalar::F32 && is_sampled, "coordinates cannot have this type");
    require!(!is_sampled || texel.is_none(), "a sampled image cannot be written");
    params.extend(is_sampled.then_some(SourceType::Sampler));
    let (mut coordinates, count) = (body.get(inst.at(1)?)?, sizes(image.kind).len().next_power_of_two());
    coordinates.resize(count, body.code.constant(axis, 0));
    params.push(SourceType::Numbers(number(axis, true), count as u8));
    args.extend(coordinates);

    let (scalar, given) = texel.map_or_else(|| body.symbols.types.numbers(inst.ty), |texel| body.numbers_of(texel))?;
    let channels = if matches!(image.kind, ImageKind::Depth | ImageKind::DepthArray) { 1 } else { 4 };
    require!(
        matches!(scalar, Scalar::I32 | Scalar::F16 | Scalar::F32) && given == channels,
        "a texel cannot have this type"
    );
    args.extend(texel.map(|texel| body.get(texel)).transpose()?.unwrap_or_default());
    let call = |body: &mut Body, is_signed| {
        let colour = number(scalar, is_signed);
        let suffix =
            [(Number::Int, "i"), (Number::Uint, "ui"), (Number::Half, "h")].into_iter().find(|it| it.0 == colour);
        let (suffix, colour) = (suffix.map_or("f", |it| it.1), SourceType::Numbers(colour, channels));
        match texel {
            Some(_) => {
                body.call(&format!("write_image{suffix}"), [&params[..], &[colour]].concat(), SourceType::Void, &args)
            }
            None => body.call(&format!("read_image{suffix}"), params.clone(), colour, &args),
        }
    };
    let has = |flag: ImageOperands| operands.first().is_some_and(|flags| flags & flag.bits() != 0);
    if scalar.is_float() || has(ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND) {
        return call(body, has(ImageOperands::SIGN_EXTEND));
    }

    // Before SPIR-V 1.4, only the image says whether its integers have a sign.
    let ty = image.ask(body, "channel_data_type")?;
    let rank = body.code.binary_const(BinaryOp::Sub, ty, SIGNED_TYPES.start);
    let is_signed = body.code.compare_const(CompareOp::LtU, rank, SIGNED_TYPES.end - SIGNED_TYPES.start);
    let [signed, unsigned, done] = [(); 3].map(|()| body.code.function.add_block());
    body.code.branch(is_signed, signed, unsigned);
    for block in [signed, unsigned] {
        body.code.block = block;
        call(body, block == signed).map(|args| body.code.jump(Edge { target: done, args }))?;
    }
    body.code.block = done;
    Ok((0..if texel.is_some() { 0 } else { channels }).map(|_| body.code.function.add_param(done, scalar)).collect())
}
