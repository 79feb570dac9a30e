//! Descriptors: samplers, images and buffers.

use chiaro_ir::module::{ForeignDecoration, STORAGE_CLASS};
use chiaro_ir::resource::ResourceRole;
use chiaro_ir::{Binding, GlobalKind, HandleClass, Length, Resource, Scalar, Shape, Space, Type, TypeKind, Value};
use chiaro_source::{Result, Symbol};
use chiaro_spirv_words::{Kind, capability, decoration as spirv, storage_class};

use super::decoration;
use crate::Api;
use crate::check::Expr;
use crate::parse::Declared;
use crate::profile::Needs;
use crate::shader::Parser;
use crate::word::{ATOMIC_COUNTER, Qualifier as Q};

/// SPIR-V's number for a format such as `rgba8`, whose name it spells in much the same way.
pub fn image_format(name: &str) -> Option<u32> {
    let plain = name.replace('_', "");
    let formats = Kind::ImageFormat.table().entries();
    formats.iter().skip(1).find(|entry| entry.name().eq_ignore_ascii_case(&plain)).map(|entry| entry.value())
}

/// The scalar that a format's texels are read as.
fn format_scalar(name: &str) -> Scalar {
    match name {
        "r64i" => Scalar::I64,
        "r64ui" => Scalar::U64,
        _ if name.ends_with("ui") => Scalar::U32,
        _ if name.ends_with('i') => Scalar::I32,
        _ => Scalar::F32,
    }
}

fn access_decorations(flags: Q) -> impl Iterator<Item = ForeignDecoration> {
    let marks = [(Q::READ_ONLY, spirv::NonWritable), (Q::WRITE_ONLY, spirv::NonReadable)];
    marks.into_iter().filter(move |it| flags.contains(it.0)).map(|it| decoration(it.1, &[]))
}

