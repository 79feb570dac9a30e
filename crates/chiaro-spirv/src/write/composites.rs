//! Building composites and taking them apart. A vector of one lane, and a matrix of one row, is the same as its part.

use chiaro_ir::immediate::lane_at;
use chiaro_ir::{Inst, Op, Scalar, Type, Value};
use chiaro_spirv_words::op;
use smallvec::{SmallVec, smallvec};

use super::code::Operands;
use super::{Id, Writer};

/// Whether SPIR-V has no composite for a type, because it has one part.
pub(super) fn is_its_part(ty: Type) -> bool {
    ty.is_numeric() && if ty.is_matrix() { ty.rows() == 1 } else { ty.lanes() == 1 }
}

impl Writer<'_> {
    pub(super) fn composite(&mut self, inst: Inst, args: &[Value]) -> Id {
        let (ty, from) = (self.ty(inst.ty), self.type_of(args[0]));
        match inst.op {
            Op::Construct => {
                let parts = self.ids(args);
                self.assemble(inst.ty, &parts)
            }
            Op::Splat => {
                let parts: SmallVec<[Id; 4]> = smallvec![self.value(args[0]); inst.ty.lanes() as usize];
                self.assemble(inst.ty, &parts)
            }
            Op::Extract | Op::ExtractDynamic if is_its_part(from) => self.value(args[0]),
            Op::Insert | Op::InsertDynamic if is_its_part(from) => self.value(args[1]),
            Op::Extract => self.extract_path(ty, args[0], inst.imm),
            Op::Insert => self.insert_path(ty, args[0], args[1], inst.imm),
            Op::ExtractDynamic => {
                let operands = [self.value(args[0]), self.any_sign(args[1])];
                self.op(op::VectorExtractDynamic, ty, &operands)
            }
            Op::InsertDynamic => {
                let operands = [self.value(args[0]), self.value(args[1]), self.any_sign(args[2])];
                self.op(op::VectorInsertDynamic, ty, &operands)
            }
            Op::Shuffle => self.shuffle(inst, args[0], args[1].present().unwrap_or(args[0])),
            _ => {
                let (if_true, if_false) = (self.value(args[1]), self.value(args[2]));
                let condition = match self.func.args_of(Op::Splat, args[0]) {
                    Some(scalar) if self.has_version(4) => scalar[0],
                    _ => args[0],
                };
                let (is_scalar, condition) = (self.type_of(condition).lanes() == 1, self.value(condition));
                self.select(inst.ty, condition, is_scalar, [if_true, if_false])
            }
        }
    }

    /// A composite from its parts.
    pub(super) fn assemble(&mut self, ty: Type, parts: &[Id]) -> Id {
        if let (true, &[only]) = (ty.is_numeric(), parts) {
            return only;
        }
        let type_id = self.ty(ty);
        let id = self.op(op::CompositeConstruct, type_id, parts);
        if !ty.is_vector() {
            self.aggregates.parts.insert(id, parts.to_vec());
        }
        id
    }

    /// A part of a composite.
    pub(super) fn part(&mut self, ty: Type, composite: Id, index: u32) -> Id {
        if is_its_part(ty) {
            return composite;
        }
        if let Some(parts) = self.aggregates.parts.get(&composite) {
            return parts[index as usize];
        }
        let part = self.ty(self.cx.types.part(ty, index));
        self.extract(part, composite, index)
    }

    /// A lane of a vector; a scalar is its own.
    pub(super) fn lane(&mut self, vector: Value, lane: u32) -> Id {
        let ty = self.type_of(vector);
        match self.func.args_of(Op::Construct, vector) {
            Some(parts) if parts.len() == ty.lanes() as usize => self.value(parts[lane as usize]),
            _ => {
                let id = self.value(vector);
                self.part(ty, id, lane)
            }
        }
    }

    fn extract_path(&mut self, ty: Id, mut composite: Value, index: u32) -> Id {
        let func = self.func;
        let is_pair = |value| func.definition(value).is_some_and(|it| (Op::Sample..=Op::TexelLoad).contains(&it.op));
        if is_pair(composite) && !self.type_of(composite).is_numeric() {
            return self.pairs[self.values[composite.index()] as usize][index as usize];
        }
        let mut path: SmallVec<[u32; 4]> = smallvec![index];
        while let Some(&[outer]) = func.args_of(Op::Extract, composite) {
            if is_pair(outer) || is_its_part(self.type_of(outer)) || path.len() == 8 {
                break;
            }
            path.insert(0, func.inst(composite).imm);
            composite = outer;
        }
        let composite = self.value(composite);
        self.op_with(op::CompositeExtract, ty, Operands(&[composite], &path, &[]))
    }

    /// Replaces a part; or the part of a part, where that is all that changed.
    fn insert_path(&mut self, ty: Id, composite: Value, mut part: Value, index: u32) -> Id {
        let func = self.func;
        let mut path: SmallVec<[u32; 2]> = smallvec![index];
        if let Some(&[old, inner]) = func.args_of(Op::Insert, part)
            && func.args_of(Op::Extract, old) == Some(&[composite])
            && func.inst(old).imm == index
            && !is_its_part(self.type_of(old))
        {
            path.push(func.inst(part).imm);
            part = inner;
        }
        let operands = [self.value(part), self.value(composite)];
        self.op_with(op::CompositeInsert, ty, Operands(&operands, &path, &[]))
    }

    fn shuffle(&mut self, inst: Inst, first: Value, second: Value) -> Id {
        let lanes: SmallVec<[u32; 4]> = (0..inst.ty.lanes()).map(|position| lane_at(inst.imm, position)).collect();
        let width = self.type_of(first).lanes();
        if width > 1 && self.type_of(second).lanes() > 1 && lanes.len() > 1 {
            let (ty, sources) = (self.ty(inst.ty), [self.value(first), self.value(second)]);
            return self.op_with(op::VectorShuffle, ty, Operands(&sources, &lanes, &[]));
        }
        let pick = |lane| if lane < width { self.lane(first, lane) } else { self.lane(second, lane - width) };
        let parts: SmallVec<[Id; 4]> = lanes.into_iter().map(pick).collect();
        self.assemble(inst.ty, &parts)
    }

    /// Before SPIR-V 1.4, a condition has the shape of the result, which is a scalar or a vector.
    fn select(&mut self, ty: Type, mut condition: Id, is_scalar: bool, sides: [Id; 2]) -> Id {
        if is_scalar && !self.has_version(4) {
            if ty.is_matrix() || self.cx.types.is_aggregate(ty) {
                let count = self.cx.types.part_count(ty).unwrap_or(0);
                let select_part = |index| {
                    let sides = sides.map(|side| self.part(ty, side, index));
                    self.select(self.cx.types.part(ty, index), condition, true, sides)
                };
                let parts: Vec<Id> = (0..count).map(select_part).collect();
                return self.assemble(ty, &parts);
            }
            if ty.lanes() > 1 {
                let lanes: SmallVec<[Id; 4]> = smallvec![condition; ty.lanes() as usize];
                let bools = self.ty(ty.with_element(Scalar::Bool));
                condition = self.shared(op::CompositeConstruct, bools, &lanes);
            }
        }
        let ty = self.ty(ty);
        self.op(op::Select, ty, &[condition, sides[0], sides[1]])
    }
}
