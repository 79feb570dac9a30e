//! OpenCL.DebugInfo.100 and NonSemantic.Shader.DebugInfo. They differ mostly in that the first has literals where
//! the second has constants.

use crate::facts::{Class, Facts, Site, declares_variable};
use crate::report::noun;
use crate::signature::U32;
use crate::uses::Position;
use chiaro_spirv_words::shader_debug_info::*;
use chiaro_spirv_words::{
    Instruction, Set, op, opencl_debug_info_composite_type as composite, read_string,
    shader_debug_info_base_type_attribute_encoding as encoding,
};
use rustc_hash::FxHashMap;

/// What an operand must be.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Operand {
    Anything,
    String,
    /// A 32-bit unsigned `OpConstant`, or a literal.
    Number,
    /// A 32-bit unsigned constant, which may be specialised.
    SpecialisableNumber,
    Constant,
    ConstantOrNone,
    Source,
    LexicalScope,
    DebugType,
    DebugTypeOrNone,
    ReturnType,
    ArrayLength,
    Index,
    Member,
    TemplateTarget,
    TemplateParameter,
    GlobalVariable,
    LocalVariable,
    Function,
    FunctionOrNone,
    /// The debug instruction with this number.
    Made(u8),
}

const fn made(number: u32) -> Operand {
    Operand::Made(number as u8)
}

/// An instruction's operands, and how many of the last ones repeat.
fn operands(number: u32, shader: bool) -> (&'static [Operand], usize) {
    use Operand::*;
    const BASIC: Operand = made(DebugTypeBasic);
    const SIGNATURE: Operand = made(DebugTypeFunction);
    const DECLARATION: Operand = made(DebugFunctionDeclaration);
    const INLINED: Operand = made(DebugInlinedAt);
    const LOCAL: Operand = made(DebugLocalVariable);
    const EXPRESSION: Operand = made(DebugExpression);
    const COMPOSITE: Operand = made(DebugTypeComposite);
    const OPERATION: Operand = made(DebugOperation);
    const VECTOR: Operand = made(DebugTypeVector);
    const DEFINED: Operand = made(DebugFunction);
    const UNIT: Operand = made(DebugCompilationUnit);
    const MEMBER: Operand = made(DebugTypeMember);
    match number {
        DebugCompilationUnit => (&[Number, Number, Source, Number], 0),
        DebugSource | DebugSourceContinued | DebugStoragePath => (&[String, String], 0),
        DebugTypeBasic => (&[String, ConstantOrNone, Number, Number, Number], 0),
        DebugTypePointer | DebugTypeQualifier => (&[DebugTypeOrNone, Number, Number], 0),
        DebugTypeArray => (&[DebugType, ArrayLength], 1),
        DebugTypeVector => (&[BASIC, Number], 0),
        DebugTypeMatrix => (&[VECTOR, Number], 0),
        DebugTypeVectorIdEXT | DebugTypeCooperativeMatrixKHR => {
            (&[BASIC, SpecialisableNumber, SpecialisableNumber, SpecialisableNumber, SpecialisableNumber], 0)
        }
        DebugTypedef => (&[String, DebugType, Source, Number, Number, LexicalScope], 0),
        DebugTypeFunction => (&[Number, ReturnType, DebugType], 1),
        DebugTypeEnum => {
            (&[String, DebugTypeOrNone, Source, Number, Number, LexicalScope, Constant, Number, Constant, String], 2)
        }
        DebugTypeComposite => {
            (&[String, Number, Source, Number, Number, LexicalScope, String, ConstantOrNone, Number, Member], 1)
        }
        DebugTypeMember if shader => {
            (&[String, DebugType, Source, Number, Number, Constant, Constant, Number, Constant], 0)
        }
        DebugTypeMember => {
            (&[String, DebugType, Source, Number, Number, COMPOSITE, Constant, Constant, Number, Constant], 0)
        }
        DebugTypeInheritance if shader => (&[COMPOSITE, Constant, Constant, Number], 0),
        DebugTypeInheritance => (&[COMPOSITE, COMPOSITE, Constant, Constant], 0),
        DebugTypeTemplate => (&[TemplateTarget, TemplateParameter], 1),
        DebugTypeTemplateParameter => (&[String, DebugTypeOrNone, ConstantOrNone, Source, Number, Number], 0),
        DebugGlobalVariable => {
            (&[String, DebugType, Source, Number, Number, LexicalScope, String, GlobalVariable, Number, MEMBER], 0)
        }
        DebugFunction if shader => {
            (&[String, SIGNATURE, Source, Number, Number, LexicalScope, String, Number, Number, DECLARATION], 0)
        }
        DebugFunction | DebugFunctionDeclaration => (
            &[
                String,
                SIGNATURE,
                Source,
                Number,
                Number,
                LexicalScope,
                String,
                Number,
                Number,
                FunctionOrNone,
                DECLARATION,
            ],
            0,
        ),
        DebugLexicalBlock => (&[Source, Number, Number, LexicalScope, String], 0),
        DebugScope => (&[LexicalScope, INLINED], 0),
        DebugInlinedAt => (&[Number, LexicalScope, INLINED], 0),
        DebugLocalVariable => (&[String, DebugType, Source, Number, Number, LexicalScope, Number, Number], 0),
        DebugDeclare => (&[LOCAL, LocalVariable, EXPRESSION, Index], 1),
        DebugValue => (&[LOCAL, Anything, EXPRESSION, Index], 1),
        DebugOperation => (&[Number], 1),
        DebugExpression => (&[OPERATION], 1),
        DebugFunctionDefinition => (&[DEFINED, Function], 0),
        DebugLine => (&[Source, Number, Number, Number, Number], 0),
        DebugBuildIdentifier => (&[String, Number], 0),
        DebugEntryPoint => (&[DEFINED, UNIT, String, String], 0),
        _ => (&[], 0),
    }
}

