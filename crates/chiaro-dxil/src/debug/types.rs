//! Types as DXC describes them: a vector or a matrix is a class with a member for each scalar, under a typedef.

use chiaro_dxil_module::{Declared, Encoding, Md, Tag};
use chiaro_ir::{Scalar, Type, TypeKind};

use super::Describer;

impl Describer<'_> {
    pub(super) fn ty(&mut self, ty: Type) -> Md {
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let md = match self.cx.types.kind(ty) {
            TypeKind::Void => Md::NULL,
            TypeKind::Scalar(scalar) => self.scalar(scalar),
            TypeKind::Vector(scalar, _) | TypeKind::Matrix(scalar, ..) => self.numeric(ty, scalar),
            TypeKind::Array(..) => self.array(ty),
            _ => self.structure(ty),
        };
        self.types.insert(ty, md);
        md
    }

    fn bits(&mut self, ty: Type, offset: u32) -> [u32; 3] {
        let size = self.extents.size(&self.cx.types, ty);
        [size.bits, size.align, offset]
    }

    fn scalar(&mut self, scalar: Scalar) -> Md {
        let encoding = match scalar {
            Scalar::Bool => Encoding::Boolean,
            _ if scalar.is_float() => Encoding::Float,
            _ if scalar.is_signed() => Encoding::Signed,
            _ => Encoding::Unsigned,
        };
        let bits = self.bits(Type::scalar(scalar), 0)[0];
        self.module.di_basic_type(scalar.source_name(), bits, encoding)
    }

    fn numeric(&mut self, ty: Type, scalar: Scalar) -> Md {
        let (element, int) = (self.ty(Type::scalar(scalar)), self.ty(Type::I32));
        let (name, rows, lanes) = (scalar.source_name(), ty.rows(), ty.lanes());
        let (full, short, counts) = match ty.is_matrix() {
            true => (
                format!("matrix<{name}, {rows}, {lanes}>"),
                format!("{name}{rows}x{lanes}"),
                &[("row_count", rows), ("col_count", lanes)][..],
            ),
            false => (format!("vector<{name}, {lanes}>"), format!("{name}{lanes}"), &[("element_count", lanes)][..]),
        };
        let class = self.module.reserve_di_composite(&full);
        let mut template = vec![self.module.di_template_type("element", element)];
        template.extend(counts.iter().map(|&(name, count)| self.module.di_template_value(name, int, count)));
        let (file, [size, ..]) = (self.main_file, self.bits(Type::scalar(scalar), 0));
        let member = |at: u32| {
            let name = match "xyzw".get(at as usize..=at as usize) {
                _ if ty.is_matrix() => format!("_{}{}", at / lanes + 1, at % lanes + 1),
                letter => letter.map_or_else(|| format!("c{at}"), str::to_owned),
            };
            self.module.di_derived_type(
                Tag::Member,
                Declared { name: &name, file, line: 0 },
                class,
                element,
                [size, size, at * size],
            )
        };
        let members: Vec<Md> = (0..rows * lanes).map(member).collect();
        let (at, bits) = (Declared { name: &full, file, line: 0 }, self.bits(ty, 0));
        self.module.define_di_composite(class, Tag::Class, at, Md::NULL, bits, [&members, &template]);
        self.module.di_derived_type(Tag::Typedef, Declared { name: &short, ..at }, Md::NULL, class, [0; 3])
    }

    fn array(&mut self, ty: Type) -> Md {
        let (types, mut inner, mut ranges) = (&self.cx.types, ty, Vec::new());
        while let TypeKind::Array(element, _) = types.kind(inner) {
            ranges.push(self.module.di_subrange(types.part_count(inner).unwrap_or(0)));
            inner = element;
        }
        let (element, bits, array) = (self.ty(inner), self.bits(ty, 0), self.module.reserve_di_composite(""));
        self.module.define_di_composite(array, Tag::Array, Declared::default(), element, bits, [&ranges, &[]]);
        array
    }

    /// A struct, or anything that has nothing to show.
    fn structure(&mut self, ty: Type) -> Md {
        let definition = self.cx.types.as_struct(ty);
        let name = definition.map_or("(opaque)", |it| if it.name.is_empty() { "(unnamed)" } else { &it.name });
        let (md, mut members) = (self.module.reserve_di_composite(name), Vec::new());
        let own = definition.map_or(&[][..], |definition| &definition.members);
        for (member, index) in own.iter().zip(0..) {
            let start = self.extents.start(&self.cx.types, ty, index).bits;
            let name = if member.name.is_empty() { "(base)" } else { &member.name };
            let (at, base, bits) = (self.declared(name, member.loc), self.ty(member.ty), self.bits(member.ty, start));
            members.push(self.module.di_derived_type(Tag::Member, at, md, base, bits));
        }
        let (at, bits) =
            (self.declared(name, own.first().map(|first| first.loc).unwrap_or_default()), self.bits(ty, 0));
        self.module.define_di_composite(md, Tag::Structure, at, Md::NULL, bits, [&members, &[]]);
        md
    }
}
