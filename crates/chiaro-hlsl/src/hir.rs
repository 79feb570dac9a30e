//! The checked program: every name resolved, every expression typed and every conversion explicit.

use std::ops::{Index, IndexMut};

pub use chiaro_front::BinaryOp;
use chiaro_front::cases::Group;
use chiaro_hlsl_builtins::Call;
use chiaro_hlsl_decl::{Annotations, AttributeArg, BitRange, Buffer, FunctionDecl, Modifiers, Ty, Variable};
use chiaro_hlsl_interface::Uniform;
use chiaro_ir::Flags;
use chiaro_source::{Span, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

macro_rules! ids {
    ($($id:ident => $field:ident: $item:ty;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub u32);

        impl Index<$id> for Hir {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0 as usize]
            }
        }

        impl IndexMut<$id> for Hir {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.0 as usize]
            }
        }

        impl Add<$item> for Hir {
            type Id = $id;

            #[inline(always)]
            fn add(&mut self, item: $item) -> $id {
                self.$field.push(item);
                $id(self.$field.len() as u32 - 1)
            }
        }
    )*};
}

pub trait Add<T> {
    type Id;

    fn add(&mut self, item: T) -> Self::Id;
}

ids! {
    ExprId => exprs: Expr;
    StmtId => stmts: Stmt;
    LocalId => locals: Local;
    GlobalId => globals: Global;
    FunctionId => functions: Function;
    CallId => calls: Call;
}

#[derive(Default)]
pub struct Hir {
    pub exprs: Vec<Expr>,
    expr_lists: Vec<ExprId>,
    stmts: Vec<Stmt>,
    stmt_lists: Vec<StmtId>,
    pub locals: Vec<Local>,
    pub globals: Vec<Global>,
    pub functions: Vec<Function>,
    /// The declaration of each function.
    pub decls: Vec<FunctionDecl>,
    /// The methods that are defined outside their struct, and the explicit specialisations of templates.
    pub defined_apart: Vec<usize>,
    calls: Vec<Call>,
    /// Those of the statics and groupshared variables that have attributes.
    pub annotations: FxHashMap<GlobalId, Annotations>,
    pub uniforms: Vec<Uniform>,
    pub buffers: Vec<(Buffer, usize)>,
    pub subobjects: Vec<(Variable, Vec<AttributeArg>)>,
}

/// A run of ids in one of the pools.
#[derive(Clone, Copy, Debug, Default)]
pub struct List {
    start: u32,
    end: u32,
}

fn append<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> List {
    // Most lists are too short to be worth a call.
    items.iter().for_each(|&item| pool.push(item));
    List { start: (pool.len() - items.len()) as u32, end: pool.len() as u32 }
}

impl Hir {
    /// One with room for what a source of so many tokens usually makes.
    pub fn for_tokens(count: usize) -> Hir {
        Hir {
            exprs: Vec::with_capacity(count / 2),
            expr_lists: Vec::with_capacity(count / 6),
            stmts: Vec::with_capacity(count / 12),
            stmt_lists: Vec::with_capacity(count / 16),
            locals: Vec::with_capacity(count / 16),
            decls: Vec::with_capacity(count / 64),
            functions: Vec::with_capacity(count / 64),
            calls: Vec::with_capacity(count / 64),
            ..Hir::default()
        }
    }

    pub fn add_exprs(&mut self, items: &[ExprId]) -> List {
        append(&mut self.expr_lists, items)
    }

    pub fn add_stmts(&mut self, items: &[StmtId]) -> List {
        append(&mut self.stmt_lists, items)
    }

    pub fn exprs(&self, list: List) -> &[ExprId] {
        &self.expr_lists[list.start as usize..list.end as usize]
    }

    pub fn stmts(&self, list: List) -> &[StmtId] {
        &self.stmt_lists[list.start as usize..list.end as usize]
    }

    pub fn decl(&self, function: FunctionId) -> &FunctionDecl {
        &self.decls[function.0 as usize]
    }

    /// Whether a call of a method may change its object.
    pub fn changes_object(&self, method: FunctionId) -> bool {
        let (mut pending, mut seen) = (vec![method], FxHashSet::default());
        while let Some(method) = pending.pop() {
            if self[method].writes_this {
                return true;
            }
            pending.extend(self[method].own_methods.iter().filter(|&&other| seen.insert(other)));
        }
        false
    }

