//! The `RDAT` part: a library's resources, functions and subobjects, as tables that the runtime reads.

use chiaro_source::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::psv::CLASS_ORDER;
use super::{PartBytes, encode_profile, word_at};
use crate::llvm::*;
use crate::shader::*;
use crate::{Requirements, group_shared_bytes, references, requirements};

const VERSION: u32 = 0x10;
const NONE: u32 = u32::MAX;

numbered! {
    /// In the order in which they are written.
    pub enum Section {
        Strings = 1, Resources = 3, Functions = 4, Indices = 2, Bytes = 5, Subobjects = 6, NodeIds = 7,
        NodeAttributes = 9, PortAttributes = 8, Ports = 10, Nodes = 11,
    }
}

impl Section {
    fn is_table(self) -> bool {
        !matches!(self, Section::Strings | Section::Indices | Section::Bytes)
    }
}

/// Items laid end to end, each of them once.
#[derive(Default)]
struct Pool {
    bytes: Vec<u8>,
    offsets: FxHashMap<Vec<u8>, u32>,
    /// The size of a table's record.
    stride: u32,
}

struct Writer<'a> {
    module: &'a Module,
    shader: &'a Shader,
    pools: [Pool; 12],
}

pub(super) fn write(module: &Module, shader: &Shader) -> Vec<u8> {
    let mut writer = Writer { module, shader, pools: Default::default() };
    writer.string("");
    let resources = writer.resources();
    writer.functions(&resources);
    shader.subobjects.iter().filter(|_| shader.validator_at_least(4)).for_each(|subobject| writer.subobject(subobject));

    let sections: Vec<_> = Section::ALL.iter().filter(|&&it| !writer.pools[it as usize].bytes.is_empty()).collect();
    let (mut header, mut body) = (vec![VERSION, sections.len() as u32], Vec::new());
    for &&section in &sections {
        let pool = &mut writer.pools[section as usize];
        header.push((8 + 4 * sections.len() + body.len()) as u32);
        pool.bytes.pad();
        let size = pool.bytes.len() as u32;
        match section.is_table() {
            true => body.words(&[section as u32, size + 8, size / pool.stride, pool.stride]),
            false => body.words(&[section as u32, size]),
        }
        body.extend(&pool.bytes);
    }
    let mut bytes = Vec::new();
    bytes.words(&header);
    bytes.extend(body);
    bytes
}

/// A function's name without its mangling.
pub fn unmangled(name: &str) -> &str {
    name.strip_prefix("\x01?").map_or(name, |rest| rest.split('@').next().unwrap_or(rest))
}

