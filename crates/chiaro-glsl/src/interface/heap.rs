//! Descriptor heaps. A global that is decorated as a heap is an array that views it. A structured heap has no global
//! of its own: each use works out a byte offset, and indexes the view for the type that lies there.

use chiaro_front::Tokens;
use chiaro_ir::module::ForeignDecoration;
use chiaro_ir::resource::HandleFlags;
use chiaro_ir::{
    Global, GlobalKind, HandleType, Length, Op, Resource, Scalar, Shape, Space, StructType, Type, TypeKind, Value,
};
use chiaro_pp::{Token, TokenKind};
use chiaro_source::{Limit, Result, Span, Symbol};
use chiaro_spirv_words::decoration::{ArrayStrideIdEXT, BuiltIn};
use chiaro_spirv_words::{built_in, op};
use rustc_hash::FxHashMap;

use super::block::by_columns;
use super::{decoration, image_format};
use crate::check::{Expr, Form};
use crate::parse::{Declared, Qualifiers};
use crate::profile::Needs;
use crate::shader::{Entity, Parser};
use crate::word::Qualifier as Q;

pub const STRUCTURED: Needs = Needs::extension("EXT_structured_descriptor_heap");

#[derive(Default)]
pub struct Heaps {
    /// The members of each struct and block that a heap can hold.
    pub members: FxHashMap<Type, Vec<Declared>>,
    /// The layout and the qualifiers of each `buffer_type`, by its handle's type.
    pub buffers: FxHashMap<Type, (Resource, Q)>,
    /// By element, format, heap and memory qualifiers.
    views: FxHashMap<(Type, Option<u32>, Q), Value>,
    descriptor_sizes: FxHashMap<Type, Value>,
}

/// A byte offset, with what the nearest member says of the things there.
#[derive(Clone, Copy)]
pub struct HeapPlace {
    offset: Value,
    by_columns: bool,
    format: Option<u32>,
    descriptor_size: Option<u32>,
}

/// The size and the alignment of each struct that has been measured for one use.
type Measured = FxHashMap<Type, [Value; 2]>;

fn heap_decoration(is_samplers: bool) -> ForeignDecoration {
    decoration(BuiltIn, &[if is_samplers { built_in::SamplerHeapEXT } else { built_in::ResourceHeapEXT }])
}

