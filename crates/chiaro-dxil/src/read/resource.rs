//! Resource declarations, and the handles that lead back to them.

use chiaro_dxil_module::{self as dx, Body, DxOp, FieldAnnotation, Properties, ResourceClass, ResourceKind, Shader};
use chiaro_ir::layout::{Layouts, Rules};
use chiaro_ir::resource::{HandleFlags, ResourceRole};
use chiaro_ir::{
    Binding, Context, Flags, Global, GlobalKind, HandleClass, HandleType, Length, Member, Op, Resource, Scalar, Shape,
    Space, StructType, Type, TypeKind, Value,
};
use chiaro_source::{Loc, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::function::Reader;
use super::token::holds_handle;
use super::{Unit, refuse};
use crate::resource::kind_of;

const UNBOUND: u32 = dx::Resource::UNBOUND;

/// A declared resource, by class and range id, or all heap resources that have the same properties.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Declared(ResourceClass, usize),
    Heap([u32; 2]),
}

/// The terms of an index into an array of resources, each with its stride.
type Index = SmallVec<[(dx::Value, u32); 2]>;

struct Origin {
    key: Key,
    index: Index,
    /// What the index counts from.
    first: u32,
    is_non_uniform: bool,
}

/// How the code reaches a buffer's contents.
#[derive(Clone, Copy, Default)]
struct Usage {
    has_variable_offsets: bool,
    /// The widths of the scalars that it moves, as a set of bits.
    widths: u32,
}

/// A handle's type, and whether its buffer is read as an array of words and not as it was declared.
#[derive(Clone, Copy)]
pub struct View {
    pub handle: HandleType,
    pub is_words: bool,
}

#[derive(Default)]
pub struct Resources {
    usages: FxHashMap<Key, Usage>,
    views: FxHashMap<Key, View>,
    globals: FxHashMap<Key, Value>,
    /// Whether some handle is stored, passed or chosen, so that handles are read as numbers too.
    pub are_tokens: bool,
    uses_heap: bool,
    /// The properties of those handles. All resources that have the same get one type.
    chosen: FxHashSet<[u32; 2]>,
}

/// What a pointer starts from, and its index among the innermost elements of the arrays there.
pub fn element_of(llvm: &dx::Module, body: &Body, mut pointer: dx::Value) -> (dx::Value, Index) {
    let (types, mut terms) = (&llvm.types, Index::new());
    for _ in 0..MOST_DIMENSIONS {
        let (base, indices) =
            match (pointer.as_inst().map(|inst| (body.inst(inst).op, body.operands(inst))), llvm.constants.of(pointer))
            {
                (Some((dx::Op::GetElementPtr { .. }, [base, _, indices @ ..])), _) => (*base, indices),
                (_, Some(dx::Constant::Expression(dx::Op::GetElementPtr { .. }, operands))) if operands.len() > 2 => {
                    (operands[0], &operands[2..])
                }
                _ => break,
            };
        let mut ty = types.pointee(llvm.type_in(body, base)).unwrap_or_default();
        for &index in indices {
            ty = types.get(ty).parts().next().unwrap_or(ty);
            let sizes = [ty, types.without_arrays(ty)].map(|ty| types.size(ty, false));
            terms.push((index, sizes[0].checked_div(sizes[1]).unwrap_or(1) as u32));
        }
        pointer = base;
    }
    (pointer, terms)
}

const MOST_DIMENSIONS: u32 = 64;

fn stated_properties(llvm: &dx::Module, constant: dx::Value) -> Option<[u32; 2]> {
    Some([llvm.constants.member_int(constant, 0)? as u32, llvm.constants.member_int(constant, 1)? as u32])
}

/// Properties without what may differ between handles of one type: alignment, coherence and a counter.
fn likeness([basic, detail]: [u32; 2]) -> [u32; 2] {
    let is_sampler = Properties([basic, detail]).kind() == ResourceKind::Sampler;
    [basic & if is_sampler { u32::MAX } else { 0x30FF }, detail]
}

