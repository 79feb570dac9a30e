//! Folds `OpSpecConstantOp` and `OpSpecConstantComposite`. A folded constant keeps its id and its place.

use super::evaluate::{Scalar, evaluate};
use super::{push, start};
use crate::op::*;
use crate::{Instruction, Module, NumberType};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The most constituents that an instruction has room for.
const MOST_PARTS: u64 = 0xffff - 3;

/// Inserting into a null array spells the whole array out. Folding stops once it has added this many words.
const MOST_GROWTH: usize = 1 << 24;

/// The instruction that makes a constant.
#[derive(Clone)]
struct Value {
    opcode: u32,
    ty: u32,
    args: Rc<[u32]>,
}

struct Folder<'m, 'a> {
    module: &'m Module<'a>,
    words: Vec<u32>,
    constants: FxHashMap<u32, Value>,
    /// The ids of the constants that have been added, by opcode, type and operands.
    added: FxHashMap<(u32, u32, Rc<[u32]>), u32>,
}

pub fn fold(module: &Module) -> Vec<u32> {
    let mut folder =
        Folder { module, words: start(module), constants: FxHashMap::default(), added: FxHashMap::default() };
    for inst in &module.instructions {
        match folder.value(inst) {
            Some(value) => folder.define(inst.result, value),
            None => folder.words.extend_from_slice(module.words_of(inst)),
        }
    }
    folder.words
}

impl Folder<'_, '_> {
    fn value(&mut self, inst: &Instruction) -> Option<Value> {
        let known = || inst.args.iter().all(|id| self.constants.contains_key(id));
        let opcode = match inst.opcode {
            ConstantTrue..=ConstantComposite | ConstantNull | ConstantCompositeReplicateEXT | Undef => inst.opcode,
            SpecConstantComposite if known() => ConstantComposite,
            SpecConstantCompositeReplicateEXT if known() => ConstantCompositeReplicateEXT,
            SpecConstantOp if self.has_room() => {
                return self.operation(inst.arg(0), inst.result_type, inst.args_from(1));
            }
            _ => return None,
        };
        Some(Value { opcode, ty: inst.result_type, args: inst.args.into() })
    }

    fn has_room(&self) -> bool {
        self.words.len() < self.module.words.len() + MOST_GROWTH
    }

    fn define(&mut self, id: u32, value: Value) {
        push(&mut self.words, value.opcode, &[&[value.ty, id], &value.args]);
        self.constants.insert(id, value);
    }

    fn add(&mut self, value: Value) -> Option<u32> {
        let key = (value.opcode, value.ty, value.args.clone());
        if let Some(&id) = self.added.get(&key) {
            return Some(id);
        }
        let id = Some(self.words[3]).filter(|_| self.has_room())?;
        self.words[3] = id.checked_add(1)?;
        self.added.insert(key, id);
        self.define(id, value);
        Some(id)
    }

    fn get(&self, id: u32) -> Option<Value> {
        self.constants.get(&id).cloned()
    }

    fn operation(&mut self, opcode: u32, ty: u32, args: &[u32]) -> Option<Value> {
        match (opcode, args) {
            (CompositeExtract, [whole, path @ ..]) => {
                path.iter().try_fold(self.get(*whole)?, |value, &index| self.part(&value, index))
            }
            (CompositeInsert, [object, whole, path @ ..]) => self.insert(*object, self.get(*whole)?, path),
            (VectorShuffle, [a, b, picks @ ..]) => {
                let (a, b) = (self.get(*a)?, self.get(*b)?);
                let split = self.length(a.ty)?;
                let parts = picks.iter().map(|&pick| match pick {
                    u32::MAX => {
                        Some(Value { opcode: ConstantNull, ty: self.module.def(ty).arg(0), args: Rc::default() })
                    }
                    _ if pick < split => self.part(&a, pick),
                    _ => self.part(&b, pick - split),
                });
                let parts = parts.collect::<Option<_>>()?;
                self.composite(ty, parts)
            }
            (Select, &[condition, a, b])
                if self.get(condition).is_some_and(|value| self.length(value.ty).is_none()) =>
            {
                self.get(if self.scalar(&self.get(condition)?)?.bits != 0 { a } else { b })
            }
            _ => self.lanewise(opcode, ty, args),
        }
    }