impl Parser<'_, '_, '_> {
    fn stride_decoration(&mut self, stride: u32) -> ForeignDecoration {
        ForeignDecoration { number: ArrayStrideIdEXT, ids: vec![self.b.u32(stride)], ..ForeignDecoration::default() }
    }

    /// Decorates a declaration of descriptors if it is in a heap, and says whether it is.
    pub(super) fn place_in_heap(&mut self, declared: &mut Declared, handle: HandleType) -> Result<bool> {
        let (layout, at) = (&declared.qualifiers.layout, declared.name.span);
        let (stride, is_bound) = (layout.value("descriptor_stride"), layout.has("set") || layout.has("binding"));
        let by_default =
            |this: &Self| this.s.interface.said(declared.qualifiers.flags & Q::STORAGE).has("descriptor_heap");
        let is_array = self.b.cx.types.is_aggregate(declared.ty);
        if !(layout.has("descriptor_heap") || is_array && !is_bound && by_default(self)) {
            return if stride.is_some() { bail!(at, "'descriptor_stride' needs 'descriptor_heap'") } else { Ok(false) };
        }
        self.require(Needs::extension("EXT_descriptor_heap"), "descriptor_heap", at)?;
        if !is_array || is_bound || handle.flags.contains(HandleFlags::COMBINED) {
            bail!(at, "a heap holds arrays with no set or binding, and no combined samplers");
        } else if stride.is_some_and(|stride| !stride.is_power_of_two()) {
            bail!(at, "'descriptor_stride' must be a power of two");
        }
        declared.qualifiers.decorations.push(heap_decoration(handle.shape == Shape::Sampler));
        declared.qualifiers.decorations.extend(stride.map(|stride| self.stride_decoration(stride)));
        Ok(true)
    }

    /// Reads the value of `heap_offset`. Gives a constant, or else a variable that holds it.
    pub fn heap_offset(&mut self) -> Result<Value> {
        let expr = self.conditional_expression()?;
        let is_fixed = self.writable(&expr, expr.span).is_err() && self.result.is_none();
        if !expr.is_integer() || !is_fixed {
            bail!(expr.span, "a heap's offset is an integer that the shader cannot write");
        }
        let value = self.operand(&expr).map(|value| self.b.convert(value, Scalar::U32))?;
        Ok(self.specialised(value).unwrap_or_else(|| {
            let global =
                Global::new("heap_offset", Type::U32.pointer(Space::Private), GlobalKind::Variable(None), self.b.loc);
            let variable = Value::global(self.b.cx.add_global(global));
            self.b.store(variable, value);
            variable
        }))
    }

    /// A buffer reference or a buffer type that a heap's member defines in place. The member keeps no layout of it.
    pub fn inline_buffer(&mut self, qualifiers: &mut Qualifiers) -> Result<Type> {
        let name =
            if self.kind() == TokenKind::Word { self.advance() } else { Token { text: Symbol::EMPTY, ..self.token() } };
        if !self.s.profile.has(STRUCTURED) || !qualifiers.flags.intersects(Q::BUFFER | Q::UNIFORM) {
            bail!(name.span, "a block cannot be defined inside a struct or a block");
        }
        let mut own = qualifiers.clone();
        let is_placement = |item: &(String, _, _)| matches!(item.0.as_str(), "offset" | "descriptor_size");
        qualifiers.layout.0.retain(is_placement);
        own.layout.0.retain(|item| !is_placement(item));
        let is_reference = own.layout.has("buffer_reference");
        own.layout.0.extend((!is_reference).then(|| ("buffer_type".into(), None, name.span)));
        let (members, ty) = (self.members()?, self.b.cx.types.new_struct(StructType::default()));
        self.s.interface.members.insert(ty, members.iter().map(|member| member.qualifiers.flags).collect());
        let made = self.buffer_block(name, ty, &Declared { name, ty, qualifiers: own }, &members)?;
        Ok(if is_reference { self.b.cx.types.intern(TypeKind::Address(ty)) } else { made.ty })
    }

    /// Declares a `resourceheap` or a `samplerheap` block.
    pub(super) fn heap_block(&mut self, whole: Declared, is_named: bool, mut members: Vec<Declared>) -> Result<()> {
        let heap = whole.qualifiers.flags & Q::HEAP;
        self.allow_only(&whole.qualifiers, heap | Q::MEMORY, heap, "a heap")?;
        if self.b.cx.types.as_struct(whole.ty).is_none() {
            bail!(whole.name.span, "a heap's block cannot be an array");
        }
        let last = members.len() - 1;
        for (index, member) in members.iter_mut().enumerate() {
            self.allow_only(&member.qualifiers, heap | Q::BUFFER | Q::UNIFORM | Q::MEMORY, heap, "this member")?;
            let is_misplaced = |ty| {
                self.b.cx.types.as_handle(ty).is_some_and(|it| {
                    (it.shape == Shape::Sampler) != (heap == Q::SAMPLER_HEAP)
                        || it.flags.contains(HandleFlags::COMBINED)
                })
            };
            if self.holds(member.ty, &is_misplaced) {
                bail!(member.name.span, "samplers belong in a sampler heap, and other descriptors in a resource heap");
            } else if index < last && self.is_unsized(member.ty) {
                bail!(member.name.span, "only a heap's last member can have no length");
            }
            let order = whole.qualifiers.layout.0.iter().filter(|item| item.0.ends_with("_major"));
            member.qualifiers.layout.0.splice(0..0, order.cloned());
        }
        let fields = members.iter().map(|member| self.member(member)).collect();
        self.define(whole.ty, whole.name, StructType { members: fields, ..StructType::default() });
        let offset = whole.qualifiers.heap_offset.unwrap_or(self.b.u32(0));
        let named = members.iter().zip(0..).map(|(member, index)| (member.name, Some(index)));
        for (name, member) in if is_named { vec![(whole.name, None)] } else { named.collect() } {
            let form = Form::HeapBlock(offset, whole.ty, member);
            self.declare(
                name,
                Entity::Variable(Expr { ty: whole.ty, form, marks: whole.qualifiers.flags, span: name.span }),
            )?;
        }
        self.s.interface.heaps.members.insert(whole.ty, members);
        Ok(())
    }

    pub fn open_heap(&mut self, offset: Value, block: Expr, member: Option<u32>) -> Result<Expr> {
        let offset = if self.b.type_of(offset).is_pointer() { self.b.load(offset) } else { offset };
        let place = HeapPlace { offset, by_columns: true, format: None, descriptor_size: None };
        match member {
            Some(index) => self.heap_member(place, block, index),
            None => Ok(Expr { form: Form::Heap(place), ..block }),
        }
    }

    fn heap_members(&self, ty: Type) -> Vec<Declared> {
        self.s.interface.heaps.members.get(&ty).cloned().unwrap_or_default()
    }

    pub fn heap_member(&mut self, outer: HeapPlace, whole: Expr, index: u32) -> Result<Expr> {
        let members = self.heap_members(whole.ty);
        let Some(Declared { ty, qualifiers, .. }) = members.get(index as usize) else {
            bail!(whole.span, "a heap's structs must be defined after its extension is enabled");
        };
        let [start, ..] = self.place_members(&members[..=index as usize], &mut Measured::default());
        let place = HeapPlace {
            offset: self.b.apply(Op::IAdd, &[outer.offset, start]),
            by_columns: by_columns(&qualifiers.layout).unwrap_or(outer.by_columns),
            format: qualifiers.layout.last(image_format),
            descriptor_size: qualifiers.layout.value("descriptor_size"),
        };
        self.heap_part(place, Expr { ty: *ty, marks: whole.marks | qualifiers.flags & Q::MEMORY, ..whole })
    }

    /// `element` has the element's type.
    pub fn heap_element(&mut self, array: HeapPlace, element: Expr, index: Value) -> Result<Expr> {
        let [size, _] = self.measure(element.ty, array.descriptor_size, &mut Measured::default());
        let index = self.b.convert(index, Scalar::U32);
        let offset = self.b.apply(Op::UMad, &[index, size, array.offset]);
        self.heap_part(HeapPlace { offset, ..array }, element)
    }

    /// A variable that holds an array or a struct from a heap.
    pub fn heap_copy(&mut self, place: HeapPlace, whole: &Expr) -> Result<Value> {
        let Some(count) = self.b.cx.types.part_count(whole.ty).filter(|_| !self.holds_handles(whole.ty)) else {
            bail!(whole.span, "this can only be used one member at a time");
        };
        let copy = self.b.var(whole.ty);
        for index in 0..count {
            self.within(Limit::Instructions, self.b.func.insts.len() as u64)?;
            let (ty, position) = (self.b.cx.types.part(whole.ty, index), self.b.u32(index));
            let part = match self.b.cx.types.as_struct(whole.ty) {
                Some(_) => self.heap_member(place, whole.clone(), index)?,
                None => self.heap_element(place, Expr { ty, ..whole.clone() }, position)?,
            };
            let (target, operand) = (self.b.access(copy, position), self.operand(&part)?);
            self.store(target, operand);
        }
        Ok(copy)
    }

    /// What lies at a place: a descriptor, a value, or more parts.
    fn heap_part(&mut self, place: HeapPlace, part: Expr) -> Result<Expr> {
        let (ty, heap) = (part.ty, part.marks & Q::HEAP);
        if self.b.cx.types.is_aggregate(ty) {
            return Ok(Expr { form: Form::Heap(place), ..part });
        }
        let Some(handle) = self.b.cx.types.as_handle(ty) else {
            return self.heap_value(place, ty, heap, part.span).map(|value| Expr::value(ty, value, part.span));
        };
        let marks = (part.marks - heap) | self.s.interface.heaps.buffers.get(&ty).map_or(Q::empty(), |it| it.1);
        let view = self.view(ty, place.format, heap | marks & Q::VISIBLE);
        let pointer = self.b.access(view, place.offset);
        Ok(match handle.shape {
            Shape::Block => {
                self.opened(Expr { ty: handle.element, form: Form::Block(pointer, None), marks, span: part.span })
            }
            _ => Expr { marks, ..Expr::memory(ty, pointer, part.span) },
        })
    }

    fn heap_value(&mut self, place: HeapPlace, ty: Type, heap: Q, at: Span) -> Result<Value> {
        let element = match ty.element() {
            Some(Scalar::Bool) => Type::U32,
            Some(scalar) => Type::scalar(scalar),
            None if self.referent(ty).is_some() => ty,
            None => bail!(at, "a value of type '{}' in a heap is not supported", self.describe(ty)),
        };
        let (view, bytes) = (self.view(element, None, heap), self.bytes_of(element));
        let bytes = self.b.u32(bytes);
        let first = self.b.apply(Op::UDiv, &[place.offset, bytes]);
        let load = |(column, row)| {
            let position =
                self.b.u32(if place.by_columns { column * ty.lanes() + row } else { row * ty.rows() + column });
            let index = self.b.apply(Op::IAdd, &[first, position]);
            let pointer = self.b.access(view, index);
            let value = self.b.load(pointer);
            ty.element().map_or(value, |scalar| self.b.convert(value, scalar))
        };
        let scalars: Vec<Value> =
            (0..ty.rows()).flat_map(|column| (0..ty.lanes()).map(move |row| (column, row))).map(load).collect();
        Ok(self.gathered(ty, &scalars))
    }

    /// A heap as an array: of descriptors one byte apart, or of scalars.
    fn view(&mut self, element: Type, format: Option<u32>, marks: Q) -> Value {
        if let Some(&known) = self.s.interface.heaps.views.get(&(element, format, marks)) {
            return known;
        }
        let (array, mut decorations) = (
            self.b.cx.types.intern(TypeKind::Array(element, Length::Runtime)),
            vec![heap_decoration(marks.contains(Q::SAMPLER_HEAP))],
        );
        let (space, kind) = if self.b.cx.types.as_handle(element).is_some() {
            decorations.push(self.stride_decoration(1));
            let declared = self.s.interface.heaps.buffers.get(&element).map(|it| it.0.clone()).unwrap_or_default();
            (
                Space::Handle,
                GlobalKind::Resource(Resource {
                    image_format: format.or(Some(0)),
                    coherent: marks.intersects(Q::VISIBLE),
                    ..declared
                }),
            )
        } else {
            (Space::Uniform, GlobalKind::Variable(None))
        };
        let global = Global { decorations, ..Global::new("heap", array.pointer(space), kind, self.b.loc) };
        let view = Value::global(self.b.cx.add_global(global));
        self.s.interface.heaps.views.insert((element, format, marks), view);
        view
    }

    fn round_up(&mut self, size: Value, align: Value) -> Value {
        let minus_one = self.b.u32(u32::MAX);
        let spare = self.b.apply(Op::IAdd, &[align, minus_one]);
        let sum = self.b.apply(Op::IAdd, &[size, spare]);
        let units = self.b.apply(Op::UDiv, &[sum, align]);
        self.b.apply(Op::IMul, &[units, align])
    }

    /// Where the last of some members starts and ends, and the alignment of them all.
    fn place_members(&mut self, members: &[Declared], measured: &mut Measured) -> [Value; 3] {
        let [mut start, mut end, mut widest] = [0, 0, 1].map(|number| self.b.u32(number));
        for Declared { ty, qualifiers: Qualifiers { layout, .. }, .. } in members {
            let [size, align] = self.measure(*ty, layout.value("descriptor_size"), measured);
            start = match layout.value("offset") {
                Some(offset) => self.b.u32(offset),
                None => self.round_up(end, align),
            };
            (end, widest) = (self.b.apply(Op::IAdd, &[start, size]), self.b.apply(Op::UMax, &[widest, align]));
        }
        [start, end, widest]
    }

    /// A type's size and alignment. The layout is `scalar`, with each descriptor aligned to its size.
    fn measure(&mut self, ty: Type, descriptor_size: Option<u32>, measured: &mut Measured) -> [Value; 2] {
        match self.b.cx.types.kind(ty) {
            TypeKind::Handle(_) if let Some(size) = descriptor_size => [self.b.u32(size); 2],
            TypeKind::Handle(_) if let Some(&size) = self.s.interface.heaps.descriptor_sizes.get(&ty) => [size; 2],
            TypeKind::Handle(_) => {
                let descriptor = self.b.cx.constants.undef(ty);
                let size = self.foreign_constant(op::ConstantSizeOfEXT, Type::U32, &[descriptor], 0);
                self.s.interface.heaps.descriptor_sizes.insert(ty, size);
                [size; 2]
            }
            TypeKind::Array(element, length) => {
                let [size, align] = self.measure(element, descriptor_size, measured);
                let count = match length {
                    Length::Specialised(global) => self.b.convert(Value::global(global), Scalar::U32),
                    _ => self.b.u32(self.b.cx.types.part_count(ty).unwrap_or(0)),
                };
                [self.b.apply(Op::IMul, &[size, count]), align]
            }
            TypeKind::Struct(_) if let Some(&known) = measured.get(&ty) => known,
            TypeKind::Struct(_) => {
                let [_, end, align] = self.place_members(&self.heap_members(ty), measured);
                *measured.entry(ty).or_insert([self.round_up(end, align), align])
            }
            _ => {
                let layout = self.s.interface.sizes.of(&self.b.cx.types, ty, true);
                [layout.size, layout.align].map(|number| self.b.u32(number))
            }
        }
    }
}