fn origin(llvm: &dx::Module, shader: &Shader, body: &Body, handle: dx::Value) -> Option<Origin> {
    let constants = &llvm.constants;
    let (mut properties, mut call) = (None, body.as_dx(handle)?);
    while let (DxOp::AnnotateHandle, &[inner, stated]) = call {
        properties = stated_properties(llvm, stated);
        call = body.as_dx(inner).filter(|_| inner < handle)?;
    }
    let find = |matches: &dyn Fn(&dx::Resource) -> bool| {
        let in_class = |&class: &ResourceClass| Some((class, shader.resources(class).iter().position(matches)?));
        ResourceClass::ALL.iter().find_map(in_class)
    };
    let ((class, id), index, non_uniform) = match call {
        (DxOp::CreateHandle, &[class, id, index, non_uniform]) => (
            (ResourceClass::from_number(constants.as_int(class)?)?, constants.as_int(id)? as usize),
            index,
            non_uniform,
        ),
        (DxOp::CreateHandleFromBinding, &[binding, index, non_uniform]) => {
            let stated = [0, 1, 2, 3].map(|field| constants.member_int(binding, field).unwrap_or(0) as u32);
            (find(&|resource| resource.binding() == stated)?, index, non_uniform)
        }
        (DxOp::CreateHandleFromHeap, &[index, _, non_uniform]) => {
            let is_non_uniform = !constants.is_zero(non_uniform);
            return Some(Origin {
                key: Key::Heap(properties?),
                index: smallvec![(index, 1)],
                first: 0,
                is_non_uniform,
            });
        }
        (DxOp::CreateHandleForLib, &[loaded]) => {
            let pointer = *body.operands(loaded.as_inst()?).first()?;
            let (variable, index) = element_of(llvm, body, pointer);
            let (class, id) =
                variable.as_global().and_then(|variable| find(&|resource| resource.global == Some(variable)))?;
            let is_non_uniform =
                body.attachments.iter().any(|it| pointer == it.inst.into() && it.kind == "dx.nonuniform");
            return Some(Origin { key: Key::Declared(class, id), index, first: 0, is_non_uniform });
        }
        _ => return None,
    };
    let (first, is_non_uniform) = (shader.resources(class).get(id)?.register, !constants.is_zero(non_uniform));
    Some(Origin { key: Key::Declared(class, id), index: smallvec![(index, 1)], first, is_non_uniform })
}

impl Resources {
    pub fn survey(llvm: &dx::Module, shader: &Shader) -> Resources {
        let mut resources = Resources::default();
        for (body, inst) in llvm.bodies().flat_map(|(_, body)| body.insts().map(move |inst| (body, inst))) {
            let Some((op, args)) = body.as_dx(inst) else {
                let is_moved =
                    matches!(body.inst(inst).op, dx::Op::Store { .. } | dx::Op::Call | dx::Op::Phi | dx::Op::Select);
                resources.are_tokens |= is_moved
                    && body
                        .operands(inst)
                        .iter()
                        .any(|&it| it.as_function().is_none() && holds_handle(&llvm.types, llvm.type_in(body, it)));
                continue;
            };
            resources.uses_heap |= op == DxOp::CreateHandleFromHeap;
            if op == DxOp::AnnotateHandle && origin(llvm, shader, body, inst.into()).is_none() {
                resources.are_tokens = true;
                resources.chosen.extend(stated_properties(llvm, args[1]).map(likeness));
            }
            let offset = match op {
                DxOp::CBufferLoadLegacy | DxOp::CBufferLoad => args[1],
                DxOp::AtomicBinOp => args[3],
                DxOp::BufferLoad
                | DxOp::BufferStore
                | DxOp::RawBufferLoad
                | DxOp::RawBufferStore
                | DxOp::AtomicCompareExchange => args[2],
                _ => continue,
            };
            let overload = body.operands(inst)[0].as_function().and_then(|function| llvm.overload_of(op, function));
            let bits = overload
                .and_then(|ty| llvm.types.bits(ty))
                .filter(|&bits| bits > 16 || llvm.native_16bit)
                .unwrap_or(32);
            let stated = || Some(Key::Heap(likeness(stated_properties(llvm, *body.as_dx(args[0])?.1.get(1)?)?)));
            for key in origin(llvm, shader, body, args[0]).map(|origin| origin.key).into_iter().chain(stated()) {
                let usage = resources.usages.entry(key).or_default();
                usage.has_variable_offsets |= llvm.constants.as_int(offset).is_none();
                usage.widths |= bits;
            }
        }
        resources
    }
}

