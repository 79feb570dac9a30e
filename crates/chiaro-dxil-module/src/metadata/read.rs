//! Reads a [`Shader`] from a module's named metadata.

use std::cell::Cell;

use chiaro_source::Result;

use super::tags;
use crate::llvm::*;
use crate::shader::*;

/// What to do about a tag that this version of DXIL does not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    Ignore,
    Refuse,
}

impl Shader {
    /// Subobjects and a shader's root signature are not in a module: [`crate::Program`] finds them in its container.
    pub fn read(module: &Module, unknown: Unknown) -> Result<Shader> {
        let reader = Reader { module, unknown, fuel: Cell::new(MAX_PARTS) };
        let mut shader = Shader { validator: Version(1, 0), ..Shader::default() };
        let mut step = |name: &str, required: bool, read: &dyn Fn(&mut Shader, &[Md]) -> Option<()>| match module
            .metadata
            .find(name)
        {
            None if required => fail!("the module has no `{name}` metadata"),
            Some(nodes) if read(&mut shader, nodes).is_none() => fail!("the module's `{name}` metadata is malformed"),
            _ => Ok(()),
        };
        step(tags::SHADER_MODEL, true, &|shader, nodes| {
            let [kind, major, minor] = reader.fixed(*nodes.first()?)?;
            shader.kind = ShaderKind::from_name(reader.text(kind)?)?;
            shader.model = Version(reader.number(major)?, reader.number(minor)?);
            Some(())
        })?;
        step(tags::VALIDATOR, false, &|shader, nodes| {
            reader.numbers(*nodes.first()?).map(|[major, minor]| shader.validator = Version(major, minor))
        })?;
        step(tags::ENTRY_POINTS, true, &|shader, nodes| reader.entries(shader, nodes))?;
        step(tags::TYPE_ANNOTATIONS, false, &|shader, nodes| {
            nodes.iter().try_for_each(|&node| reader.annotations(shader, node))
        })?;
        step(tags::PAYLOAD_ANNOTATIONS, false, &|shader, nodes| {
            nodes.iter().try_for_each(|&node| reader.payloads(shader, node))
        })?;
        step(tags::VIEW_ID_STATE, false, &|shader, nodes| {
            reader.array(*nodes.first()?).map(|words| shader.view_id_state = words)
        })?;
        shader.resources_may_alias = !shader.flags.contains(ShaderFlags::RESOURCES_DO_NOT_ALIAS);
        Ok(shader)
    }
}

pub(super) struct Reader<'m> {
    pub module: &'m Module,
    unknown: Unknown,
    /// How many more operands may be visited. Shared nodes would otherwise let a small module take very long.
    fuel: Cell<u64>,
}

impl<'m> Reader<'m> {
    fn spend(&self, amount: usize) -> Option<()> {
        self.fuel.get().checked_sub(amount as u64).map(|left| self.fuel.set(left))
    }

