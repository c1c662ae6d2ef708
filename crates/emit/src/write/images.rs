//! Reads and writes of pixels that no sampler keeps inside their image.

use clarify_ir::{ImageKind, Inst, SourceType};
use clarify_launch::image_extents;
use itertools::Itertools;

use super::Writer;
use super::calls::grouped;
use crate::Refusal;
use crate::hazards::Hazard;
use crate::twin::{COORDINATE_BITS, Referent};

impl Writer<'_> {
    pub fn checked_pixel_call(&mut self, inst: Inst) -> Result<(), Refusal> {
        let overload = self.plan.callee(inst);
        let (call, args) = (self.call(inst, overload, None)?, grouped(overload, &self.function.insts[inst].args));
        let (SourceType::Image(kind, _), Some(image)) = (&overload.params[0], self.plan.argument_of(args[0][0])) else {
            unreachable!("the call has named its image")
        };
        let sampler = (overload.params[1] == SourceType::Sampler).then(|| args[1][0]);
        let (normalized, addresses) =
            match sampler.map(|value| (self.function.as_const(value), self.plan.argument_of(value))) {
                Some((None, Some(argument))) => {
                    (format!("{}.x", self.room(argument)), format!("{}.y", self.room(argument)))
                }
                other => ((other.and_then(|it| it.0).unwrap_or(0) & 1).to_string(), "0".to_owned()),
            };
        let mut extents = image_extents(*kind, ["width", "height", "depth", "array_size"]);
        // A sampler always takes the nearest layer.
        if sampler.is_some() && matches!(kind, ImageKind::LineArray | ImageKind::PlaneArray | ImageKind::DepthArray) {
            extents.pop();
        }
        let (mut inside, mut detail) = (Vec::new(), Vec::new());
        for ((axis, extent), &coordinate) in (0..).zip(extents).zip(args[1 + usize::from(sampler.is_some())]) {
            let (extent, mut at) = (format!("(int)get_image_{extent}(a{image})"), self.value(coordinate));
            if self.function.ty(coordinate).is_float() {
                at = format!("({at} * ({normalized} ? {extent} : 1))");
                // The far edge counts as inside, as it does for a linear filter.
                inside.push(format!("{at} >= 0 && {at} <= {extent}"));
                at = format!("convert_int_sat_rtn({at})");
            } else {
                inside.push(format!("{at} < (uint){extent}"));
            }
            let (half, shift) = (1 << (COORDINATE_BITS - 1), axis * COORDINATE_BITS);
            detail.push(format!("(ulong)(clamp((int){at}, -{half}, {half} - 1) & (2 * {half} - 1)) << {shift}"));
        }
        let fault = self.fault(inst, Hazard::Outside, Referent::Image(image), &detail.join(" | "));
        let inside = inside.iter().format(" && ");
        put!(self, "if ({addresses} || ({inside})) {call} else {{ {fault} {} }}", self.zero_results(inst));
        Ok(())
    }
}
