//! The logical layout: checks the order of a module's sections, and cuts it into functions and blocks.

use super::{Block, Facts, Site, declares_constant, declares_variable};
use chiaro_spirv_words::op::*;
use chiaro_spirv_words::{Instruction, Set, grammar, shader_debug_info as debug};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    BindlessAddressing,
    EntryPoints,
    ExecutionModes,
    Sources,
    Names,
    Processes,
    Annotations,
    Declarations,
    FunctionDeclarations,
    FunctionDefinitions,
    Graphs,
}

/// Where an instruction may stand.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Only(Section),
    /// Among the declarations, or in a block.
    DeclarationOrCode,
    /// Among the declarations, between functions, or in a block.
    Aside,
    /// Anywhere from the declarations on.
    Line,
    /// Anywhere inside a function.
    Debug,
    Code,
}

fn place(facts: &Facts, inst: &Instruction) -> Place {
    Place::Only(match inst.opcode {
        Capability | ConditionalCapabilityINTEL => Section::Capabilities,
        Extension | ConditionalExtensionINTEL => Section::Extensions,
        ExtInstImport => Section::Imports,
        MemoryModel => Section::MemoryModel,
        SamplerImageAddressingModeNV => Section::BindlessAddressing,
        EntryPoint | ConditionalEntryPointINTEL => Section::EntryPoints,
        ExecutionMode | ExecutionModeId => Section::ExecutionModes,
        SourceContinued | Source | SourceExtension | String => Section::Sources,
        Name | MemberName => Section::Names,
        ModuleProcessed => Section::Processes,
        Decorate..=GroupMemberDecorate | DecorateId | DecorateString | MemberDecorateString | MemberDecorateIdEXT => {
            Section::Annotations
        }
        TypeForwardPointer
        | AsmTargetINTEL
        | AsmINTEL
        | TypeStructContinuedINTEL..=SpecConstantCompositeContinuedINTEL => Section::Declarations,
        GraphEntryPointARM..=GraphEndARM => Section::Graphs,
        Variable | UntypedVariableKHR | Undef | PoisonKHR => return Place::DeclarationOrCode,
        AliasDomainDeclINTEL..=AliasScopeListDeclINTEL => return Place::Aside,
        Line | NoLine => return Place::Line,
        ExtInst | ExtInstWithForwardRefsKHR => {
            match facts.import_of(inst).map(|import| (import.set, import.non_semantic)) {
                Some((Some(Set::DebugInfo | Set::OpenClDebugInfo | Set::ShaderDebugInfo), _)) => match inst.arg(1) {
                    debug::DebugScope | debug::DebugNoScope | debug::DebugDeclare | debug::DebugValue => {
                        return Place::Debug;
                    }
                    debug::DebugLine | debug::DebugNoLine | debug::DebugFunctionDefinition => return Place::Debug,
                    0..=debug::DebugTypeCooperativeMatrixKHR => Section::Declarations,
                    _ => return Place::Aside,
                },
                Some((_, true)) => return Place::Aside,
                _ => return Place::Code,
            }
        }
        opcode if grammar::declares_type(opcode) || declares_constant(opcode) => Section::Declarations,
        _ => return Place::Code,
    })
}

fn ends_block(opcode: u32) -> bool {
    matches!(
        opcode,
        Branch
            ..=Unreachable
                | TerminateInvocation
                | IgnoreIntersectionKHR
                | TerminateRayKHR
                | EmitMeshTasksEXT
                | AbortKHR
    )
}

struct Splitter<'a> {
    facts: &'a Facts<'a>,
    section: Section,
    functions: Vec<super::Function>,
    blocks: Vec<Block>,
    in_function: bool,
    in_block: bool,
    in_graph: bool,
    /// Whether the block has had nothing yet but variables and phis.
    at_top: bool,
}

pub fn split(facts: &Facts) -> (Vec<super::Function>, Vec<Block>) {
    let mut splitter = Splitter {
        facts,
        section: Section::Capabilities,
        functions: Vec::new(),
        blocks: Vec::new(),
        in_function: false,
        in_block: false,
        in_graph: false,
        at_top: false,
    };
    for (index, inst) in facts.instructions.iter().enumerate() {
        if splitter.in_function {
            splitter.inside(facts.at(inst), index)
        } else {
            splitter.outside(facts.at(inst), index)
        }
    }
    let header = facts.header();
    check!(header, splitter.section >= Section::MemoryModel, "the module has no OpMemoryModel");
    check!(header, !splitter.in_function, "the last function has no OpFunctionEnd");
    check!(header, !splitter.in_graph, "the last graph has no OpGraphEndARM");
    (splitter.functions, splitter.blocks)
}