impl Unit<'_> {
    pub(super) fn declare_resources(&mut self, cx: &mut Context) -> Result<()> {
        let shader = self.shader;
        for (id, resource) in shader.resources.iter().flat_map(|class| class.iter().enumerate()) {
            let key = Key::Declared(resource.class, id);
            let view = self.view(cx, key, Properties(resource.properties(&self.llvm.types)), Some(resource))?;
            let handle = cx.types.handle(view.handle);
            let ty = match resource.count {
                1 => handle,
                UNBOUND => cx.types.intern(TypeKind::Array(handle, Length::Runtime)),
                count => cx.types.array(handle, count),
            };
            let stated = |number| (number != UNBOUND).then_some(number);
            let declared = Resource {
                binding: Binding {
                    register: stated(resource.register),
                    space: stated(resource.space),
                    register_letter: Some(resource.class.letter()),
                    ..Binding::default()
                },
                role: if resource.name == "$Globals" { ResourceRole::LooseUniforms } else { ResourceRole::Descriptor },
                coherent: resource.globally_coherent,
                layout: match view.handle.shape {
                    Shape::Block => Some(Rules::ConstantBuffer),
                    Shape::StructuredBuffer => Some(Rules::Structured),
                    _ => None,
                },
                ..Resource::default()
            };
            let name = if resource.name.is_empty() {
                format!("{}{id}", resource.class.letter())
            } else {
                resource.name.clone()
            };
            let mut global =
                Global::new(name, ty.pointer(Space::Handle), GlobalKind::Resource(declared), Loc::default());
            global.link_name = resource.global.map(|variable| self.llvm.global(variable).name.clone());
            self.resources.globals.insert(key, Value::global(cx.add_global(global)));
        }
        Ok(())
    }

    fn view(
        &mut self,
        cx: &mut Context,
        key: Key,
        properties: Properties,
        resource: Option<&dx::Resource>,
    ) -> Result<View> {
        if let Some(&known) = self.resources.views.get(&key) {
            return Ok(known);
        }
        let shared = Key::Heap(likeness(properties.0));
        if key != shared && self.resources.chosen.contains(&likeness(properties.0)) {
            let view = self.view(cx, shared, properties, None)?;
            self.resources.views.insert(key, view);
            return Ok(view);
        }
        let (kind, class) = (properties.kind(), HandleClass::ALL[properties.class() as usize]);
        let variants = [
            HandleFlags::empty(),
            HandleFlags::ARRAYED,
            HandleFlags::MULTISAMPLED,
            HandleFlags::ARRAYED | HandleFlags::MULTISAMPLED,
        ];
        let with_flags =
            |&shape| variants.map(|flags| HandleType { flags, ..HandleType::new(class, shape, Type::VOID) });
        let Some(mut handle) =
            Shape::ALL.iter().flat_map(with_flags).find(|&it| kind != ResourceKind::Invalid && kind_of(it) == kind)
        else {
            return refuse("a resource of an unknown kind");
        };
        handle.flags.set(HandleFlags::RASTERIZER_ORDERED, properties.rasterizer_ordered());
        handle.flags.set(HandleFlags::COMPARISON, kind == ResourceKind::Sampler && properties.compares_or_counts());
        handle.flags.set(HandleFlags::REGION_FEEDBACK, kind.is_feedback() && properties.0[1] == 1);
        let mut is_words = false;
        if kind.is_typed() {
            let Some((scalar, norm)) = self.component(properties.component()) else {
                return refuse("a texel of an unknown type");
            };
            let declared = resource.and_then(|it| self.scalar(self.llvm.types.scalar(it.element(&self.llvm.types)?)));
            let scalar = declared.filter(|declared| declared.bits() == 64).unwrap_or(scalar);
            (handle.element, handle.norm) = (Type::lanes_of(scalar, properties.lanes().clamp(1, 4)), norm);
            handle.samples = (properties.0[1] >> 16) as u8;
        } else if matches!(handle.shape, Shape::Block | Shape::StructuredBuffer) {
            let usage = self.resources.usages.get(&key).copied().unwrap_or_default();
            let bytes = resource.map_or(properties.bytes(), |resource| resource.bytes);
            let declared = resource
                .filter(|_| !usage.has_variable_offsets && kind != ResourceKind::TBuffer)
                .and_then(|it| self.declared_contents(cx, it));
            is_words = declared.is_none();
            handle.element = declared.unwrap_or_else(|| words(cx, kind, bytes, usage.widths));
        }
        self.resources.views.insert(key, View { handle, is_words });
        Ok(View { handle, is_words })
    }

    /// A buffer's contents as the source had them, if they can be rebuilt with the same size.
    fn declared_contents(&mut self, cx: &mut Context, resource: &dx::Resource) -> Option<Type> {
        let (in_registers, class) =
            (resource.kind == ResourceKind::CBuffer, self.llvm.types.without_arrays(resource.ty));
        let contents = if in_registers { class } else { resource.element(&self.llvm.types)? };
        let stated = self.shader.struct_annotation(class).and_then(|it| it.fields.first());
        let field = FieldAnnotation {
            component: stated.map(|it| it.component).unwrap_or_default(),
            ..FieldAnnotation::default()
        };
        let ty = self.declared(cx, contents, &field, in_registers).ok()?;
        let size = Layouts::new(if in_registers { Rules::ConstantBuffer } else { Rules::Structured })
            .of(&cx.types, ty, false)
            .size;
        (size == resource.bytes).then_some(ty)
    }
}