    /// A node's operands; null has none.
    pub fn list(&self, md: Md) -> Option<&'m [Md]> {
        let operands = if md == Md::NULL { &[] } else { self.module.metadata.operands(md)? };
        self.spend(operands.len()).map(|()| operands)
    }

    pub fn each<T>(&self, md: Md, read: impl FnMut(Md) -> Option<T>) -> Option<Vec<T>> {
        self.list(md)?.iter().copied().map(read).collect()
    }

    pub fn fixed<const N: usize>(&self, md: Md) -> Option<[Md; N]> {
        self.list(md)?.try_into().ok()
    }

    pub fn value(&self, md: Md) -> Option<Value> {
        match *self.module.metadata.get(md) {
            MdDef::Value(value) => Some(value),
            _ => None,
        }
    }

    pub fn text(&self, md: Md) -> Option<&'m str> {
        match self.module.metadata.get(md) {
            MdDef::String(text) => self.spend(text.len()).map(|()| &**text),
            _ => None,
        }
    }

    pub fn wide(&self, md: Md) -> Option<u64> {
        self.module.constants.as_int(self.value(md)?)
    }

    pub fn number(&self, md: Md) -> Option<u32> {
        self.wide(md)?.try_into().ok()
    }

    pub fn flag(&self, md: Md) -> Option<bool> {
        Some(self.wide(md)? != 0)
    }

    pub fn numbers<const N: usize>(&self, md: Md) -> Option<[u32; N]> {
        self.each(md, |md| self.number(md))?.try_into().ok()
    }

    /// The numbers in a node that holds one constant array.
    pub fn array(&self, md: Md) -> Option<Vec<u32>> {
        let value = self.value(self.fixed::<1>(md)?[0])?;
        let length = usize::try_from(self.module.types.length(self.module.type_of(value))?).ok()?;
        self.spend(length)?;
        (0..length).map(|index| self.module.constants.member_int(value, index).map(|it| it as u32)).collect()
    }

    /// Visits a list of tags and values. The visitor tells whether it knows the tag.
    pub fn tagged(&self, md: Md, mut visit: impl FnMut(u32, Md) -> Option<bool>) -> Option<()> {
        let (pairs, []) = self.list(md)?.as_chunks() else { return None };
        pairs.iter().try_for_each(|&[tag, value]| {
            (visit(self.number(tag)?, value)? || self.unknown == Unknown::Ignore).then_some(())
        })
    }

    pub fn resources(&self, shader: &mut Shader, md: Md) -> Option<()> {
        for (&class, &list) in ResourceClass::ALL.iter().zip(self.list(md)?) {
            for (id, &record) in (0..).zip(self.list(list)?) {
                shader.add_resource(self.resource(class, id, record)?);
            }
        }
        Some(())
    }

    fn resource(&self, class: ResourceClass, position: u32, md: Md) -> Option<Resource> {
        use tags::resource::*;
        let &[id, symbol, name, space, register, count, ref details @ .., extra] = self.list(md)? else { return None };
        let symbol = self.value(symbol).filter(|_| self.number(id) == Some(position))?;
        let mut it = Resource {
            name: self.text(name)?.into(),
            class,
            ty: self.module.types.pointee(self.module.type_of(symbol))?,
            global: self.module.base_of(&Body::default(), symbol).as_global(),
            space: self.number(space)?,
            register: self.number(register)?,
            count: self.number(count)?,
            ..Resource::default()
        };
        let kind = |md| ResourceKind::from_number(self.wide(md)?);
        match (class, details) {
            (ResourceClass::Srv, &[shape, samples]) => (it.kind, it.samples) = (kind(shape)?, self.number(samples)?),
            (ResourceClass::Uav, &[shape, coherent, counter, ordered]) => {
                (it.kind, it.globally_coherent) = (kind(shape)?, self.flag(coherent)?);
                (it.has_counter, it.rasterizer_ordered) = (self.flag(counter)?, self.flag(ordered)?);
            }
            (ResourceClass::CBuffer, &[size]) => (it.kind, it.bytes) = (ResourceKind::CBuffer, self.number(size)?),
            (ResourceClass::Sampler, &[mode]) => {
                (it.kind, it.comparison) = (ResourceKind::Sampler, self.number(mode).filter(|&mode| mode <= 2)? == 1);
            }
            _ => return None,
        }
        self.tagged(extra, |tag, md| {
            match tag {
                COMPONENT => it.component = ComponentType::from_number(self.wide(md)?)?,
                STRIDE => it.bytes = self.number(md)?,
                FEEDBACK => it.region_feedback = self.number(md).filter(|&kind| kind <= 1)? == 1,
                ATOMIC64 => it.atomic64 = self.flag(md)?,
                _ => return Some(false),
            }
            Some(true)
        })?;
        Some(it)
    }

    /// A node of a tag and then pairs, each of a value and its description.
    fn pairs(&self, md: Md) -> Option<(u32, Vec<(Value, Md)>)> {
        let (&tag, rest) = self.list(md)?.split_first()?;
        let (pairs, []) = rest.as_chunks() else { return None };
        Some((self.number(tag)?, pairs.iter().map(|&[key, md]| Some((self.value(key)?, md))).collect::<Option<_>>()?))
    }

    fn annotations(&self, shader: &mut Shader, md: Md) -> Option<()> {
        let (tag, pairs) = self.pairs(md)?;
        for (key, md) in pairs {
            if tag == tags::annotations::STRUCTS {
                let ty = self.module.type_of(key);
                shader.structs.push((ty, self.struct_annotation(ty, md)?));
                continue;
            }
            (tag == tags::annotations::FUNCTIONS).then_some(())?;
            let mut parameters = self.each(md, |md| {
                let [qualifier, field, indices] = self.fixed(md)?;
                let (qualifier, field) = (Qualifier::from_number(self.wide(qualifier)?)?, self.field(field, true)?);
                Some(ParameterAnnotation {
                    qualifier,
                    field,
                    semantic_indices: self.each(indices, |md| self.number(md))?,
                })
            })?;
            let result = (!parameters.is_empty()).then(|| parameters.remove(0))?;
            shader.functions.push((key.as_function()?, FunctionAnnotation { result, parameters }));
        }
        Some(())
    }

    fn struct_annotation(&self, ty: Type, md: Md) -> Option<StructAnnotation> {
        let (&size, rest) = self.list(md)?.split_first()?;
        let (fields, extra) = rest.split_at_checked(self.module.types.fields(ty).len())?;
        let fields = fields.iter().map(|&md| self.field(md, true)).collect::<Option<_>>()?;
        let mut annotation = StructAnnotation { size: self.number(size)?, fields, template_arguments: Vec::new() };
        let argument = |md| {
            let [tag, value] = self.fixed(md)?;
            Some(match self.number(tag)? {
                tags::template::TYPE => TemplateArgument::Type(self.module.type_of(self.value(value)?)),
                _ => TemplateArgument::Integer(self.wide(value)? as i64),
            })
        };
        self.tagged(extra.first().copied().unwrap_or_default(), |tag, md| {
            if tag == tags::template::ARGUMENTS {
                annotation.template_arguments = self.each(md, argument)?;
            }
            Some(tag == tags::template::ARGUMENTS)
        })?;
        Some(annotation)
    }

    fn field(&self, md: Md, may_have_bit_fields: bool) -> Option<FieldAnnotation> {
        use tags::field::*;
        let mut it = FieldAnnotation::default();
        self.tagged(md, |tag, md| {
            match tag {
                NAME => it.name = self.text(md)?.into(),
                PRECISE => it.precise = self.flag(md)?,
                MATRIX => {
                    let [rows, columns, orientation] = self.numbers(md)?;
                    it.matrix =
                        Some(Matrix { rows, columns, orientation: Orientation::from_number(orientation.into())? });
                }
                OFFSET => it.offset = Some(self.number(md)?),
                SEMANTIC => it.semantic = self.text(md)?.into(),
                INTERPOLATION => it.interpolation = Some(Interpolation::from_number(self.wide(md)?)?),
                COMPONENT => it.component = ComponentType::from_number(self.wide(md)?)?,
                USED => it.used = self.flag(md)?,
                RESOURCE => {
                    let word = |index| Some(self.module.constants.member_int(self.value(md)?, index)? as u32);
                    it.resource = Some([word(0)?, word(1)?]);
                }
                BIT_FIELDS if may_have_bit_fields => it.bit_fields = self.each(md, |md| self.field(md, false))?,
                BIT_WIDTH => it.bit_width = self.number(md)?,
                VECTOR_SIZE => it.vector_size = self.number(md)?,
                _ => return Some(false),
            }
            Some(true)
        })?;
        Some(it)
    }

    fn payloads(&self, shader: &mut Shader, md: Md) -> Option<()> {
        for (key, fields) in self.pairs(md)?.1 {
            let masks = self.each(fields, |md| self.numbers(md).map(|[_, mask]| mask))?;
            shader.payloads.push((self.module.type_of(key), masks));
        }
        Some(())
    }
}