impl Writer<'_> {
    /// The offset of an item in its section.
    fn add(&mut self, section: Section, item: Vec<u8>) -> u32 {
        let merges = !section.is_table() || self.shader.validator_at_least(7);
        let pool = &mut self.pools[section as usize];
        let end = pool.bytes.len() as u32;
        if let Some(&offset) = pool.offsets.get(&item).filter(|_| merges) {
            return offset;
        }
        pool.bytes.extend(&item);
        pool.offsets.insert(item, end);
        end
    }

    fn string(&mut self, text: &str) -> u32 {
        self.add(Section::Strings, [text.as_bytes(), &[0]].concat())
    }

    fn array(&mut self, words: &[u32]) -> u32 {
        let mut bytes = Vec::new();
        bytes.words(&[words.len() as u32]);
        bytes.words(words);
        self.add(Section::Indices, bytes) / 4
    }

    fn array_or_none(&mut self, words: &[u32]) -> u32 {
        if words.is_empty() { NONE } else { self.array(words) }
    }

    fn record(&mut self, table: Section, words: &[u32]) -> u32 {
        let mut bytes = Vec::new();
        bytes.words(words);
        self.pools[table as usize].stride = bytes.len() as u32;
        self.add(table, bytes) / self.pools[table as usize].stride
    }

    /// Gives the records of each resource's global.
    fn resources(&mut self) -> FxHashMap<Value, Vec<u32>> {
        let (shader, mut records) = (self.shader, FxHashMap::<Value, Vec<u32>>::default());
        let listed = CLASS_ORDER.iter().flat_map(|&class| (0..).zip(shader.resources(class)));
        for (index, (id, it)) in (0..).zip(listed) {
            let marks = [(it.globally_coherent, 1), (it.has_counter, 2), (it.rasterizer_ordered, 4), (it.atomic64, 16)];
            let flags = marks.iter().filter(|mark| mark.0 && it.class == ResourceClass::Uav).map(|mark| mark.1).sum();
            let name = self.string(&it.name);
            self.record(
                Section::Resources,
                &[it.class as u32, it.kind as u32, id, it.space, it.register, it.last_register(), name, flags],
            );
            it.global.into_iter().for_each(|global| records.entry(global.into()).or_default().push(index));
        }
        records
    }

    fn functions(&mut self, resources: &FxHashMap<Value, Vec<u32>>) {
        let (module, needs) = (self.module, requirements(self.module, self.shader));
        let uses: FxHashMap<FunctionId, FxHashSet<Value>> =
            module.bodies().map(|(id, body)| (id, references(module, body))).collect();
        let used: FxHashSet<Value> = uses.values().flatten().copied().collect();
        let mut imports = FxHashMap::default();
        for (id, function) in
            module.live_functions().filter(|(id, it)| it.body.is_none() && used.contains(&(*id).into()))
        {
            if !function.is_dx_op() && !function.name.starts_with("llvm.") {
                imports.insert(Value::from(id), (id, self.string(&function.name)));
            }
        }
        let entries: FxHashMap<_, _> = self.shader.entries.iter().map(|entry| (entry.function, entry)).collect();
        for (id, _) in module.bodies() {
            let name = &module.function(id).name;
            let mut records: Vec<u32> =
                uses[&id].iter().filter_map(|it| resources.get(it)).flatten().copied().collect();
            let mut callees: Vec<_> = uses[&id].iter().filter_map(|it| imports.get(it)).collect();
            records.sort_unstable();
            callees.sort_unstable();
            let callees: Vec<u32> = callees.iter().map(|callee| callee.1).collect();
            let head = [
                self.string(name),
                self.string(unmangled(name)),
                self.array_or_none(&records),
                self.array_or_none(&callees),
            ];
            let shared_bytes =
                || group_shared_bytes(module, reached(id, &uses).into_iter().filter_map(Value::as_global));
            self.function(head, entries.get(&id).copied(), needs[id.index()], &shared_bytes);
        }
    }

    fn function(&mut self, head: [u32; 4], entry: Option<&Entry>, needs: Requirements, shared_bytes: &dyn Fn() -> u64) {
        let kind = entry.map_or(ShaderKind::Library, |entry| entry.kind);
        let sizes = match (entry, kind) {
            (Some(entry), ShaderKind::AnyHit | ShaderKind::ClosestHit) => [entry.payload_bytes, entry.attribute_bytes],
            (Some(entry), ShaderKind::Miss | ShaderKind::Callable) => [entry.payload_bytes, 0],
            _ => [0, 0],
        };
        let (features, mut words) = (needs.flags.features(), head.to_vec());
        words.extend([kind as u32, sizes[0], sizes[1], features as u32, (features >> 32) as u32]);
        words.extend([needs.stages.bits(), encode_profile(kind as u32, needs.model)]);
        if self.shader.validator_at_least(8) {
            let lanes = entry
                .and_then(|entry| entry.wave_size)
                .map_or(0, |it| it.min & 0xff | (it.max.max(it.min) & 0xff) << 8);
            let node = entry.filter(|_| kind == ShaderKind::Node);
            words.push(lanes | u32::from(node.is_some_and(|entry| entry.node.is_program_entry)) << 16);
            words.push(node.map_or(NONE, |entry| self.node(entry, shared_bytes() as u32)));
        }
        self.record(Section::Functions, &words);
    }

    fn node_id(&mut self, id: &NodeId) -> u32 {
        let name = self.string(&id.name);
        self.record(Section::NodeIds, &[name, id.index])
    }

    /// An array of attributes, each a kind and a value, of which those with no value are left out.
    fn attributes(&mut self, table: Section, attributes: &[(u32, Option<u32>)]) -> u32 {
        let given = attributes.iter().filter_map(|&(kind, value)| Some([kind, value?]));
        let records: Vec<u32> = given.map(|words| self.record(table, &words)).collect();
        self.array(&records)
    }

    fn node(&mut self, entry: &Entry, shared_bytes: u32) -> u32 {
        let node = &entry.node;
        let attributes = [
            (1, (!node.id.name.is_empty()).then(|| self.node_id(&node.id))),
            (2, (entry.threads != [0; 3]).then(|| self.array(&entry.threads))),
            (6, node.local_root_arguments_index),
            (3, node.shares_input_of.as_ref().filter(|id| !id.name.is_empty()).map(|id| self.node_id(id))),
            (4, node.dispatch_grid.map(|grid| self.array(&grid))),
            (5, Some(node.max_recursion_depth).filter(|&depth| depth != 0)),
            (7, node.max_dispatch_grid.map(|grid| self.array(&grid))),
        ];
        let attributes = self.attributes(Section::NodeAttributes, &attributes);
        let [inputs, outputs] = [&node.inputs, &node.outputs].map(|ports| {
            let records: Vec<u32> = ports.iter().map(|port| self.port(port)).collect();
            self.array(&records)
        });
        self.record(Section::Nodes, &[node.launch as u32, shared_bytes, attributes, outputs, inputs])
    }

    fn port(&mut self, port: &NodePort) -> u32 {
        let (output, has_record) = (port.flags.contains(NodeFlags::OUTPUT), port.record_bytes != 0);
        let grid = port.dispatch_grid.map(|it| it.offset & 0xffff | (it.count & 3 | (it.component as u32) << 2) << 16);
        let attributes = [
            (1, output.then(|| self.node_id(&port.id))),
            (6, output.then_some(port.array_size)),
            (2, Some(port.max_records).filter(|&most| most != 0)),
            (3, port.max_records_shared_with.filter(|_| output && port.max_records == 0)),
            (7, (output && port.allows_sparse_nodes).then_some(1)),
            (4, has_record.then_some(port.record_bytes)),
            (5, grid.filter(|_| has_record)),
            (8, Some(port.record_alignment).filter(|&alignment| has_record && alignment != 0)),
        ];
        let attributes = self.attributes(Section::PortAttributes, &attributes);
        self.record(Section::Ports, &[port.flags.bits(), attributes])
    }

    fn subobject(&mut self, subobject: &Subobject) {
        let name = self.string(&subobject.name);
        let [a, b, c, d] = match &subobject.kind {
            SubobjectKind::StateObjectConfig { flags } => [*flags, 0, 0, 0],
            SubobjectKind::GlobalRootSignature(bytes) | SubobjectKind::LocalRootSignature(bytes) => {
                [self.add(Section::Bytes, bytes.clone()), bytes.len() as u32, 0, 0]
            }
            SubobjectKind::Association { subobject, exports } => {
                let subobject = self.string(subobject);
                let exports: Vec<u32> = exports.iter().map(|export| self.string(export)).collect();
                [subobject, self.array(&exports), 0, 0]
            }
            SubobjectKind::ShaderConfig { max_payload_bytes, max_attribute_bytes } => {
                [*max_payload_bytes, *max_attribute_bytes, 0, 0]
            }
            SubobjectKind::PipelineConfig { max_recursion_depth, flags } => {
                [*max_recursion_depth, flags.unwrap_or(0), 0, 0]
            }
            SubobjectKind::HitGroup { procedural, any_hit, closest_hit, intersection } => {
                [(*procedural).into(), self.string(any_hit), self.string(closest_hit), self.string(intersection)]
            }
        };
        self.record(Section::Subobjects, &[subobject.kind.number(), name, a, b, c, d]);
    }
}

