//! Transform feedback: the buffer, offset and stride of each output.

use std::collections::BTreeMap;

use chiaro_ir::module::ForeignDecoration;
use chiaro_ir::{GlobalKind, Module, Space};
use chiaro_source::{Result, Span};
use chiaro_spirv_words::decoration::{Offset, XfbBuffer, XfbStride};
use chiaro_spirv_words::execution_mode::Xfb;

use super::decoration;
use crate::parse::Layout;
use crate::shader::{Parser, Shader};
use crate::word::Qualifier as Q;

fn literal(decorations: &[ForeignDecoration], number: u32) -> Option<u32> {
    decorations.iter().find(|it| it.number == number)?.literals.first().copied()
}

impl Parser<'_, '_, '_> {
    /// Notes what an output's layout says, and gives the buffer that it is about.
    pub(super) fn feedback_buffer(&mut self, layout: &Layout, at: Span) -> Result<u32> {
        let buffer =
            layout.value("xfb_buffer").or_else(|| self.s.interface.said(Q::OUT).value("xfb_buffer")).unwrap_or(0);
        if layout.0.iter().any(|item| item.0.starts_with("xfb_")) {
            self.add_mode(Xfb, &[]);
        }
        let stride = layout.value("xfb_stride");
        if stride.is_some_and(|stride| *self.s.interface.feedback_strides.entry(buffer).or_insert(stride) != stride) {
            bail!(at, "buffer {buffer} already has another stride");
        }
        Ok(buffer)
    }

    pub(super) fn feedback_decorations(&mut self, layout: &Layout, at: Span) -> Result<Vec<ForeignDecoration>> {
        let buffer = decoration(XfbBuffer, &[self.feedback_buffer(layout, at)?]);
        Ok([buffer].into_iter().chain(layout.value("xfb_offset").map(|offset| decoration(Offset, &[offset]))).collect())
    }
}

impl Shader<'_> {
    /// Gives each output its buffer's stride, which unless it is stated is just enough for what the buffer captures.
    pub(super) fn assign_feedback_strides(&mut self, module: &mut Module) -> Result<()> {
        let captures = module.entries[0].modes.iter().any(|mode| mode.number == Xfb);
        let (types, mut needed) = (&module.cx.types, BTreeMap::<u32, (u32, u32)>::new());
        for global in &module.cx.globals {
            let GlobalKind::Varying(varying) = &global.kind else { continue };
            let Some(buffer) = literal(&varying.decorations, XfbBuffer) else { continue };
            let members = types.as_struct(types.innermost(global.ty.pointee())).map_or(&[][..], |it| &it.members);
            let parts = members.iter().map(|member| (member.ty, &member.decorations));
            for (ty, decorations) in parts.chain([(global.ty.pointee(), &varying.decorations)]) {
                let Some(offset) = literal(decorations, Offset) else { continue };
                let (layout, (end, align)) =
                    (self.interface.sizes.of(types, ty, true), needed.entry(buffer).or_default());
                let size = layout.size.checked_next_multiple_of(layout.align).unwrap_or(u32::MAX);
                (*end, *align) = (offset.saturating_add(size).max(*end), layout.align.max(*align));
                if self.interface.feedback_strides.get(&buffer).is_some_and(|stride| *end > *stride) {
                    bail!(global.loc, "'{}' does not fit in the stride of buffer {buffer}", global.name);
                }
            }
        }
        for global in module.cx.globals.iter_mut().filter(|global| global.ty.space() == Some(Space::Output)) {
            let GlobalKind::Varying(varying) = &mut global.kind else { continue };
            varying.decorations.retain(|it| captures || it.number != XfbBuffer);
            let Some(buffer) = literal(&varying.decorations, XfbBuffer) else { continue };
            let implied = needed.get(&buffer).and_then(|&(end, align)| end.checked_next_multiple_of(align));
            let stride = self.interface.feedback_strides.get(&buffer).copied().or(implied).unwrap_or(0);
            varying.decorations.push(decoration(XfbStride, &[stride]));
        }
        Ok(())
    }
}
