//! Keeps variables statically used after the code that used them is gone.

use chiaro_ir::{Builtin, GlobalKind, Op, Type, Value};
use chiaro_spirv_words::op;

use super::code::Operands;
use super::memory::Place;
use super::{Id, Writer};

impl Writer<'_> {
    /// Starts an entry's function by naming what it mentions and no instruction uses.
    pub(super) fn mention_unused(&mut self) {
        let Some(entry) = self.entry.filter(|it| !it.mentioned.is_empty() || !it.mentioned_builtins.is_empty()) else {
            return;
        };
        let (func, mut used, mut builtins) =
            (self.func, rustc_hash::FxHashSet::default(), entry.mentioned_builtins.clone());
        for (value, inst) in func.values().zip(&func.insts) {
            used.extend(func.args(value).iter().filter_map(|arg| arg.as_global()));
            if matches!(inst.op, Op::SystemValue | Op::SystemState) {
                builtins.retain(|&builtin| builtin != Builtin::from_imm(inst.imm));
            }
        }
        for &global in entry.mentioned.iter().filter(|id| !used.contains(*id)) {
            let (ty, value) = (self.cx.global(global).ty, Value::global(global));
            if matches!(self.cx.global(global).kind, GlobalKind::Resource(_)) {
                let (pointer, ty) = self.first_descriptor(value);
                self.mention(pointer, ty);
            } else if ty.is_pointer() {
                let place = self.global_place(global);
                self.mention_place(&place);
            } else {
                let (id, ty) = (self.value(value), self.ty(ty));
                self.mention(id, ty);
            }
        }
        for builtin in builtins {
            self.system_place(builtin, Type::U32).iter().for_each(|place| self.mention_place(place));
        }
    }

    fn mention_place(&mut self, place: &Place) {
        if place.indices.is_empty() && !self.descriptors.heaps.contains(&place.base) {
            let pointee = self.type_in(place.stored, place.form);
            let ty = self.out.pointer_type(place.class, pointee);
            self.mention(place.base, ty);
        }
    }

    fn mention(&mut self, id: Id, ty: Id) {
        self.action(op::CopyObject, ty, Operands(&[id], &[], &[]));
    }
}