impl Parser<'_, '_, '_> {
    /// OpenGL's uniforms outside blocks, its atomic counters, and descriptors of a `spirv_type`.
    fn default_block_uniform(&mut self, mut declared: Declared) -> Result<Expr> {
        let (layout, at) = (declared.qualifiers.layout.clone(), declared.name.span);
        let is_foreign = matches!(self.b.cx.types.kind(self.b.cx.types.innermost(declared.ty)), TypeKind::Foreign(_));

        if self.s.profile.api != Api::OpenGl && !is_foreign {
            bail!(at, "a uniform outside a block must be a sampler, an image or another opaque type");
        }
        self.allow_only(
            &declared.qualifiers,
            if is_foreign { Q::UNIFORM | Q::MEMORY } else { Q::UNIFORM },
            Q::UNIFORM,
            "this uniform",
        )?;
        declared.ty = self.sized_by_use(&declared)?;
        let is_counter = self.b.cx.types.innermost(declared.ty) == ATOMIC_COUNTER;
        let class = if is_counter { storage_class::AtomicCounter } else { storage_class::UniformConstant };

        let is_struct = self.is_plain_struct(self.b.cx.types.innermost(declared.ty));
        let notes = &mut declared.qualifiers.decorations;
        notes.push(decoration(STORAGE_CLASS, &[class]));
        notes.extend(layout.value("location").map(|location| decoration(spirv::Location, &[location])));
        if is_counter {
            let binding = layout.value("binding").unwrap_or(0);
            let next = self.s.interface.counter_offsets.entry(binding).or_default();
            let offset = layout.value("offset").unwrap_or(*next);
            *next = offset.saturating_add(self.s.interface.sizes.of(&self.b.cx.types, declared.ty, true).size);
            notes.extend(
                [(spirv::Offset, offset), (spirv::DescriptorSet, 0), (spirv::Binding, binding)]
                    .map(|it| decoration(it.0, &[it.1])),
            );
            self.need(capability::AtomicStorage);
        } else if is_foreign || is_struct && (self.s.options.auto_bindings || layout.has("binding")) {
            notes.extend(access_decorations(declared.qualifiers.flags));
            notes.push(decoration(spirv::DescriptorSet, &[layout.value("set").unwrap_or(0)]));
            // With no number, the binding is still open.
            notes.push(decoration(spirv::Binding, layout.value("binding").as_slice()));
        } else if self.s.options.auto_bindings || self.s.options.auto_locations {
            notes.push(decoration(spirv::DescriptorSet, &[0]));
        }
        let pointer = self.global(
            &declared,
            if is_counter { Space::Storage } else { Space::Uniform },
            GlobalKind::Variable(None),
        );
        Ok(Expr { marks: if is_counter { Q::READ_ONLY } else { Q::empty() }, ..Expr::memory(declared.ty, pointer, at) })
    }

    pub(super) fn loose_uniform(&mut self, declared: Declared) -> Result<Expr> {
        let (flags, layout, at) = (declared.qualifiers.flags, &declared.qualifiers.layout, declared.name.span);
        let Some(handle) = self.b.cx.types.as_handle(self.b.cx.types.innermost(declared.ty)) else {
            return self.default_block_uniform(declared);
        };
        let is_image = handle.class == HandleClass::ReadWrite;
        self.allow_only(
            &declared.qualifiers,
            if is_image { Q::UNIFORM | Q::MEMORY } else { Q::UNIFORM | Q::NON_PRIVATE },
            Q::UNIFORM,
            "this uniform",
        )?;
        let format = layout.last(|name| Some((image_format(name)?, format_scalar(name))));
        match format {
            Some((_, scalar)) if !is_image || Some(scalar) != handle.element.element() => {
                bail!(at, "this format does not suit the type")
            }
            None if is_image
                && !flags.contains(Q::WRITE_ONLY)
                && !self.s.profile.enables("EXT_shader_image_load_formatted") =>
            {
                bail!(at, "an image that is not writeonly needs a format")
            }
            _ => {}
        }
        if layout.has("input_attachment_index") != (handle.shape == Shape::SubpassInput)
            && (!self.s.profile.enables("EXT_optional_input_attachment_index")
                || self.b.cx.types.is_aggregate(declared.ty))
        {
            bail!(at, "a subpass input, and nothing else, needs an input_attachment_index");
        }
        if handle.shape == Shape::SubpassInput && self.s.profile.enables("EXT_shader_tile_image") {
            bail!(at, "a shader cannot have both subpass inputs and tile images");
        }
        let resource = Resource { image_format: is_image.then(|| format.map_or(0, |it| it.0)), ..Resource::default() };
        let (ty, pointer) = self.descriptor(declared.clone(), resource)?;
        let mut marks: Vec<_> = access_decorations(flags).collect();
        if layout.has("tile_attachmentqcom") {
            self.require(Needs::extension("QCOM_tile_shading"), "tile_attachmentQCOM", at)?;
            self.need(capability::TileShadingQCOM);
            marks.push(decoration(STORAGE_CLASS, &[storage_class::TileAttachmentQCOM]));
        }
        let location = layout.value("location").filter(|_| self.s.profile.api == Api::OpenGl);
        let location = location.map(|location| decoration(spirv::Location, &[location]));
        self.b.cx.globals[pointer.index()].decorations.extend(marks.into_iter().chain(location));
        Ok(Expr { marks: flags, ..Expr::memory(ty, pointer, at) })
    }

    /// Declares a handle or an array of them. Gives its type, with its length settled, and its global.
    pub(super) fn descriptor(&mut self, mut declared: Declared, resource: Resource) -> Result<(Type, Value)> {
        let handle = self.b.cx.types.as_handle(self.b.cx.types.innermost(declared.ty));
        let is_in_heap = handle.map_or(Ok(false), |handle| self.place_in_heap(&mut declared, handle))?;
        if !is_in_heap
            && self.is_unsized(declared.ty)
            && self.s.profile.is_es
            && !self.s.profile.enables("EXT_nonuniform_qualifier")
        {
            bail!(declared.name.span, "the array '{}' needs a length", self.text(declared.name.text));
        }
        if let (TypeKind::Array(_, Length::Runtime), Some(length)) =
            (self.b.cx.types.kind(declared.ty), self.extent_if_array(&declared).filter(|_| !is_in_heap))
        {
            declared.ty = self.with_length(declared.ty, length);
        }
        for (name, number) in [("bank", spirv::BankNV), ("member_offset", spirv::MemberOffsetNV)] {
            if let Some(value) = declared.qualifiers.layout.value(name) {
                self.require(Needs::extension("NV_push_constant_bank"), name, declared.name.span)?;
                self.need(capability::PushConstantBanksNV);
                declared.qualifiers.decorations.push(decoration(number, &[value]));
            }
        }
        let layout = &declared.qualifiers.layout;
        let binding = Binding {
            vulkan_binding: layout.value("binding"),
            vulkan_set: layout.value("set"),
            input_attachment: layout.value("input_attachment_index"),
            ..Binding::default()
        };
        if resource.role != ResourceRole::Descriptor
            && (binding != Binding::default() || self.b.cx.types.is_aggregate(declared.ty))
        {
            bail!(declared.name.span, "this block cannot be an array, or have a set or a binding");
        }
        let resource = Resource { binding, coherent: declared.qualifiers.flags.intersects(Q::VISIBLE), ..resource };
        Ok((declared.ty, self.global(&declared, Space::Handle, GlobalKind::Resource(resource))))
    }

    fn extent_if_array(&mut self, declared: &Declared) -> Option<u32> {
        self.is_unsized(declared.ty).then(|| self.extent(Symbol::EMPTY, declared.name.text, true)).flatten()
    }
}