impl Splitter<'_> {
    fn enter(&mut self, at: Site, section: Section) {
        let current = self.section;
        let single = matches!(section, Section::MemoryModel | Section::BindlessAddressing);
        require!(at, section >= current, "Op{} is among the {current:?}, but belongs with the {section:?}", at.name());
        check!(at, section != current || !single, "a module has only one Op{}", at.name());
        let skipped = current < Section::MemoryModel && section > Section::MemoryModel;
        check!(at, !skipped, "OpMemoryModel must come before Op{}", at.name());
        self.section = section;
    }

    fn outside(&mut self, at: Site, index: usize) {
        match place(self.facts, at.inst) {
            _ if at.op == Function => {
                self.enter(at, self.later_of(Section::FunctionDeclarations, Section::FunctionDefinitions));
                let (range, blocks) = (index..index, self.blocks.len()..self.blocks.len());
                self.functions.push(super::Function { id: at.inst.result, range, blocks, ..Default::default() });
                self.in_function = true;
            }
            _ if self.in_graph => {
                let allowed = matches!(at.op, GraphInputARM..=GraphEndARM | ExtInst | CompositeExtract | Line | NoLine);
                check!(at, allowed, "Op{} cannot be inside a graph", at.name());
                self.in_graph = at.op != GraphEndARM;
            }
            Place::Only(section) => {
                self.enter(at, section);
                check!(at, !(GraphInputARM..=GraphEndARM).contains(&at.op), "Op{} must be inside a graph", at.name());
                self.in_graph = at.op == GraphARM;
            }
            Place::DeclarationOrCode => self.enter(at, Section::Declarations),
            Place::Aside if !at.inst.is_extended() && self.section <= Section::Annotations => {
                self.enter(at, Section::Annotations)
            }
            Place::Aside | Place::Line => self.enter(at, self.later_of(Section::Declarations, Section::Graphs)),
            Place::Debug | Place::Code => at.fail("", format_args!("this Op{} must be inside a function", at.name())),
        }
    }

    /// The current section if it is from `first` to `last`, and otherwise `first`.
    fn later_of(&self, first: Section, last: Section) -> Section {
        if (first..=last).contains(&self.section) { self.section } else { first }
    }

    fn inside(&mut self, at: Site, index: usize) {
        let Some(function) = self.functions.last_mut() else { return };
        let first_block = function.blocks.len() == 1;
        match at.op {
            FunctionParameter => {
                check!(at, function.blocks.is_empty(), "parameters must come before a function's blocks")
            }
            Label | FunctionEnd => {
                check!(at, !self.in_block, "the block before this has no terminator");
                function.range.end = index + 1;
                (self.in_function, self.in_block, self.at_top) = (at.op == Label, at.op == Label, true);
                if at.op == Label {
                    self.blocks.push(Block { label: at.inst.result, start: index, end: index + 1 });
                    function.blocks.end = self.blocks.len();
                    self.section = Section::FunctionDefinitions;
                } else if function.blocks.is_empty() {
                    self.enter(at, Section::FunctionDeclarations);
                }
            }
            Function => at.fail("", format_args!("the function before this has no OpFunctionEnd")),
            _ => match place(self.facts, at.inst) {
                Place::Only(section) => at.fail("", format_args!("this Op{} belongs with the {section:?}", at.name())),
                Place::Line => {}
                Place::Debug => {
                    let marker =
                        !matches!(at.arg(1), debug::DebugDeclare | debug::DebugValue | debug::DebugFunctionDefinition);
                    self.at_top &= marker || at.import_of(at.inst).is_some_and(|import| !import.non_semantic);
                }
                _ => self.code(at, index, first_block),
            },
        }
    }

    fn code(&mut self, at: Site, index: usize, first_block: bool) {
        require!(at, self.in_block, "Op{} must be inside a block", at.name());
        let next = || at.instructions.get(index + 1).map_or(Nop, |next| next.opcode);
        match at.op {
            Phi => return check!(at, self.at_top && !first_block, "OpPhi must start a block, and not the first"),
            opcode if declares_variable(opcode) => {
                return check!(at, self.at_top && first_block, "a function's variables must start its first block");
            }
            LoopMerge => {
                check!(at, matches!(next(), Branch | BranchConditional), "OpBranch or OpBranchConditional must follow")
            }
            SelectionMerge => {
                check!(at, matches!(next(), BranchConditional | Switch), "OpBranchConditional or OpSwitch must follow")
            }
            opcode if ends_block(opcode) => {
                self.in_block = false;
                self.blocks.last_mut().into_iter().for_each(|block| block.end = index + 1);
            }
            _ => {}
        }
        self.at_top = false;
    }
}