    /// The variable that a place is part of.
    pub fn root(&self, mut place: ExprId) -> ExprKind {
        while let Some(whole) = self[place].kind.whole() {
            place = whole;
        }
        self[place].kind
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    pub flags: ExprFlags,
    /// The height of its tree.
    pub depth: u16,
    pub span: Span,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct ExprFlags: u8 {
        /// It names storage.
        const PLACE = 1;
        const READ_ONLY = 1 << 1;
        /// What is stored in this place is precise.
        const PRECISE = 1 << 2;
        /// It is made of literals, constants and pure operations.
        const CONSTANT = 1 << 3;
        /// Evaluating it may change something.
        const EFFECTS = 1 << 4;
        /// Evaluating it needlessly may be slow or out of bounds.
        const COSTLY = 1 << 5;
        /// It is a globally coherent resource.
        const COHERENT = 1 << 6;
        /// Evaluating it may change a local variable.
        const ASSIGNS = 1 << 7;
    }
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    /// An integer, a boolean, an enumerator, or the index of a string.
    Int(u64),
    Float(f64),
    Local(LocalId),
    Global(GlobalId),
    This,
    /// A member of the IR's struct; a base class is member 0.
    Field(ExprId, u32),
    BitField(ExprId, BitRange),
    /// As many lanes as its type has. A matrix's lane is 4 times the row, plus the column.
    Swizzle(ExprId, [u8; 4]),
    /// An element, a row or a lane.
    Index(ExprId, ExprId),
    /// The struct of a `ConstantBuffer`, or the unbounded array of a structured buffer.
    Contents(ExprId),
    Texel {
        texture: ExprId,
        coordinate: ExprId,
        lod_or_sample: Option<ExprId>,
    },
    NodeOutputAt(ExprId, ExprId),
    Unary(UnaryOp, ExprId),
    Binary(BinaryOp, ExprId, ExprId),
    /// A lazy one evaluates only the arm that its scalar condition picks.
    Conditional {
        condition: ExprId,
        if_true: ExprId,
        if_false: ExprId,
        lazy: bool,
    },
    Assign(ExprId, ExprId),
    /// `place op= value`, worked in the type `work`. `++` and `--` are these too.
    Update {
        op: BinaryOp,
        place: ExprId,
        value: ExprId,
        work: Ty,
        gives_old: bool,
    },
    /// Any implicit conversion or cast.
    Convert(ExprId),
    /// A constructor or an initialiser list: the scalars and objects of its items, in order.
    Init(List),
    Call {
        function: FunctionId,
        object: Option<ExprId>,
        args: List,
    },
    Intrinsic {
        call: CallId,
        object: Option<ExprId>,
        args: List,
    },
    Comma(ExprId, ExprId),
}

impl ExprKind {
    /// The place that it is part or all of, if it is a place.
    pub fn whole(self) -> Option<ExprId> {
        use ExprKind::*;
        match self {
            Field(whole, _) | BitField(whole, _) | Swizzle(whole, _) | Index(whole, _) => Some(whole),
            Convert(whole) | Assign(whole, _) | Update { place: whole, .. } => Some(whole),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    /// Of bits or of booleans.
    Not,
}

pub struct Stmt {
    pub kind: StmtKind,
    /// Whether control can run off its end.
    pub completes: bool,
    pub span: Span,
}

pub enum StmtKind {
    Expr(ExprId),
    Declare(LocalId, Option<ExprId>),
    /// Gives a static local its value, the first time that control comes here.
    InitialiseOnce(GlobalId),
    Block(List),
    If {
        condition: ExprId,
        then: StmtId,
        otherwise: Option<StmtId>,
        hints: Flags,
    },
    Loop(Box<Loop>),
    Switch(Box<Switch>),
    Break,
    Continue,
    Return(Option<ExprId>),
    Discard,
}

pub struct Loop {
    /// What the condition declares, anew each turn.
    pub declaration: Option<StmtId>,
    pub condition: Option<ExprId>,
    /// False for `do`.
    pub tests_first: bool,
    pub step: Option<ExprId>,
    pub body: StmtId,
    pub has_continue: bool,
    pub hints: Flags,
    pub unroll_limit: Option<u32>,
}

pub struct Switch {
    pub selector: ExprId,
    pub groups: Vec<Group<StmtId>>,
    /// The variables that it declares outside any block, which later cases can see.
    pub shared_locals: Vec<LocalId>,
    pub hints: Flags,
}

pub struct Local {
    pub name: Symbol,
    pub span: Span,
    pub ty: Ty,
    pub modifiers: Modifiers,
    /// Whether anything but its initialiser may change it.
    pub written: bool,
    /// Whether a `for` declares it and, before HLSL 2021, leaves it in the block around.
    pub outlives_loop: bool,
}

#[derive(Clone, Copy)]
pub struct Global {
    pub name: Symbol,
    pub ty: Ty,
    pub modifiers: Modifiers,
    pub storage: Storage,
    pub init: Option<ExprId>,
    pub written: bool,
    /// Whether it stands for a built-in, and so is written in place although the interface declares it.
    pub is_output: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// A `const` variable, global or local, whose initialiser is constant.
    Constant,
    Static,
    /// A static local that is initialised where it is declared.
    StaticLocal,
    GroupShared,
    /// An index into the uniforms.
    Uniform(usize),
}

#[derive(Default)]
pub struct Function {
    /// Whether it is a method that is not static.
    pub has_this: bool,
    /// Whether its own statements write to `this`, and the methods that it calls on `this` or on a part of it.
    pub writes_this: bool,
    pub own_methods: Vec<FunctionId>,
    pub body: Option<Body>,
}

pub struct Body {
    pub block: StmtId,
    /// The parameters are the first of these.
    pub locals: std::ops::Range<u32>,
    pub expr_count: usize,
}
