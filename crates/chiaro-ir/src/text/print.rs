//! Prints a module. A type is declared when something first mentions it.

use std::fmt::{Display, Write};

use chiaro_source::Loc;
use rustc_hash::FxHashMap;

use super::fields::{Field, write_record};
use super::lex::spell;
use super::{HEADER, VERSION};
use crate::constant::{float_from_bits, sign_extend};
use crate::immediate::{Barrier, Combine, Derivative, Immediate, QuadDirection, lane_at};
use crate::*;

/// Deeper regions are not indented further, so that the text grows no faster than the function.
const MAX_INDENT: usize = 32;

/// Gives each thing of one kind a spelling of its own.
#[derive(Default)]
struct Names(FxHashMap<String, u32>);

impl Names {
    fn fresh(&mut self, sigil: char, name: &str) -> String {
        let spelling = format!("{sigil}{}", spell(name));
        let uses = self.0.entry(spelling.clone()).or_default();
        *uses += 1;
        if *uses == 1 && !name.is_empty() { spelling } else { format!("{spelling}.{}", *uses - 1) }
    }
}

pub(super) struct Printer<'a> {
    cx: &'a Context,
    out: String,
    declarations: String,
    type_names: Names,
    types: FxHashMap<Type, String>,
    globals: Vec<String>,
    functions: Vec<String>,
    /// The name of each value and construct of the function being printed.
    locals: Vec<String>,
    /// Offsets in `out`, each with the source position of what is printed there.
    located: Vec<(usize, Loc)>,
}

