//! Builds DXIL's named metadata from a [`Shader`].

use smallvec::SmallVec;

use super::tags::{self, entry};
use crate::Slot;
use crate::llvm::*;
use crate::shader::*;

/// Which part of a container the metadata is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Audience {
    /// `DXIL`, which drivers and the validator read: no more than the validator's version knows.
    Driver,
    /// `STAT`, with every name and annotation.
    Reflection,
    /// `ILDB`, which has those as well as the code.
    Debugger,
}

/// The module's named metadata, with DXIL's own replaced by the shader's.
pub(crate) fn write_metadata(module: &mut Module, shader: &Shader, audience: Audience) -> Vec<(String, Vec<Md>)> {
    let mut named = Vec::with_capacity(10);
    named.extend(module.metadata.named.iter().filter(|entry| entry.0 == "llvm.ident").cloned());
    if named.is_empty() {
        let producer = module.metadata.string(crate::PRODUCER);
        named.push(("llvm.ident".into(), vec![module.metadata.node(&[producer])]));
    }
    let mut writer = Writer { module, shader, reflection: audience != Audience::Driver };
    let mut add = |name: &str, nodes: &[Md]| {
        let nodes: Vec<Md> = nodes.iter().copied().filter(|&node| node != Md::NULL).collect();
        named.extend((!nodes.is_empty()).then(|| (name.into(), nodes)));
    };
    let validator = if audience == Audience::Reflection { Version::UNVALIDATED } else { shader.validator };
    for (name, Version(major, minor)) in [(tags::VERSION, shader.dxil_version()), (tags::VALIDATOR, validator)] {
        add(name, &[writer.module.md_numbers(&[major, minor])]);
    }
    add(tags::SHADER_MODEL, &[writer.node(&[shader.kind.name().into(), shader.model.0.into(), shader.model.1.into()])]);
    let resources = writer.resources();
    add(tags::RESOURCES, &[resources]);
    add(tags::TYPE_ANNOTATIONS, &[writer.struct_annotations(), writer.function_annotations()]);
    if shader.view_id_state.iter().any(|&word| word != 0) && (writer.reflection || shader.validator_at_least(1)) {
        add(tags::VIEW_ID_STATE, &[writer.array(Type::I32, shader.view_id_state.iter().copied())]);
    }
    add(tags::PAYLOAD_ANNOTATIONS, &[writer.payload_annotations()]);
    add(tags::ENTRY_POINTS, &writer.entries(resources));
    if audience == Audience::Reflection {
        add(crate::Counters::METADATA, &[crate::Counters::of(writer.module).node(writer.module)]);
    }
    named
}

/// An operand of a node, before it is interned.
#[derive(Clone, Copy)]
enum Item<'a> {
    I32(u32),
    I8(u8),
    I1(bool),
    I64(u64),
    Text(&'a str),
    Value(Value),
    Md(Md),
}

macro_rules! items_from {
    ($($variant:ident($ty:ty)),*) => {$(
        impl<'a> From<$ty> for Item<'a> {
            fn from(value: $ty) -> Item<'a> {
                Item::$variant(value)
            }
        }
    )*};
}

items_from!(I32(u32), I8(u8), I1(bool), I64(u64), Text(&'a str), Value(Value), Md(Md));

type Items<'a> = SmallVec<[Item<'a>; 16]>;

/// A list of tags, each followed by its value.
#[derive(Default)]
struct Tagged<'a>(Items<'a>);

impl<'a> Tagged<'a> {
    fn add(&mut self, tag: u32, value: impl Into<Item<'a>>) {
        self.push(tag, value.into());
    }

    #[inline(never)]
    fn push(&mut self, tag: u32, value: Item<'a>) {
        self.0.push(tag.into());
        self.0.push(value);
    }

    fn add_if(&mut self, wanted: bool, tag: u32, value: impl Into<Item<'a>>) {
        if wanted {
            self.add(tag, value);
        }
    }

    fn add_some(&mut self, tag: u32, value: Option<impl Into<Item<'a>>>) {
        value.into_iter().for_each(|value| self.add(tag, value));
    }
}

struct Writer<'a> {
    module: &'a mut Module,
    shader: &'a Shader,
    reflection: bool,
}

