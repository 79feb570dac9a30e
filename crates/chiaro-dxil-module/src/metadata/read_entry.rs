//! Reads `dx.entryPoints`.

use super::read::Reader;
use super::tags;
use crate::llvm::*;
use crate::shader::*;

/// The most rows that an element may claim. A signature has 32.
const MAX_ROWS: u32 = 1 << 12;

impl Reader<'_> {
    pub(super) fn entries(&self, shader: &mut Shader, nodes: &[Md]) -> Option<()> {
        nodes.first().filter(|_| shader.is_library() || nodes.len() == 1)?;
        for (index, &node) in nodes.iter().enumerate() {
            let [function, name, signatures, resources, properties] = self.fixed(node)?;
            let mut entry = Entry { name: self.text(name)?.into(), kind: shader.kind, ..Entry::default() };
            let (mut flags, mut space) = (ShaderFlags::empty(), None);
            self.tagged(properties, |tag, md| {
                match tag {
                    tags::entry::FLAGS => flags = ShaderFlags::from_bits_retain(self.wide(md)?),
                    tags::entry::AUTO_BINDING_SPACE => space = Some(self.numbers::<1>(md)?[0]),
                    _ => return self.property(&mut entry, tag, md),
                }
                Some(true)
            })?;
            if index == 0 {
                (shader.flags, shader.auto_binding_space) = (flags, space);
                self.resources(shader, resources)?;
            }
            if index == 0 && shader.is_library() {
                (function == Md::NULL).then_some(())?;
            } else {
                entry.function = self.value(function)?.as_function()?;
                entry.early_depth_stencil = flags.contains(ShaderFlags::EARLY_DEPTH_STENCIL);
                let lists = if signatures == Md::NULL { [Md::NULL; 3] } else { self.fixed(signatures)? };
                for (&side, list) in Side::ALL.iter().zip(lists) {
                    for (id, &element) in (0..).zip(self.list(list)?) {
                        entry.add_element(side, self.element(id, element)?);
                    }
                }
                shader.entries.push(entry);
            }
        }
        Some(())
    }

    fn element(&self, position: u32, md: Md) -> Option<Element> {
        use tags::element::*;
        let [id, name, component, kind, indices, interpolation, rows, columns, row, column, extra] = self.fixed(md)?;
        let (row, column) = (self.number(row)?, self.number(column)? as u8);
        let mut it = Element {
            name: self.text(name)?.into(),
            kind: Semantic::from_number(self.wide(kind)?)?,
            indices: self.each(indices, |md| self.number(md))?,
            component: ComponentType::from_number(self.wide(component)?)?,
            interpolation: Interpolation::from_number(self.wide(interpolation)?)?,
            rows: self.number(rows).filter(|rows| (1..=MAX_ROWS).contains(rows))?,
            columns: self.number(columns).filter(|columns| (1..=4).contains(columns))? as u8,
            start: (row != u32::MAX && column != u8::MAX).then_some((row, column)),
            ..Element::default()
        };
        self.tagged(extra, |tag, md| {
            match tag {
                STREAM => it.stream = self.number(md).filter(|&stream| stream < 4)?,
                DYNAMIC_MASK => it.dynamic_mask = self.number(md)? as u8,
                USAGE_MASK => it.usage_mask = self.number(md)? as u8,
                _ => return Some(false),
            }
            Some(true)
        })?;
        (self.number(id)? == position && it.start.is_none_or(|start| start.1 < 4)).then_some(it)
    }

    fn property(&self, entry: &mut Entry, tag: u32, md: Md) -> Option<bool> {
        use tags::entry::*;
        match tag {
            KIND => entry.kind = ShaderKind::from_number(self.wide(md)?)?,
            THREADS => entry.threads = self.numbers(md)?,
            PAYLOAD_BYTES => entry.payload_bytes = self.number(md)?,
            ATTRIBUTE_BYTES => entry.attribute_bytes = self.number(md)?,
            ROOT_SIGNATURE => entry.root_signature = self.array(md)?.into_iter().map(|byte| byte as u8).collect(),
            WAVE_SIZE => entry.wave_size = Some(WaveSize { min: self.numbers::<1>(md)?[0], ..WaveSize::default() }),
            WAVE_SIZE_RANGE => {
                entry.wave_size =
                    Some(self.numbers(md).map(|[min, max, preferred]| WaveSize { min, max, preferred })?)
            }
            GEOMETRY => {
                let [input, max_vertices, streams, output, instances] = self.numbers(md)?;
                let (input, output) = (InputPrimitive(input), Topology::from_number(output.into())?);
                entry.geometry = Geometry { input, max_vertices, streams, output, instances };
            }
            DOMAIN => {
                let [domain, points] = self.numbers(md)?;
                entry.tessellation.domain = Domain::from_number(domain.into())?;
                entry.tessellation.input_control_points = points;
            }
            HULL => {
                let [function, inputs, outputs, domain, partitioning, output, max_factor] = self.fixed(md)?;
                entry.tessellation = Tessellation {
                    patch_function: Some(self.value(function)?.as_function()?),
                    input_control_points: self.number(inputs)?,
                    output_control_points: self.number(outputs)?,
                    domain: Domain::from_number(self.wide(domain)?)?,
                    partitioning: Partitioning::from_number(self.wide(partitioning)?)?,
                    output: TessellatorOutput::from_number(self.wide(output)?)?,
                    max_factor: self.module.as_float(self.value(max_factor)?)? as f32,
                };
            }
            MESH => {
                let [threads, vertices, primitives, output, payload] = self.fixed(md)?;
                let output = MeshTopology::from_number(self.wide(output)?)?;
                entry.mesh =
                    Mesh { max_vertices: self.number(vertices)?, max_primitives: self.number(primitives)?, output };
                (entry.threads, entry.payload_bytes) = (self.numbers(threads)?, self.number(payload)?);
            }
            AMPLIFICATION => {
                let [threads, payload] = self.fixed(md)?;
                (entry.threads, entry.payload_bytes) = (self.numbers(threads)?, self.number(payload)?);
            }
            _ => return self.node_property(&mut entry.node, tag, md),
        }
        Some(true)
    }

    fn node_id(&self, md: Md) -> Option<NodeId> {
        let [name, index] = self.fixed(md)?;
        Some(NodeId { name: self.text(name)?.into(), index: self.number(index)? })
    }

    /// An index, where -1 is none.
    fn index(&self, md: Md) -> Option<Option<u32>> {
        self.number(md).map(|index| (index as i32 >= 0).then_some(index))
    }

    fn node_property(&self, node: &mut Node, tag: u32, md: Md) -> Option<bool> {
        use tags::entry::*;
        match tag {
            NODE_LAUNCH => node.launch = NodeLaunch::from_number(self.wide(md)?)?,
            PROGRAM_ENTRY => node.is_program_entry = self.flag(md)?,
            NODE_ID => node.id = self.node_id(md)?,
            LOCAL_ROOT_ARGUMENTS => node.local_root_arguments_index = self.index(md)?,
            SHARES_INPUT_OF => node.shares_input_of = Some(self.node_id(md)?),
            DISPATCH_GRID => node.dispatch_grid = Some(self.numbers(md)?),
            MAX_DISPATCH_GRID => node.max_dispatch_grid = Some(self.numbers(md)?),
            MAX_RECURSION => node.max_recursion_depth = self.number(md)?,
            NODE_INPUTS => node.inputs = self.each(md, |md| self.port(md))?,
            NODE_OUTPUTS => node.outputs = self.each(md, |md| self.port(md))?,
            _ => return Some(false),
        }
        Some(true)
    }

    fn port(&self, md: Md) -> Option<NodePort> {
        use tags::port::*;
        let mut it = NodePort::default();
        self.tagged(md, |tag, md| {
            match tag {
                ID => it.id = self.node_id(md)?,
                FLAGS => it.flags = NodeFlags::from_bits_retain(self.number(md)?),
                RECORD => self.tagged(md, |tag, md| self.record_property(&mut it, tag, md))?,
                MAX_RECORDS => it.max_records = self.number(md)?,
                SHARED_WITH => it.max_records_shared_with = self.index(md)?,
                ARRAY_SIZE => it.array_size = self.number(md)?,
                SPARSE => it.allows_sparse_nodes = self.flag(md)?,
                _ => return Some(false),
            }
            Some(true)
        })?;
        Some(it)
    }

    fn record_property(&self, port: &mut NodePort, tag: u32, md: Md) -> Option<bool> {
        use tags::record::*;
        match tag {
            BYTES => port.record_bytes = self.number(md)?,
            ALIGNMENT => port.record_alignment = self.number(md)?,
            DISPATCH_GRID => {
                let [offset, component, count] = self.numbers(md)?;
                let component = ComponentType::from_number(component.into())?;
                port.dispatch_grid = Some(DispatchGridField { offset, component, count });
            }
            _ => return Some(false),
        }
        Some(true)
    }
}