impl<'a> Printer<'a> {
    pub fn new(cx: &'a Context, functions: &[Function]) -> Printer<'a> {
        let (mut global_names, mut function_names) = (Names::default(), Names::default());
        Printer {
            cx,
            out: String::new(),
            declarations: String::new(),
            type_names: Names::default(),
            types: FxHashMap::default(),
            globals: cx.globals.iter().map(|global| global_names.fresh('@', &global.name)).collect(),
            functions: functions.iter().map(|function| function_names.fresh('@', &function.name)).collect(),
            locals: Vec::new(),
            located: Vec::new(),
        }
    }

    pub fn put(&mut self, text: impl Display) {
        _ = write!(self.out, "{text}");
    }

    pub fn tagged(&mut self, tag: &str, field: &impl Field) {
        self.put(format_args!("{tag} "));
        field.write(self);
    }

    pub fn list<T>(
        &mut self,
        open: &str,
        items: impl IntoIterator<Item = T>,
        close: &str,
        mut write: impl FnMut(&mut Self, T),
    ) {
        self.put(open);
        for (position, item) in items.into_iter().enumerate() {
            self.put(if position == 0 { "" } else { ", " });
            write(self, item);
        }
        self.put(close);
    }

    /// Nothing if there are no values.
    fn values(&mut self, open: &str, values: &[Value], close: &str) {
        if !values.is_empty() {
            self.list(open, values, close, |printer, &value| printer.value(value));
        }
    }

    pub fn module(mut self, module: &Module) -> (String, Vec<(usize, Loc)>) {
        let Module { cx, functions, entries, subobjects, root_signature, capabilities, extensions } = module;
        if write_record!(self, "module {", subobjects, root_signature, capabilities, extensions) {
            self.put("\n");
        }
        cx.globals.iter().zip(0..).for_each(|(global, id)| self.global(GlobalId(id), global));
        for entry in entries {
            self.tagged("entry", entry);
            self.put("\n");
        }
        for (index, function) in functions.iter().enumerate() {
            self.put("\n");
            self.function(&self.functions[index].clone(), function);
        }
        let start = format!("{HEADER} {VERSION}\n{}", self.declarations);
        self.located.iter_mut().for_each(|(offset, _)| *offset += start.len());
        (start + &self.out, self.located)
    }

    pub fn lone_function(mut self, function: &Function) -> String {
        self.function(&Names::default().fresh('@', &function.name), function);
        self.out
    }

    pub fn ty(&mut self, ty: Type) {
        let types = &self.cx.types;
        let scalar_name = |scalar: Scalar| scalar.name().to_lowercase();
        match types.kind(ty) {
            TypeKind::Void => self.put("void"),
            TypeKind::Scalar(scalar) => self.put(scalar_name(scalar)),
            TypeKind::Vector(scalar, lanes) => self.put(format_args!("{}x{lanes}", scalar_name(scalar))),
            TypeKind::Matrix(scalar, rows, lanes) => self.put(format_args!("{}x{rows}x{lanes}", scalar_name(scalar))),
            TypeKind::Pointer(pointee, space) => self.tagged(&format!("&{}", space.name()), &pointee),
            TypeKind::Array(element, length) => {
                self.put("[");
                self.ty(element);
                match length {
                    Length::Fixed(count) => self.tagged(",", &count),
                    Length::Specialised(id) => self.tagged(",", &id),
                    Length::Runtime => {}
                }
                self.put("]");
            }
            TypeKind::RayQuery(flags) => self.tagged("ray_query", &flags),
            TypeKind::Address(pointee) => self.tagged("address", &pointee),
            TypeKind::Struct(_) if types.is_tuple(ty) => {
                let count = types.part_count(ty).unwrap_or(0);
                self.list("(", 0..count, ")", |printer, index| printer.ty(types.part(ty, index)));
            }
            TypeKind::Struct(_) | TypeKind::Handle(_) | TypeKind::Foreign(_) => {
                if !self.types.contains_key(&ty) {
                    self.declare(ty);
                }
                self.out += &self.types[&ty];
            }
        }
    }

    /// A struct is named first, so that it can mention itself. Another type can then be declared from within it.
    fn declare(&mut self, ty: Type) {
        let (types, outer) = (&self.cx.types, std::mem::take(&mut self.out));
        let mut name = None;
        if let Some(definition) = types.as_struct(ty) {
            self.types.insert(ty, self.type_names.fresh('#', &definition.name));
            self.struct_type(definition);
        } else if let Some(handle) = types.as_handle(ty) {
            self.tagged("handle", &handle);
            name = Some(handle.shape.name());
        } else if let TypeKind::Foreign(index) = types.kind(ty) {
            let (foreign, operands) = &types.foreign[index as usize];
            self.tagged("foreign", foreign);
            self.tagged("", operands);
            name = Some("Foreign");
        }
        let definition = std::mem::replace(&mut self.out, outer);
        match name {
            Some(_) if self.types.contains_key(&ty) => return,
            Some(name) => _ = self.types.insert(ty, self.type_names.fresh('#', name)),
            None => {}
        }
        _ = writeln!(self.declarations, "type {} = {definition}", self.types[&ty]);
    }

    fn struct_type(&mut self, definition: &StructType) {
        let StructType { name: _, members, has_base, is_class, is_ray_payload, tracks_sharing, is_block, layout } =
            definition;
        self.list("struct {", members, "}", |printer, member| {
            let Member { name, ty, row_major, norm, precise, packed_offset, vulkan_offset, .. } = member;
            let Member {
                bit_fields,
                semantic,
                payload_access,
                decorations,
                aligns_transposed,
                packs_as_min_precision,
                ..
            } = member;
            printer.tagged(&format!("{}:", if name.is_empty() { "\"\"".into() } else { spell(name) }), ty);
            write_record! {
                printer, " with {", row_major, norm, precise, packed_offset, vulkan_offset, bit_fields, semantic,
                payload_access, decorations, aligns_transposed, packs_as_min_precision
            };
        });
        write_record!(self, " with {", has_base, is_class, is_ray_payload, tracks_sharing, is_block, layout);
    }

    pub fn value(&mut self, value: Value) {
        match value.kind() {
            ValueKind::Inst(index) => match self.locals.get(index as usize).filter(|name| !name.is_empty()) {
                Some(name) => self.out += name,
                None => self.put(format_args!("%invalid.{index}")),
            },
            ValueKind::Global(id) => self.out += &self.globals[id.0 as usize],
            ValueKind::Absent => self.put("_"),
            ValueKind::Constant(_) => self.constant(value),
        }
    }

    fn constant(&mut self, value: Value) {
        let (ty, bits) = (self.cx.constants.ty(value), self.cx.constants.bits(value));
        let is_finite = |bits| f32::from_bits(bits as u32).is_finite();
        if bits
            .is_some_and(|bits| matches!(ty, Type::BOOL | Type::I32 | Type::U32) || ty == Type::F32 && is_finite(bits))
        {
            self.untyped_constant(value);
            return self.put(if ty == Type::U32 { "u" } else { "" });
        }
        self.ty(ty);
        let is_list = matches!(self.cx.constants.get(value), Some(Constant::Composite(_)));
        self.put(if is_list { "" } else { "(" });
        self.untyped_constant(value);
        self.put(if is_list { "" } else { ")" });
    }

    fn untyped_constant(&mut self, value: Value) {
        let constants = &self.cx.constants;
        match (constants.get(value), constants.ty(value)) {
            (Some(Constant::Scalar(bits)), ty) => self.scalar(ty.element().unwrap_or(Scalar::U64), bits),
            (Some(Constant::Composite(parts)), ty) => {
                let is_splat =
                    ty.is_vector() && parts.iter().all(|&part| part == parts[0] && !constants.is_undef(part));
                let parts = if is_splat { &parts[..1] } else { parts };
                self.list("(", parts, ")", |printer, &part| printer.untyped_constant(part));
            }
            (Some(Constant::Zero), _) => self.put("zero"),
            (Some(Constant::Undef) | None, _) => self.put("undef"),
        }
    }

    fn scalar(&mut self, scalar: Scalar, bits: u64) {
        let number = float_from_bits(scalar, bits);
        match scalar {
            Scalar::Bool => self.put(bits == 1),
            _ if scalar.is_signed() => self.put(sign_extend(scalar, bits)),
            _ if scalar.is_int() => self.put(bits),
            _ if number.is_nan() => self.put(format_args!("{bits:#x}")),
            Scalar::F64 => self.put(format_args!("{number:?}")),
            _ => self.put(format_args!("{:?}", number as f32)),
        }
    }

    pub fn function_id(&mut self, id: FunctionId) {
        match self.functions.get(id.0 as usize) {
            Some(name) => self.out += name,
            None => self.put(id.0),
        }
    }

    fn global(&mut self, id: GlobalId, global: &Global) {
        let Global { name: _, ty, kind, link_name, decorations, loc } = global;
        self.located.push((self.out.len(), *loc));
        self.tagged("global", &id);
        self.tagged(":", ty);
        match kind {
            GlobalKind::Variable(initial) => self.values(" = ", initial.as_slice(), ""),
            GlobalKind::Resource(resource) => self.tagged(" resource", resource),
            GlobalKind::Varying(varying) => self.tagged(" varying", varying),
            GlobalKind::Varyings(leaves) => self.tagged(" varyings", leaves),
            GlobalKind::NodePort(port) => self.tagged(" node_port", port),
            GlobalKind::SpecConstant { id, default } => self.tagged(&format!(" spec_constant {id} ="), default),
            GlobalKind::SpecExpression { op, args, imm } => {
                self.put(" spec_expression ");
                self.operation(*op, *ty, args, *imm);
            }
        }
        write_record!(self, " with {", link_name, decorations);
        self.put("\n");
    }

    fn function(&mut self, name: &str, function: &Function) {
        self.name_locals(function);
        self.located.push((self.out.len(), function.loc));
        self.put(format_args!("fn {name}"));
        self.list("(", function.params.iter().zip(0..), ")", |printer, (param, index)| {
            printer.put(["", "out ", "inout "][param.direction as usize]);
            printer.put(if param.row_major { "row_major " } else { "" });
            printer.value(Value::inst(index));
            printer.tagged(":", &param.ty);
        });
        if function.result != Type::VOID {
            self.tagged(" ->", &function.result);
        }
        let (export, import) = &match function.linkage.clone() {
            Linkage::Internal => (None, None),
            Linkage::Export(name) => (Some(name), None),
            Linkage::Import(name) => (None, Some(name)),
        };
        let Function { no_inline, denormals, .. } = function;
        write_record!(self, " with {", export, import, no_inline, denormals);
        if !function.insts.is_empty() {
            self.put(" {");
            self.body(function);
            self.put("\n}");
        }
        self.put("\n");
        self.locals.clear();
    }

    /// Numbers the values in order, and the constructs that the text must name.
    fn name_locals(&mut self, function: &Function) {
        let mut names = Names::default();
        self.locals = function.params.iter().map(|param| names.fresh('%', &param.name)).collect();
        self.locals.resize(self.locals.len().max(function.insts.len()), String::new());
        let mut is_named = vec![false; function.insts.len()];
        let is_implied = implied_exits(function);
        for jump in function.values().filter(|value| !is_implied[value.index()]) {
            if let Inst { op: Op::Exit | Op::Continue, imm, .. } = *function.inst(jump)
                && let Some(named) = is_named.get_mut(imm as usize)
            {
                *named = true;
            }
        }
        let mut counts = [0; 2];
        for (index, inst) in function.insts.iter().enumerate().skip(function.params.len()) {
            if is_named[index] || inst.ty != Type::VOID {
                let kind = usize::from(is_named[index]);
                self.locals[index] = format!("{}{}", ['%', '$'][kind], counts[kind]);
                counts[kind] += 1;
            }
        }
    }

    fn body(&mut self, function: &Function) {
        let mut open: Vec<Value> = Vec::new();
        let mut depth = 1;
        let is_implied = implied_exits(function);
        for value in function.values().filter(|value| !is_implied[value.index()]) {
            let (inst, args) = (function.inst(value), function.args(value));
            let in_switch = open.last().is_some_and(|&head| function.inst(head).op == Op::Switch);
            match inst.op {
                Op::Nop | Op::Param | Op::Result => {}
                Op::Arm => {
                    let is_first = open.last().is_some_and(|head| head.index() + 1 == value.index());
                    let mut rest = function.region(value);
                    if in_switch {
                        if !is_first {
                            self.line(depth - 1, "}");
                        }
                        self.line(depth - 1, if args.is_empty() { "default" } else { "case" });
                        self.values(" ", args, "");
                        self.put(" {");
                    } else if is_first {
                        self.values(" unroll ", args, "");
                        self.put(" {");
                    } else if !rest.all(|it| is_implied[it.index()] || function.inst(it).op == Op::Nop) {
                        self.line(depth - 1, "} else {");
                    }
                }
                Op::End => {
                    for _ in 0..=usize::from(in_switch) {
                        depth = depth.saturating_sub(1);
                        self.line(depth, "}");
                    }
                    open.pop();
                }
                _ => {
                    self.line(depth, "");
                    self.located.push((self.out.len(), function.loc_of(value)));
                    self.instruction(function, value);
                    if inst.op.is_construct() {
                        open.push(value);
                        depth += 1 + usize::from(inst.op == Op::Switch);
                    }
                }
            }
        }
    }

    fn line(&mut self, depth: usize, text: &str) {
        self.put(format_args!("\n{:width$}{text}", "", width = 4 * depth.min(MAX_INDENT)));
    }

    fn instruction(&mut self, function: &Function, value: Value) {
        let (inst, args) = (function.inst(value), function.args(value));
        let defined: Vec<Value> = match inst.op.is_construct() {
            true => function.results(value).collect(),
            false => (inst.ty != Type::VOID).then_some(value).into_iter().collect(),
        };
        self.list("", &defined, if defined.is_empty() { "" } else { " = " }, |printer, &result| {
            printer.value(result);
            printer.tagged(":", &function.inst(result).ty);
        });
        inst.flags.iter_names().for_each(|(flag, _)| self.put(format_args!("{flag} ")));
        match inst.op {
            Op::Exit | Op::Continue => {
                self.tagged(inst.op.name(), &Value::inst(inst.imm));
                self.values(" (", args, ")");
            }
            op if op.is_construct() => {
                self.put(op.name());
                self.values(" ", (!self.locals[value.index()].is_empty()).then_some(value).as_slice(), "");
                if op == Op::Loop && !args.is_empty() {
                    self.list(" (", function.loop_params(value).zip(args), ")", |printer, (param, initial)| {
                        printer.value(param);
                        printer.tagged(" =", initial);
                    });
                } else {
                    self.values(" ", args, if op == Op::Switch { " {" } else { "" });
                }
            }
            op => self.operation(op, inst.ty, args, inst.imm),
        }
    }

    fn operation(&mut self, op: Op, ty: Type, args: &[Value], imm: u32) {
        self.put(op.name());
        let kind = op.immediate();
        if imm != 0 || !matches!(kind, Immediate::Unused | Immediate::UpTo(_) | Immediate::Barrier) {
            self.put("<");
            match kind {
                Immediate::Lanes => {
                    self.list("", 0..ty.lanes().min(4), "", |printer, at| printer.put(lane_at(imm, at)))
                }
                Immediate::Combine => Combine::from_imm(imm).write(self),
                Immediate::Derivative => Derivative::from_imm(imm).write(self),
                Immediate::QuadDirection => QuadDirection::from_imm(imm).write(self),
                Immediate::Builtin => Builtin::from_imm(imm).write(self),
                Immediate::Barrier => Barrier::from_bits_retain(imm).write(self),
                Immediate::Function => self.function_id(FunctionId(imm)),
                Immediate::String => self.cx.strings[imm as usize].write(self),
                Immediate::Foreign => self.cx.foreign[imm as usize].write(self),
                Immediate::Unused | Immediate::UpTo(_) | Immediate::Index => self.put(imm),
            }
            self.put(">");
        }
        let given = args.iter().rposition(|&arg| arg != Value::ABSENT).map_or(0, |last| last + 1);
        self.values(" ", if op.takes_list() { args } else { &args[..given] }, "");
    }
}

/// For each instruction, whether it is an `exit` with no values from the innermost construct, other than a loop.
fn implied_exits(function: &Function) -> Vec<bool> {
    let mut open = Vec::new();
    let is_implied = |(value, inst): (Value, &Inst)| {
        match inst.op {
            Op::End => drop(open.pop()),
            op if op.is_construct() => open.push((op != Op::Loop).then_some(value.index() as u32)),
            _ => {}
        }
        let mut later = function.insts[value.index() + 1..].iter().filter(|inst| inst.op != Op::Nop);
        (inst.op == Op::Exit && function.args(value).is_empty() && open.last() == Some(&Some(inst.imm)))
            && later.next().is_some_and(|next| matches!(next.op, Op::Arm | Op::End))
    };
    function.values().zip(&function.insts).map(is_implied).collect()
}
