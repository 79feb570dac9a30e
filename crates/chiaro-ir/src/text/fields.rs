//! Plain data as text: `{name: value, ..}` for a record, without its blank fields, and `[value, ..]` for a list.

use chiaro_source::{Loc, Result};

use super::lex::{quote, unquote};
use super::parse::Parser;
use super::print::Printer;
use crate::entry::*;
use crate::immediate::{Barrier, Combine, Derivative, QuadDirection};
use crate::layout::Rules;
use crate::module::{Foreign, ForeignDecoration};
use crate::resource::{HandleFlags, ResourceRole, StructPlace};
use crate::types::{BitField, ForeignTypeOperand};
use crate::varying::VaryingFlags;
use crate::*;

pub(super) trait Field: Sized + PartialEq {
    /// What a field holds if the text leaves it out.
    fn blank() -> Self;
    fn write(&self, printer: &mut Printer<'_>);
    fn read(parser: &mut Parser<'_>) -> Result<Self>;
}

macro_rules! fields {
    ($($($ty:ty),+ = $blank:expr, |$value:ident, $printer:ident| $write:expr, |$parser:ident| $read:expr;)*) => {$($(
        impl Field for $ty {
            fn blank() -> Self { $blank }
            fn write(&self, $printer: &mut Printer<'_>) { let $value = self; $write }
            fn read($parser: &mut Parser<'_>) -> Result<Self> { $read }
        }
    )+)*};
}

fields! {
    u8, u16, u32, u64 = 0, |number, p| p.put(number), |p| p.word("a number", |text| text.parse().ok());
    f32 = 0.0, |number, p| p.put(number), |p| p.word("a number", |text| text.parse().ok());
    bool = false, |holds, p| p.put(holds), |p| p.word("`true` or `false`", |text| text.parse().ok());
    String = String::new(), |text, p| p.put(quote(text)), |p| p.word("a string", unquote);
    char = ' ', |letter, p| letter.to_string().write(p), |p| p.word("a letter", |text| unquote(text)?.parse().ok());
    Type = Type::VOID, |ty, p| p.ty(*ty), |p| p.ty();
    Value = Value::ABSENT, |value, p| p.value(*value), |p| p.value();
    GlobalId = GlobalId(0), |id, p| p.value(Value::global(*id)), |p| p.global_id();
    FunctionId = FunctionId(0), |id, p| p.function_id(*id), |p| p.function_id();
    (u32, u32) = (0, 0), |pair, p| vec![pair.0, pair.1].write(p),
        |p| <[u32; 2]>::try_from(Vec::read(p)?).map(Into::into).map_err(|_| p.expected_before("two numbers"));
    [u32; 3] = [0; 3], |size, p| size.to_vec().write(p),
        |p| Vec::read(p)?.try_into().map_err(|_| p.expected_before("three numbers"));

    Scalar, Space, Norm, Denormals, Stage, Domain, Partitioning, TessellatorOutput, Topology, NodeLaunch, Builtin,
    HandleClass, Shape, ResourceRole, Rules, Combine, Derivative, QuadDirection = Self::ALL[0],
        |variant, p| p.put(variant.name()),
        |p| p.word(format_args!("a name such as `{}`", Self::ALL[0].name()), Self::from_name);

    EntryFlags, HandleFlags, VaryingFlags, Barrier = Self::empty(),
        |flags, p| p.put(flags.iter_names().map(|flag| flag.0).collect::<Vec<_>>().join("|")),
        |p| {
            let mut flags = p.word("a flag", Self::from_name)?;
            while p.eat("|") {
                flags |= p.word("a flag", Self::from_name)?;
            }
            Ok(flags)
        };

    ForeignTypeOperand = Self::Literal(0),
        |operand, p| match operand {
            Self::Type(ty) => p.tagged("type", ty),
            Self::Constant(value) => p.tagged("constant", value),
            Self::Literal(word) => word.write(p),
        },
        |p| match () {
            _ if p.eat("type") => p.ty().map(Self::Type),
            _ if p.eat("constant") => p.value().map(Self::Constant),
            _ => u32::read(p).map(Self::Literal),
        };
}

impl<T: Field> Field for Option<T> {
    fn blank() -> Self {
        None
    }

    fn write(&self, printer: &mut Printer<'_>) {
        self.iter().for_each(|value| value.write(printer));
    }

    fn read(parser: &mut Parser<'_>) -> Result<Self> {
        T::read(parser).map(Some)
    }
}

impl<T: Field> Field for Vec<T> {
    fn blank() -> Self {
        Vec::new()
    }

    fn write(&self, printer: &mut Printer<'_>) {
        printer.list("[", self, "]", |printer, item| item.write(printer));
    }

    fn read(parser: &mut Parser<'_>) -> Result<Self> {
        parser.list("[", "]", T::read)
    }
}

/// Writes the variables of these names as a record. `$open` is not written if they are all blank.
macro_rules! write_record {
    ($printer:ident, $open:expr, $($field:ident),*) => {{
        let mut separator = $open;
        $(if *$field != super::fields::blank_like($field) {
            $printer.put(std::mem::replace(&mut separator, ", "));
            $printer.tagged(concat!(stringify!($field), ":"), $field);
        })*
        let written = separator == ", ";
        $printer.put(if written { "}" } else { "" });
        written
    }};
}

/// Declares variables of these names, and reads them from a record if `$is_there`.
macro_rules! read_record {
    ($parser:ident, $is_there:expr, $($field:ident),*) => {
        $(let mut $field = Field::blank();)*
        if $is_there {
            $parser.list("{", "}", |parser| {
                $(if parser.eat(stringify!($field)) {
                    parser.expect(":")?;
                    return Field::read(parser).map(|value| $field = value);
                })*
                Err(parser.expected(concat!("one of" $(, " `", stringify!($field), "`")*)))
            })?;
        }
    };
}

pub(super) use {read_record, write_record};

pub(super) fn blank_like<T: Field>(_: &T) -> T {
    T::blank()
}

macro_rules! records {
    ($($ty:ident { $($field:ident),* $(; $loc:ident)? })*) => {$(
        impl Field for $ty {
            fn blank() -> Self {
                $ty { $($field: Field::blank(),)* $($loc: Loc::default())? }
            }

            fn write(&self, printer: &mut Printer<'_>) {
                let $ty { $($field,)* .. } = self;
                if !write_record!(printer, "{", $($field),*) {
                    printer.put("{}");
                }
            }

            fn read(parser: &mut Parser<'_>) -> Result<Self> {
                $(let $loc = parser.peek().loc;)?
                read_record!(parser, true, $($field),*);
                Ok($ty { $($field,)* $($loc)? })
            }
        }
    )*};
}

records! {
    Entry {
        name, link_name, stage, function, interface, workgroup_size, wave_size, flags, tessellation, geometry,
        patch_points, mesh, node, root_signature, modes, mentioned, mentioned_builtins; loc
    }
    WaveSize { min, max, preferred }
    RootSignature { text; loc }
    Tessellation { domain, partitioning, output, input_control_points, output_control_points, max_factor, patch_function }
    Geometry { input, output, max_vertices, instances, streams }
    Mesh { output, max_vertices, max_primitives }
    NodeId { name, index }
    Node {
        id, launch, is_program_entry, local_root_arguments_index, shares_input_of, dispatch_grid, max_dispatch_grid,
        max_recursion_depth
    }
    NodePort { id, max_records, max_records_shared_with, array_size, allows_sparse_nodes, coherent }
    Subobject { name, kind; loc }
    Foreign { opcode, set, literal_operands, layout, decoration }
    ForeignDecoration { number, literals, ids, strings }
    BitField { name, scalar, offset, width }
    HandleType { class, shape, element, norm, samples, flags }
    Binding { register, space, register_letter, vulkan_binding, vulkan_set, counter_binding, input_attachment }
    Resource { binding, role, coherent, combined_sampler, image_format, layout, type_arguments, in_struct }
    StructPlace { first, offset, strides, total }
    Varying {
        semantic, semantic_indices, index_written, builtin, flags, norm, location, component, blend_index,
        stream, decorations; loc
    }
}

/// An enum whose variants are written as a name and a record.
macro_rules! variants {
    ($ty:ident = $blank:expr; $($variant:ident { $($key:tt: $field:ident),* })*) => {
        impl Field for $ty {
            fn blank() -> Self {
                $blank
            }

            fn write(&self, printer: &mut Printer<'_>) {
                match self {$(
                    $ty::$variant { $($key: $field),* } => {
                        printer.put(stringify!($variant));
                        write_record!(printer, " {", $($field),*);
                    }
                )*}
            }

            fn read(parser: &mut Parser<'_>) -> Result<Self> {
                $(if parser.eat(stringify!($variant)) {
                    read_record!(parser, parser.at("{"), $($field),*);
                    return Ok($ty::$variant { $($key: $field),* });
                })*
                Err(parser.expected(concat!("one of" $(, " `", stringify!($variant), "`")*)))
            }
        }
    };
}

variants! {
    SubobjectKind = SubobjectKind::StateObjectConfig { flags: 0 };
    StateObjectConfig { flags: bits }
    GlobalRootSignature { 0: signature }
    LocalRootSignature { 0: signature }
    Association { subobject: of, exports: with }
    ShaderConfig { max_payload_bytes: payload, max_attribute_bytes: attributes }
    PipelineConfig { max_recursion_depth: depth, flags: bits }
    HitGroup { procedural: is_procedural, any_hit: any, closest_hit: closest, intersection: intersect }
}