/// The length of each line of each `DebugSource` that has its text.
#[derive(Default)]
pub struct Sources {
    lines: FxHashMap<u32, Vec<u64>>,
    last: u32,
    /// The words of text that have been measured. Sources that share a string each count it.
    measured: usize,
}

pub fn check(at: Site, position: &Position, version: u32, sources: &mut Sources) {
    let shader = version != 0;
    check!(at, at.result().op == op::TypeVoid, "the result type must be void");
    let (wanted, repeated) = operands(at.op, shader);
    let wanted = wanted.iter().chain(wanted[wanted.len() - repeated..].iter().cycle());
    for (operand, &want) in at.operands(at.inst).skip(2).zip(wanted).filter(|(operand, _)| operand.is_id()) {
        let id = operand.value();
        check!(at, fits(at, at.def(id), want, shader), "%{id} must be {}", describe(want));
    }
    let number = |index: usize| if shader { at.integer(at.arg(index)) } else { Some(at.arg(index).into()) };
    match at.op {
        DebugTypeVector | DebugTypeMatrix => {
            check!(at, number(1).is_none_or(|count| (1..=4).contains(&count)), "the count must be from 1 to 4")
        }
        DebugTypeVectorIdEXT | DebugTypeCooperativeMatrixKHR => {
            check!(at, version > 100, "this needs version 101 of the set")
        }
        DebugTypeEnum => check!(at, at.integer(at.arg(6)) != Some(0), "the size must be positive"),
        DebugTypeInheritance if !shader => {
            let classes = [0, 1].iter().all(|&index| at.def(at.arg(index)).arg(3) != composite::Union);
            check!(at, classes, "only classes and structs can inherit");
        }
        DebugFunctionDefinition => {
            let placed = position.inside.is_some_and(|(flow, block)| flow.function.id == at.arg(1) && block == 0);
            check!(at, placed, "this must be in the first block of the function that it names");
        }
        _ => {}
    }
    if shader {
        sources.check(at);
    }
}

fn describe(want: Operand) -> String {
    match want {
        Operand::Made(number) => {
            format!("a {}", Set::ShaderDebugInfo.table().by_value(number.into()).map_or("", |entry| entry.name()))
        }
        _ => noun(want),
    }
}

/// The number of a debug instruction.
fn debug_number(facts: &Facts, def: &Instruction) -> Option<u32> {
    matches!(facts.import_of(def)?.set?, Set::OpenClDebugInfo | Set::ShaderDebugInfo).then_some(def.arg(1))
}