impl Writer<'_> {
    /// Whether every validator that accepts the shader model knows what came with 1.`minor`.
    fn knows(&self, minor: u32) -> bool {
        self.reflection || self.shader.validator == Version::UNVALIDATED || self.shader.model.1 >= minor
    }

    fn item(&mut self, item: Item) -> Md {
        let value = match item {
            Item::I32(value) => self.module.i32(value),
            Item::I8(value) => self.module.i8(value),
            Item::I1(value) => self.module.i1(value),
            Item::I64(value) => self.module.i64(value),
            Item::Value(value) => value,
            Item::Text(text) => return self.module.metadata.string(text),
            Item::Md(md) => return md,
        };
        self.module.metadata.value(value)
    }

    #[inline(never)]
    fn node(&mut self, items: &[Item]) -> Md {
        let mut operands = SmallVec::<[Md; 16]>::new();
        items.iter().for_each(|&item| operands.push(self.item(item)));
        self.module.metadata.node(&operands)
    }

    #[inline(never)]
    fn node_or_null(&mut self, items: &[Item]) -> Md {
        if items.iter().all(|item| matches!(item, Item::Md(Md::NULL))) { Md::NULL } else { self.node(items) }
    }

    /// A node with an operand for each of some things, or null if there are none.
    fn list<T>(&mut self, things: &[T], mut each: impl FnMut(&mut Self, u32, &T) -> Md) -> Md {
        let items: Items = (0..).zip(things).map(|(index, thing)| each(self, index, thing).into()).collect();
        self.node_or_null(&items)
    }

    /// A node that holds one constant array.
    fn array(&mut self, element: Type, numbers: impl Iterator<Item = u32>) -> Md {
        let members: Vec<Value> = numbers.map(|number| self.module.scalar(element, number.into())).collect();
        let ty = self.module.types.array(element, members.len() as u64);
        let array = self.module.aggregate(ty, &members);
        self.node(&[array.into()])
    }

    fn resources(&mut self) -> Md {
        let classes = self.shader.resources.each_ref().map(|list| self.list(list, Self::resource).into());
        self.node_or_null(&classes)
    }

    fn resource(&mut self, id: u32, resource: &Resource) -> Md {
        use tags::resource::*;
        let pointer = self.module.types.pointer(resource.ty, AddressSpace::DEFAULT);
        let symbol = match resource.global.map(Value::from) {
            None => self.module.undef(pointer),
            Some(global) if self.module.type_of(global) == pointer || self.shader.model < Version(6, 6) => global,
            Some(global) => self.module.expression(Op::Cast(CastOp::BitCast), pointer, &[global]),
        };
        let name = if self.reflection || self.shader.is_library() { &resource.name } else { "" };
        let mut items = Items::from_slice(&[id.into(), symbol.into(), name.into()]);
        items.extend([resource.space, resource.register, resource.count].map(Item::from));

        let (kind, mut extra) = (resource.kind, Tagged::default());
        if matches!(resource.class, ResourceClass::Srv | ResourceClass::Uav) {
            let untyped =
                matches!(kind, ResourceKind::StructuredBuffer | ResourceKind::RawBuffer) || kind.is_feedback();
            extra.add_if(!untyped, COMPONENT, resource.component as u32);
            extra.add_if(kind == ResourceKind::StructuredBuffer, STRIDE, resource.bytes);
            extra.add_if(kind.is_feedback(), FEEDBACK, u32::from(resource.region_feedback));
            extra.add_if(resource.atomic64 && (self.reflection || self.shader.validator_at_least(6)), ATOMIC64, 1u32);
        }
        match resource.class {
            ResourceClass::Srv => items.extend([kind as u32, resource.samples].map(Item::from)),
            ResourceClass::Uav => {
                items.push((kind as u32).into());
                items.extend(
                    [resource.globally_coherent, resource.has_counter, resource.rasterizer_ordered].map(Item::I1),
                );
            }
            ResourceClass::CBuffer => items.push(resource.bytes.into()),
            ResourceClass::Sampler => items.push(u32::from(resource.comparison).into()),
        }
        items.push(self.node_or_null(&extra.0).into());
        self.node(&items)
    }

    /// A node of a tag and then pairs, or null if there are none.
    fn pairs(&mut self, tag: u32, pairs: Vec<(Value, Md)>) -> Md {
        let pairs = pairs.into_iter().flat_map(|(key, node)| [key.into(), node.into()]);
        let items: Items = [tag.into()].into_iter().chain(pairs).collect();
        if items.len() == 1 { Md::NULL } else { self.node(&items) }
    }

    fn struct_annotations(&mut self) -> Md {
        let mut pairs = Vec::new();
        for (ty, annotation) in self.shader.structs.iter().filter(|entry| !entry.1.fields.is_empty()) {
            if !self.reflection {
                break;
            }
            let mut items = Items::from_slice(&[annotation.size.into()]);
            items.extend(annotation.fields.iter().map(|field| Item::Md(self.field(field))));
            let arguments = self.list(&annotation.template_arguments, |writer, _, argument| match *argument {
                TemplateArgument::Integer(value) => {
                    writer.node(&[tags::template::INTEGER.into(), Item::I64(value as u64)])
                }
                TemplateArgument::Type(ty) => {
                    let value = writer.module.undef(ty);
                    writer.node(&[tags::template::TYPE.into(), value.into()])
                }
            });
            if arguments != Md::NULL {
                items.push(self.node(&[tags::template::ARGUMENTS.into(), arguments.into()]).into());
            }
            pairs.push((self.module.undef(*ty), self.node(&items)));
        }
        self.pairs(tags::annotations::STRUCTS, pairs)
    }

    fn function_annotations(&mut self) -> Md {
        let shader = self.shader;
        if !self.reflection && !shader.is_library() && shader.validator_at_least(5) {
            return Md::NULL;
        }
        let given: rustc_hash::FxHashMap<_, _> = shader.functions.iter().map(|(id, it)| (*id, it)).collect();
        let wanted = self.module.live_functions().filter(|(id, it)| it.body.is_some() || given.contains_key(id));
        let wanted: Vec<_> = wanted.map(|(id, function)| (id, function.ty)).collect();
        let mut pairs = Vec::new();
        for (id, ty) in wanted {
            let (plain, annotation) = (ParameterAnnotation::default(), given.get(&id));
            let count = self.module.types.signature(ty).map_or(0, |signature| signature.1.len());
            let parameters = (0..count).map(|index| annotation.and_then(|it| it.parameters.get(index)));
            let items: Items = ([annotation.map(|it| &it.result)].into_iter().chain(parameters))
                .map(|parameter| {
                    let parameter = parameter.unwrap_or(&plain);
                    let (field, indices) =
                        (self.field(&parameter.field), self.module.md_numbers(&parameter.semantic_indices));
                    self.node(&[(parameter.qualifier as u32).into(), field.into(), indices.into()]).into()
                })
                .collect();
            pairs.push((id.into(), self.node(&items)));
        }
        self.pairs(tags::annotations::FUNCTIONS, pairs)
    }

    fn field(&mut self, field: &FieldAnnotation) -> Md {
        use tags::field::*;
        let mut list = Tagged::default();
        list.add_if(!field.name.is_empty(), NAME, &*field.name);
        list.add_if(field.precise, PRECISE, true);
        list.add_some(
            MATRIX,
            field.matrix.map(|it| self.module.md_numbers(&[it.rows, it.columns, it.orientation as u32])),
        );
        list.add_some(OFFSET, field.offset);
        list.add_if(!field.semantic.is_empty(), SEMANTIC, &*field.semantic);
        list.add_some(INTERPOLATION, field.interpolation.map(|mode| mode as u32));
        list.add_if(field.component != ComponentType::Invalid, COMPONENT, field.component as u32);
        list.add_if(field.used && self.knows(5), USED, true);
        let resource = field.resource.filter(|_| self.knows(8));
        list.add_some(RESOURCE, resource.map(|words| self.module.slot_constant(Slot::ResourceProperties, &words)));
        if !field.bit_fields.is_empty() && self.knows(7) {
            list.add(BIT_FIELDS, self.list(&field.bit_fields, |writer, _, field| writer.field(field)));
        }
        list.add_if(field.bit_width != 0 && self.knows(7), BIT_WIDTH, field.bit_width);
        list.add_if(field.vector_size != 0 && self.knows(8), VECTOR_SIZE, field.vector_size);
        self.node(&list.0)
    }

    fn payload_annotations(&mut self) -> Md {
        let (shader, mut pairs) = (self.shader, Vec::new());
        for (ty, masks) in shader.payloads.iter().filter(|_| shader.is_library() && shader.model >= Version(6, 6)) {
            let fields: Vec<Item> =
                masks.iter().map(|&mask| self.module.md_numbers(&[tags::payload::ACCESS, mask]).into()).collect();
            pairs.push((self.module.undef(*ty), self.node(&fields)));
        }
        self.pairs(tags::payload::STRUCTS, pairs)
    }

    /// A library's list starts with a nameless entry that describes the module.
    fn entries(&mut self, resources: Md) -> Vec<Md> {
        let shader = self.shader;
        if let Some(entry) = shader.only_entry() {
            return vec![self.entry(entry, resources)];
        }
        let mut list = Tagged::default();
        list.add_if(!shader.flags.is_empty(), entry::FLAGS, shader.flags.bits());
        list.add_some(entry::AUTO_BINDING_SPACE, shader.auto_binding_space.map(|it| self.module.md_numbers(&[it])));
        let properties = self.node_or_null(&list.0);
        let mut nodes =
            vec![self.node(&[Md::NULL.into(), "".into(), Md::NULL.into(), resources.into(), properties.into()])];
        let mut entries: Vec<&Entry> = shader.entries.iter().collect();
        entries.sort_by_key(|entry| &entry.name);
        nodes.extend(entries.into_iter().map(|entry| self.entry(entry, Md::NULL)));
        nodes
    }

    fn entry(&mut self, entry: &Entry, resources: Md) -> Md {
        let signatures = entry.signatures.each_ref().map(|signature| self.list(signature, Self::element).into());
        let (signatures, properties) = (self.node_or_null(&signatures), self.properties(entry));
        let function = Value::from(entry.function);
        self.node(&[function.into(), (*entry.name).into(), signatures.into(), resources.into(), properties.into()])
    }

    fn element(&mut self, id: u32, element: &Element) -> Md {
        use tags::element::*;
        let mut extra = Tagged::default();
        extra.add_if(element.stream != 0, STREAM, element.stream);
        extra.add_if(element.dynamic_mask != 0, DYNAMIC_MASK, u32::from(element.dynamic_mask));
        let usage = element.usage_mask != 0 && (self.reflection || self.shader.validator_at_least(5));
        extra.add_if(usage, USAGE_MASK, u32::from(element.usage_mask));
        let (row, column) = element.start.unwrap_or((u32::MAX, u8::MAX));
        let items = [
            id.into(),
            (*element.name).into(),
            Item::I8(element.component as u8),
            Item::I8(element.kind as u8),
            self.module.md_numbers(&element.indices).into(),
            Item::I8(element.interpolation as u8),
            element.rows.into(),
            element.columns.into(),
            row.into(),
            column.into(),
            self.node_or_null(&extra.0).into(),
        ];
        self.node(&items)
    }

    fn properties(&mut self, entry: &Entry) -> Md {
        use entry::*;
        let (library, mut list) = (self.shader.is_library(), Tagged::default());
        let mut flags = if library { ShaderFlags::empty() } else { self.shader.flags };
        flags.set(ShaderFlags::EARLY_DEPTH_STENCIL, entry.early_depth_stencil && entry.kind == ShaderKind::Pixel);
        list.add_if(!flags.is_empty(), FLAGS, flags.bits());
        list.add_if(library, KIND, entry.kind as u32);
        let (threads, tessellation) = (self.module.md_numbers(&entry.threads), entry.tessellation);
        match entry.kind {
            ShaderKind::Compute | ShaderKind::Node => {
                if entry.kind == ShaderKind::Node {
                    self.node_properties(&entry.node, &mut list);
                }
                list.add(THREADS, threads);
                match entry.wave_size {
                    Some(size) if self.shader.model >= Version(6, 8) => {
                        list.add(WAVE_SIZE_RANGE, self.module.md_numbers(&[size.min, size.max, size.preferred]));
                    }
                    size => list.add_some(WAVE_SIZE, size.map(|size| self.module.md_numbers(&[size.min]))),
                }
            }
            ShaderKind::Geometry => {
                let Geometry { input, max_vertices, streams, output, instances } = entry.geometry;
                list.add(GEOMETRY, self.module.md_numbers(&[input.0, max_vertices, streams, output as u32, instances]));
            }
            ShaderKind::Domain => {
                list.add(
                    DOMAIN,
                    self.module.md_numbers(&[tessellation.domain as u32, tessellation.input_control_points]),
                );
            }
            ShaderKind::Hull => {
                let state = [
                    tessellation.patch_function.map_or(Md::NULL.into(), |function| Item::Value(function.into())),
                    tessellation.input_control_points.into(),
                    tessellation.output_control_points.into(),
                    Item::I32(tessellation.domain as u32),
                    Item::I32(tessellation.partitioning as u32),
                    Item::I32(tessellation.output as u32),
                    self.module.f32(tessellation.max_factor).into(),
                ];
                list.add(HULL, self.node(&state));
            }
            ShaderKind::AnyHit | ShaderKind::ClosestHit | ShaderKind::Miss | ShaderKind::Callable => {
                list.add(PAYLOAD_BYTES, entry.payload_bytes);
                list.add_if(entry.kind <= ShaderKind::ClosestHit, ATTRIBUTE_BYTES, entry.attribute_bytes);
            }
            ShaderKind::Mesh => {
                let Mesh { max_vertices, max_primitives, output } = entry.mesh;
                let [a, b, c, d] = [max_vertices, max_primitives, output as u32, entry.payload_bytes].map(Item::from);
                list.add(MESH, self.node(&[threads.into(), a, b, c, d]));
            }
            ShaderKind::Amplification => {
                list.add(AMPLIFICATION, self.node(&[threads.into(), entry.payload_bytes.into()]))
            }
            _ => {}
        }
        let space = if library { Some(0) } else { self.shader.auto_binding_space };
        let space = space.filter(|_| self.shader.model >= Version(6, 3));
        list.add_some(AUTO_BINDING_SPACE, space.map(|space| self.module.md_numbers(&[space])));
        if library && !entry.root_signature.is_empty() && self.knows(7) {
            list.add(ROOT_SIGNATURE, self.array(Type::I8, entry.root_signature.iter().map(|&byte| byte.into())));
        }
        self.node_or_null(&list.0)
    }

    fn node_id(&mut self, id: &NodeId) -> Option<Md> {
        (!id.name.is_empty()).then(|| self.node(&[(*id.name).into(), id.index.into()]))
    }

    fn node_properties(&mut self, node: &Node, list: &mut Tagged) {
        use entry::*;
        list.add(NODE_LAUNCH, node.launch as u32);
        list.add_if(node.is_program_entry, PROGRAM_ENTRY, true);
        list.add_some(NODE_ID, self.node_id(&node.id));
        list.add(LOCAL_ROOT_ARGUMENTS, node.local_root_arguments_index.unwrap_or(u32::MAX));
        list.add_some(SHARES_INPUT_OF, node.shares_input_of.as_ref().and_then(|id| self.node_id(id)));
        list.add_some(DISPATCH_GRID, node.dispatch_grid.map(|grid| self.module.md_numbers(&grid)));
        list.add_some(MAX_DISPATCH_GRID, node.max_dispatch_grid.map(|grid| self.module.md_numbers(&grid)));
        list.add_if(node.max_recursion_depth != 0, MAX_RECURSION, node.max_recursion_depth);
        for (tag, ports) in [(NODE_INPUTS, &node.inputs), (NODE_OUTPUTS, &node.outputs)] {
            list.add_if(!ports.is_empty(), tag, self.list(ports, |writer, _, port| writer.port(port)));
        }
    }

    fn port(&mut self, port: &NodePort) -> Md {
        use tags::{port::*, record};
        let (mut list, output) = (Tagged::default(), port.flags.contains(NodeFlags::OUTPUT));
        list.add(FLAGS, port.flags.bits());
        if port.record_bytes != 0 {
            let mut layout = Tagged::default();
            layout.add(record::BYTES, port.record_bytes);
            let grid = port.dispatch_grid.map(|it| self.module.md_numbers(&[it.offset, it.component as u32, it.count]));
            layout.add_some(record::DISPATCH_GRID, grid);
            layout.add_if(port.record_alignment != 0, record::ALIGNMENT, port.record_alignment);
            list.add(RECORD, self.node(&layout.0));
        }
        list.add_if(output || port.max_records != 0, MAX_RECORDS, port.max_records);
        if output {
            list.add_if(port.array_size != 0, ARRAY_SIZE, port.array_size);
            list.add_some(SHARED_WITH, port.max_records_shared_with);
            list.add_if(port.allows_sparse_nodes, SPARSE, true);
            list.add_some(ID, self.node_id(&port.id));
        }
        self.node(&list.0)
    }
}
