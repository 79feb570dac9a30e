//! Global structs that hold resources. Each resource becomes a global of its own, and the rest stays in a block.

use chiaro_hlsl_decl::{Target, Ty, TyKind, Unit, Variable};
use chiaro_ir::resource::StructPlace;
use chiaro_ir::{Builder, Context, GlobalId, GlobalKind, StructType, Type, Types, Value};
use chiaro_source::{Diagnostic, Result};
use rustc_hash::FxHashMap;

use super::resource;
use crate::annotations::register_letter;

/// Far more than a pipeline binds through one variable.
const MOST_RESOURCES: u32 = 1 << 12;

/// The types of what is left of structs once their objects are taken out.
#[derive(Default)]
pub struct DataTypes(FxHashMap<Ty, Option<Type>>);

impl DataTypes {
    /// `None` if nothing is left. Direct3D keeps a struct even then, as it starts a register.
    pub fn of(&mut self, unit: &mut Unit, ir: &mut Types, ty: Ty) -> Option<Type> {
        if !unit.types.has_objects(ty) {
            return Some(unit.ir_type(ir, ty));
        }
        if let Some(&known) = self.0.get(&ty) {
            return known;
        }
        let data = match unit.types.kind(ty) {
            TyKind::Array(element, length) => {
                self.of(unit, ir, element).map(|element| ir.array(element, length.unwrap_or(0)))
            }
            TyKind::Struct(_) => self.of_struct(unit, ir, ty),
            _ => None,
        };
        self.0.insert(ty, data);
        data
    }

    fn of_struct(&mut self, unit: &mut Unit, ir: &mut Types, ty: Ty) -> Option<Type> {
        let whole = unit.ir_type(ir, ty);
        let mut definition = ir.as_struct(whole)?.clone();
        let mut data: Vec<Option<Type>> = Vec::new();
        let mut follows_data = false;
        for member in members(unit, ty) {
            let left = self.of(unit, ir, member.ty).or_else(|| {
                let empty = || StructType { name: "resources".into(), ..StructType::default() };
                keeps_a_place(unit, member.ty, follows_data).then(|| ir.new_struct(empty()))
            });
            follows_data |= left.is_some();
            data.push(left);
        }
        definition.has_base &= data[0].is_some();
        let kept = std::mem::take(&mut definition.members).into_iter().zip(data);
        let members: Vec<_> = kept.filter_map(|(member, ty)| Some(chiaro_ir::Member { ty: ty?, ..member })).collect();
        (!members.is_empty() || unit.options.target == Target::Dxil)
            .then(|| ir.new_struct(StructType { members, ..definition }))
    }
}

/// Whether a member that has only resources leaves an empty struct behind: in Direct3D an array starts a register.
fn keeps_a_place(unit: &Unit, ty: Ty, follows_data: bool) -> bool {
    follows_data && unit.options.target == Target::Dxil && matches!(unit.types.kind(ty), TyKind::Array(..))
}

/// The variables behind the members of a struct in the IR. A base class has no name.
fn members(unit: &Unit, ty: Ty) -> Vec<Variable> {
    let Some(definition) = unit.types.as_struct(ty) else { return Vec::new() };
    let base = definition.base.map(|ty| Variable { ty, ..Variable::default() });
    base.into_iter()
        .chain(definition.fields.chunk_by(|a, b| a.slot == b.slot).map(|sharing| sharing[0].variable.clone()))
        .collect()
}

/// How many resources a type holds, saturating.
fn count_resources(unit: &Unit, ty: Ty) -> u32 {
    match unit.types.kind(ty) {
        _ if !unit.types.has_objects(ty) => 0,
        TyKind::Array(element, length) => count_resources(unit, element).saturating_mul(length.unwrap_or(u32::MAX)),
        TyKind::Struct(_) => {
            members(unit, ty).iter().fold(0, |sum, member| sum.saturating_add(count_resources(unit, member.ty)))
        }
        _ => 1,
    }
}

/// How to put a struct together from its parts.
pub struct Mixed {
    ty: Ty,
    /// In the order of the struct.
    parts: Vec<Part>,
}

/// One member or element, and the indices that lead to it on each side.
struct Part {
    /// A resource's global, or else the struct's data.
    source: Option<GlobalId>,
    from: Vec<u32>,
    to: Vec<u32>,
}

impl Mixed {
    pub fn declare(unit: &mut Unit, cx: &mut Context, variable: &Variable) -> Result<Mixed> {
        let total =
            if unit.types.leaves(variable.ty) > 1 << 20 { u32::MAX } else { count_resources(unit, variable.ty) };
        if total > MOST_RESOURCES {
            return Err(Diagnostic::error(
                variable.span,
                format!("more than {MOST_RESOURCES} resources in one struct"),
            ));
        }
        let name = unit.names.text(variable.name).to_owned();
        let mut split =
            Split { unit, cx, variable, total, before: [0; 4], declared: FxHashMap::default(), parts: Vec::new() };
        split.part(variable, variable.ty, Path { name, ..Path::default() })?;
        Ok(Mixed { ty: variable.ty, parts: split.parts })
    }