/// All that a function and its callees name.
fn reached(function: FunctionId, uses: &FxHashMap<FunctionId, FxHashSet<Value>>) -> FxHashSet<Value> {
    let (mut found, mut stack) = (FxHashSet::default(), vec![function]);
    while let Some(function) = stack.pop() {
        let named = uses.get(&function).into_iter().flatten();
        stack.extend(named.filter(|&&value| found.insert(value)).filter_map(|value| value.as_function()));
    }
    found
}

/// The subobjects in an `RDAT` part, which is the only place that holds them.
pub fn read_subobjects(part: &[u8]) -> Result<Vec<Subobject>> {
    match subobjects(part) {
        Some(subobjects) => Ok(subobjects),
        None => fail!("the container's RDAT part is corrupt"),
    }
}

fn subobjects(part: &[u8]) -> Option<Vec<Subobject>> {
    let mut sections: [&[u8]; 12] = Default::default();
    for index in 0..word_at(part, 4)? as usize {
        let rest = part.get(word_at(part, 8 + 4 * index)? as usize..)?;
        let data = rest.get(8..)?.get(..word_at(rest, 4)? as usize)?;
        Section::from_number(word_at(rest, 0)?.into())
            .into_iter()
            .for_each(|section| sections[section as usize] = data);
    }
    let string = |offset: u32| {
        let rest = sections[Section::Strings as usize].get(offset as usize..)?;
        Some(std::ffi::CStr::from_bytes_until_nul(rest).ok()?.to_str().ok()?.to_owned())
    };
    let index = |at: usize| word_at(sections[Section::Indices as usize], 4 * at);
    let table = sections[Section::Subobjects as usize];
    let (count, stride) = (word_at(table, 0).unwrap_or(0) as usize, word_at(table, 4).unwrap_or(0).max(24) as usize);
    let read = |record: usize| {
        let field = |at: usize| word_at(table, 8 + record * stride + 4 * at);
        let (number, a, b) = (field(0)?, field(2)?, field(3)?);
        let kind = match number {
            0 => SubobjectKind::StateObjectConfig { flags: a },
            1 | 2 => {
                let bytes = sections[Section::Bytes as usize].get(a as usize..)?.get(..b as usize)?.to_vec();
                if number == 1 {
                    SubobjectKind::GlobalRootSignature(bytes)
                } else {
                    SubobjectKind::LocalRootSignature(bytes)
                }
            }
            8 => {
                let exports = (0..index(b as usize)? as usize).map(|at| string(index(b as usize + 1 + at)?));
                SubobjectKind::Association { subobject: string(a)?, exports: exports.collect::<Option<_>>()? }
            }
            9 => SubobjectKind::ShaderConfig { max_payload_bytes: a, max_attribute_bytes: b },
            10 | 12 => SubobjectKind::PipelineConfig { max_recursion_depth: a, flags: (number == 12).then_some(b) },
            11 => {
                let (any_hit, closest_hit, intersection) = (string(b)?, string(field(4)?)?, string(field(5)?)?);
                SubobjectKind::HitGroup { procedural: a == 1, any_hit, closest_hit, intersection }
            }
            _ => return None,
        };
        Some(Subobject { name: string(field(1)?)?, kind })
    };
    (0..count).map(read).collect()
}