    fn lanewise(&mut self, opcode: u32, ty: u32, args: &[u32]) -> Option<Value> {
        let operands: Vec<Value> = args.iter().map(|&id| self.get(id)).collect::<Option<_>>()?;
        let lane = |ty: u32, operands: &[Value]| {
            let operands: Vec<Scalar> = operands.iter().map(|value| self.scalar(value)).collect::<Option<_>>()?;
            let number = self.number_type(ty)?;
            let (bits, mut args) = (evaluate(opcode, number, &operands)?, Vec::new());
            if self.module.def(ty).opcode == TypeBool {
                return Some(Value {
                    opcode: if bits != 0 { ConstantTrue } else { ConstantFalse },
                    ty,
                    args: Rc::default(),
                });
            }
            number.push(bits, &mut args);
            Some(Value { opcode: Constant, ty, args: args.into() })
        };
        let vector = self.module.def(ty);
        if vector.opcode != TypeVector {
            return lane(ty, &operands);
        }
        let lanes = (0..self.length(ty)?).map(|index| {
            lane(vector.arg(0), &operands.iter().map(|value| self.part(value, index)).collect::<Option<Vec<_>>>()?)
        });
        let lanes = lanes.collect::<Option<_>>()?;
        self.composite(ty, lanes)
    }

    fn insert(&mut self, object: u32, whole: Value, path: &[u32]) -> Option<Value> {
        let mut levels = vec![whole];
        for &index in path {
            levels.push(self.part(levels.last()?, index)?);
        }
        let mut value = self.get(object)?;
        for (level, &index) in levels.iter().zip(path).rev() {
            let mut parts: Vec<u32> = match level.opcode {
                ConstantComposite => level.args.to_vec(),
                _ => (0..self.length(level.ty)?)
                    .map(|index| self.add(self.part(level, index)?))
                    .collect::<Option<_>>()?,
            };
            *parts.get_mut(index as usize)? = self.add(value)?;
            value = Value { opcode: ConstantComposite, ty: level.ty, args: parts.into() };
        }
        Some(value)
    }

    fn composite(&mut self, ty: u32, parts: Vec<Value>) -> Option<Value> {
        let args = parts.into_iter().map(|part| self.add(part)).collect::<Option<_>>()?;
        Some(Value { opcode: ConstantComposite, ty, args })
    }

    /// The number of parts of a composite type, if a constant can list them all.
    fn length(&self, ty: u32) -> Option<u32> {
        let ty = self.module.def(ty);
        let length = match ty.opcode {
            TypeVector | TypeMatrix => ty.arg(1).into(),
            TypeStruct => ty.args.len() as u64,
            TypeArray => self.scalar(&self.get(ty.arg(1))?)?.bits,
            _ => return None,
        };
        (length <= MOST_PARTS).then_some(length as u32)
    }

    fn part(&self, whole: &Value, index: u32) -> Option<Value> {
        let ty = self.module.def(whole.ty);
        match whole.opcode {
            ConstantComposite => self.get(*whole.args.get(index as usize)?),
            ConstantCompositeReplicateEXT => self.get(*whole.args.first()?),
            ConstantNull | Undef => match ty.opcode {
                TypeStruct => Some(Value { ty: *ty.args.get(index as usize)?, ..whole.clone() }),
                TypeVector | TypeMatrix | TypeArray => Some(Value { ty: ty.arg(0), ..whole.clone() }),
                _ => None,
            },
            _ => None,
        }
    }

    /// A Boolean counts as an integer of one bit.
    fn number_type(&self, ty: u32) -> Option<NumberType> {
        match self.module.def(ty) {
            ty if ty.opcode == TypeBool => Some(NumberType::Int { width: 1, signed: false }),
            ty => NumberType::declared_by(ty.opcode, ty.args).filter(|number| (1..=64).contains(&number.width())),
        }
    }

    fn scalar(&self, value: &Value) -> Option<Scalar> {
        let bits = match value.opcode {
            ConstantTrue => 1,
            ConstantFalse | ConstantNull | Constant => NumberType::bits(&value.args),
            _ => return None,
        };
        Some(Scalar { ty: self.number_type(value.ty)?, bits })
    }
}