    /// A new variable that holds the whole struct, or one of its members.
    pub fn gather(&self, unit: &mut Unit, b: &mut Builder, data: Option<Value>, member: Option<u32>) -> Value {
        let (ty, path) = (unit.ir_type(&mut b.cx.types, self.ty), member.as_slice());
        let whole = b.var(member.map_or(ty, |index| b.cx.types.part(ty, index)));
        let first = self.parts.partition_point(|part| *part.to < *path);
        for part in self.parts[first..].iter().take_while(|part| part.to.starts_with(path)) {
            let Some(root) = part.source.map(Value::global).or(data) else { continue };
            let source = part.from.iter().fold(root, |pointer, &index| b.access_at(pointer, index));
            let target = part.to[path.len()..].iter().fold(whole, |pointer, &index| b.access_at(pointer, index));
            b.copy(target, source);
        }
        whole
    }
}

#[derive(Clone, Default)]
struct Path {
    name: String,
    /// The indices from the whole variable, and from its data.
    whole: Vec<u32>,
    data: Vec<u32>,
    /// The index, length and resources per element of each array of structs on the way, where one global spans it.
    arrays: Vec<(u32, u32, u32)>,
}

struct Split<'a, 'u> {
    unit: &'a mut Unit<'u>,
    cx: &'a mut Context,
    variable: &'a Variable,
    total: u32,
    /// The resources of each class that have been passed.
    before: [u32; 4],
    declared: FxHashMap<String, GlobalId>,
    parts: Vec<Part>,
}

impl Split<'_, '_> {
    /// Gives whether the part has a place in the data.
    fn part(&mut self, member: &Variable, ty: Ty, path: Path) -> Result<bool> {
        let types = &self.unit.types;
        if !types.has_objects(ty) {
            self.parts.push(Part { source: None, from: path.data, to: path.whole });
            return Ok(true);
        }
        if types.as_struct(types.innermost(ty)).is_none() {
            return self.resource(member, ty, path).map(|()| false);
        }
        let step = |whole, data| {
            let mut inner = path.clone();
            inner.whole.push(whole);
            inner.data.push(data);
            inner
        };
        let mut with_data = 0;
        if let TyKind::Array(element, Some(length)) = types.kind(ty) {
            let stride = count_resources(self.unit, element);
            for index in 0..length {
                let mut inner = step(index, index);
                match self.unit.options.target {
                    Target::Dxil => inner.name += &format!(".{index}"),
                    Target::Spirv => inner.arrays.push((index, length, stride)),
                }
                with_data += u32::from(self.part(member, element, inner)?);
            }
        }
        for (member, index) in members(self.unit, ty).iter().zip(0..) {
            let mut inner = step(index, with_data);
            if member.name != chiaro_source::Symbol::EMPTY {
                inner.name += &format!(".{}", self.unit.names.text(member.name));
            }
            with_data +=
                u32::from(self.part(member, member.ty, inner)? || keeps_a_place(self.unit, member.ty, with_data > 0));
        }
        Ok(with_data > 0 || self.unit.options.target == Target::Dxil)
    }

    fn resource(&mut self, member: &Variable, ty: Ty, path: Path) -> Result<()> {
        let spanning = path.arrays.iter().rev().fold(ty, |ty, array| self.unit.types.array(ty, Some(array.1)));
        let mut global = resource::global(self.unit, self.cx, self.variable, member, spanning)?;
        let handle = self.cx.types.as_handle(self.cx.types.innermost(global.ty.pointee()));
        let (GlobalKind::Resource(resource), Some(handle)) = (&mut global.kind, handle) else { return Ok(()) };
        let binding = &mut resource.binding;
        let mut strides: Vec<u32> = path.arrays.iter().map(|array| array.2).collect();
        let mut inner = ty;
        while let TyKind::Array(element, _) = self.unit.types.kind(inner) {
            strides.push(count_resources(self.unit, element));
            inner = element;
        }
        let offset = self.before.iter().sum();
        resource.in_struct = Some(StructPlace { first: offset == 0, offset, strides, total: self.total });
        if self.unit.options.target == Target::Dxil {
            let own = binding.register_letter == Some(register_letter(handle.class));
            binding.register =
                binding.register.filter(|_| own).map(|first| first.saturating_add(self.before[handle.class as usize]));
            binding.register_letter = binding.register_letter.filter(|_| own);
        }
        self.before[handle.class as usize] += count_resources(self.unit, ty);
        global.name.clone_from(&path.name);
        let id = *self.declared.entry(path.name).or_insert_with(|| self.cx.add_global(global));
        self.parts.push(Part {
            source: Some(id),
            from: path.arrays.iter().map(|array| array.0).collect(),
            to: path.whole,
        });
        Ok(())
    }
}