/// A struct with an array: of registers, or of the widest units that a structured element is moved in. A constant buffer that ends
/// part of the way through a register has the rest as a second member, and so keeps its size.
fn words(cx: &mut Context, kind: ResourceKind, bytes: u32, widths: u32) -> Type {
    let small = match widths {
        64 if bytes.is_multiple_of(8) => Scalar::U64,
        _ if widths & 16 != 0 || !bytes.is_multiple_of(4) => Scalar::U16,
        _ => Scalar::U32,
    };
    let unit = if kind == ResourceKind::StructuredBuffer { Type::scalar(small) } else { Type::vector(Scalar::U32, 4) };
    let size = if unit.is_scalar() { small.bytes() } else { 16 };
    // A texture buffer's size is not recorded.
    let bytes = if kind == ResourceKind::TBuffer && bytes == 0 { 1 << 16 } else { bytes.max(small.bytes()) };
    let rest = (bytes % size).div_ceil(4);
    let (count, rest) = if rest == 4 { (bytes / size + 1, 0) } else { (bytes / size, rest) };
    let parts = [
        ("words", (count > 0).then(|| cx.types.array(unit, count))),
        ("rest", (rest > 0).then(|| Type::lanes_of(Scalar::U32, rest))),
    ];
    let members =
        parts.into_iter().filter_map(|(name, ty)| Some(Member { name: name.into(), ty: ty?, ..Member::default() }));
    cx.types.new_struct(StructType {
        name: format!("Words{bytes}"),
        members: members.collect(),
        ..StructType::default()
    })
}

impl Reader<'_, '_> {
    pub(super) fn handle(&mut self, handle: dx::Value) -> Result<(Value, View)> {
        let Some(origin) = origin(self.unit.llvm, self.unit.shader, self.body, handle) else {
            return self.chosen_handle(handle);
        };
        let mut index = self.flat_index(&origin.index)?;
        let first = self.b.u32(origin.first);
        self.b.flags = Flags::empty();

        index = self.b.apply(Op::ISub, &[index, first]);
        if origin.is_non_uniform {
            index = self.b.op(Op::NonUniform, Type::U32, &[index]);
        }
        self.handle_at(origin.key, index)
    }

    pub(super) fn flat_index(&mut self, terms: &[(dx::Value, u32)]) -> Result<Value> {
        let mut sum = self.b.u32(0);
        for &(index, stride) in terms {
            let index = self.value(index)?;
            let factors = [self.b.convert(index, Scalar::U32), self.b.u32(stride)];
            let term = self.b.apply(Op::IMul, &factors);
            sum = self.b.apply(Op::IAdd, &[sum, term]);
        }
        Ok(sum)
    }

    /// The handle that a token names: one of the resources that are like it, or one from the heap.
    fn chosen_handle(&mut self, handle: dx::Value) -> Result<(Value, View)> {
        let (llvm, shader) = (self.unit.llvm, self.unit.shader);
        let annotation = self.body.as_dx(handle).filter(|call| call.0 == DxOp::AnnotateHandle);
        let Some(properties) = annotation.and_then(|call| stated_properties(llvm, call.1[1])) else {
            return refuse("a handle that does not lead back to one resource");
        };
        let token = self.value(handle)?;
        let [number, index] = [0, 1].map(|lane| self.b.extract(token, lane));
        let declared = shader.resources.iter().flat_map(|class| class.iter().enumerate()).zip(0..);
        let alike =
            declared.filter(|((_, resource), _)| likeness(resource.properties(&llvm.types)) == likeness(properties));
        let (mut chosen, view) = self.handle_at(Key::Heap(properties), index)?;
        let mut has_fallback = self.unit.resources.uses_heap;
        for ((id, resource), own) in alike {
            let (candidate, own) = (self.handle_at(Key::Declared(resource.class, id), index)?.0, self.b.u32(own));
            let is_meant = self.b.apply(Op::IEq, &[number, own]);
            chosen = if std::mem::replace(&mut has_fallback, true) {
                self.b.select(is_meant, candidate, chosen)
            } else {
                candidate
            };
        }
        Ok((chosen, view))
    }

    fn handle_at(&mut self, key: Key, index: Value) -> Result<(Value, View)> {
        if let Key::Heap(properties) = key {
            let view = self.unit.view(self.b.cx, key, Properties(properties), None)?;
            let ty = self.b.cx.types.handle(view.handle);
            self.b.flags.set(Flags::COHERENT, Properties(properties).globally_coherent());
            let handle = self.b.op(Op::HeapHandle, ty, &[index]);
            self.b.flags = Flags::empty();
            return Ok((handle, view));
        }
        let global = self.unit.resources.globals[&key];
        let is_array = self.b.cx.types.is_aggregate(self.b.type_of(global).pointee());
        let pointer = if is_array { self.b.access(global, index) } else { global };
        Ok((self.b.load(pointer), self.unit.resources.views[&key]))
    }
}