fn fits(at: Site, def: &Instruction, want: Operand, shader: bool) -> bool {
    let (number, ty) = (debug_number(&at, def), at.ty(def.result_type));
    let (none, constant) = (number == Some(DebugInfoNone), def.opcode == op::Constant);
    let parameter = matches!(number, Some(DebugTypeTemplateParameter..=DebugTypeTemplateParameterPack));
    let is_type = parameter
        || matches!(number, Some(DebugTypeBasic..=DebugTypeTemplate | DebugTypeMatrix..=DebugTypeCooperativeMatrixKHR));
    let variable = matches!(number, Some(DebugGlobalVariable | DebugLocalVariable));
    match want {
        Operand::Anything => true,
        Operand::String => def.opcode == op::String,
        Operand::Number => constant && U32.accepts(at, ty),
        Operand::SpecialisableNumber => at.is_constant(def.result) && U32.accepts(at, ty),
        Operand::Constant => constant,
        Operand::ConstantOrNone => constant || none,
        Operand::Source => number == Some(DebugSource),
        Operand::LexicalScope => {
            matches!(number, Some(DebugCompilationUnit | DebugFunction | DebugLexicalBlock | DebugTypeComposite))
        }
        Operand::DebugType => is_type,
        Operand::DebugTypeOrNone => is_type || none,
        Operand::ReturnType => is_type || none || def.opcode == op::TypeVoid,
        Operand::ArrayLength if variable => {
            let basic = at.def(def.arg(3));
            let code = if shader { at.integer(basic.arg(4)) } else { Some(basic.arg(4).into()) };
            debug_number(&at, basic) == Some(DebugTypeBasic)
                && code == Some(encoding::Unsigned.into())
                && matches!(at.integer(basic.arg(3)), Some(32 | 64))
        }
        Operand::ArrayLength => {
            let counted =
                if shader { at.is_constant(def.result) } else { constant && at.integer(def.result) != Some(0) };
            counted && ty.is_scalar(Class::INT) && matches!(ty.width, 32 | 64)
        }
        Operand::Index => variable || ty.is_scalar(Class::INT),
        Operand::Member => {
            matches!(number, Some(DebugTypeMember | DebugFunction | DebugFunctionDeclaration | DebugTypeInheritance))
        }
        Operand::TemplateTarget => matches!(number, Some(DebugTypeComposite | DebugFunction)),
        Operand::TemplateParameter => parameter,
        Operand::GlobalVariable => {
            none || declares_variable(def.opcode) || at.is_constant(def.result) || number == Some(DebugExpression)
        }
        Operand::LocalVariable => declares_variable(def.opcode) || def.opcode == op::FunctionParameter,
        Operand::Function => def.opcode == op::Function,
        Operand::FunctionOrNone => def.opcode == op::Function || none,
        Operand::Made(wanted) => number == Some(wanted.into()),
    }
}

impl Sources {
    fn check(&mut self, at: Site) {
        let number = |index: usize| at.integer(at.arg(index)).unwrap_or(0);
        match at.op {
            DebugSource => {
                self.last = at.inst.result;
                at.args.get(1).into_iter().for_each(|&text| self.append(at, text));
            }
            DebugSourceContinued => self.append(at, at.arg(0)),
            DebugLine => {
                let (start, end) = ((number(1), number(3)), (number(2), number(4)));
                check!(at, start.0 > 0, "lines are counted from 1");
                check!(at, start <= end, "the range ends before it starts");
                [start, end].into_iter().for_each(|place| self.check_place(at, at.arg(0), place));
            }
            _ => {
                let source = operands(at.op, true)
                    .0
                    .windows(3)
                    .position(|run| run == [Operand::Source, Operand::Number, Operand::Number]);
                source
                    .into_iter()
                    .for_each(|index| self.check_place(at, at.arg(index), (number(index + 1), number(index + 2))));
            }
        }
    }

    fn append(&mut self, at: Site, text: u32) {
        self.measured += at.def(text).args.len();
        if self.measured > 4 * at.words.len() {
            return drop(self.lines.remove(&self.last));
        }
        let (lines, text) = (self.lines.entry(self.last).or_default(), read_string(at.def(text).args));
        let mut carried = lines.pop().unwrap_or(0);
        lines.extend(text.split(|&byte| byte == b'\n').map(|line| std::mem::take(&mut carried) + line.len() as u64));
    }

    fn check_place(&self, at: Site, source: u32, (line, column): (u64, u64)) {
        let Some(lines) = self.lines.get(&source).filter(|lines| line > 0 && lines[..] != [0]) else { return };
        require!(at, line <= lines.len() as u64, "the source has no line {line}");
        check!(at, column <= lines[line as usize - 1] + 1, "line {line} of the source has no column {column}");
    }
}
