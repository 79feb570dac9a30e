//! Appends instructions to a function, working out their types. It neither folds nor checks.

use chiaro_source::Loc;
use smallvec::SmallVec;

use super::{
    AddressSpace, AtomicOp, Attachment, BinaryOp, Block, Body, CastOp, Flags, FunctionId, Md, Module, Op, Predicate,
    Type, Value,
};
use crate::{ControlFlowHint, DxOp};

pub struct Builder<'m> {
    pub module: &'m mut Module,
    pub body: Body,
    /// The source position of the instructions to come.
    pub loc: Loc,
    function: FunctionId,
    block: Block,
    allocas: Vec<super::Inst>,
    placed: Vec<bool>,
}

impl<'m> Builder<'m> {
    /// Starts a function's body, in its entry block.
    pub fn new(module: &'m mut Module, function: FunctionId) -> Builder<'m> {
        let body = Body::new(module.types.signature(module.function(function).ty).map_or(&[], |signature| signature.1));
        let (allocas, placed) = (Vec::new(), Vec::new());
        let mut builder = Builder { module, body, loc: Loc::default(), function, block: Block(0), allocas, placed };
        let entry = builder.new_block();
        builder.switch_to(entry);
        builder
    }

    /// Gives the function its body.
    pub fn finish(mut self) {
        self.body.blocks[0].splice(0..0, self.allocas);
        self.module.function_mut(self.function).body = Some(self.body);
    }

    pub fn new_block(&mut self) -> Block {
        self.placed.push(false);
        self.body.add_block()
    }

    /// Goes on at the end of a block. Blocks are laid out in the order in which they are first switched to.
    pub fn switch_to(&mut self, block: Block) {
        if !std::mem::replace(&mut self.placed[block.index()], true) {
            self.body.layout.push(block);
        }
        self.block = block;
    }

    pub fn block(&self) -> Block {
        self.block
    }

    #[inline(always)]
    pub fn type_of(&self, value: Value) -> Type {
        self.module.type_in(&self.body, value)
    }

    /// Appends any instruction.
    #[inline(never)]
    pub fn push(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.append(op, ty, operands)
    }

    /// [`Builder::push`] for the commonest instructions, whose operands are then copied with no loop.
    #[inline(always)]
    fn append(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let inst = self.body.add_inst(op, ty, operands, self.loc);
        self.body.blocks[self.block.index()].push(inst);
        inst.into()
    }

    pub fn binary(&mut self, op: BinaryOp, flags: Flags, a: Value, b: Value) -> Value {
        self.append(Op::Binary(op, flags), self.type_of(a), &[a, b])
    }

    pub fn compare(&mut self, predicate: Predicate, flags: Flags, a: Value, b: Value) -> Value {
        let ty = self.type_of(a);
        let ty = self.module.types.comparison(ty);
        self.push(Op::Compare(predicate, flags), ty, &[a, b])
    }

    pub fn cast(&mut self, op: CastOp, value: Value, to: Type) -> Value {
        self.push(Op::Cast(op), to, &[value])
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.push(Op::Select, self.type_of(yes), &[condition, yes, no])
    }

    /// A phi with no operands, to be completed by [`Builder::set_incoming`].
    pub fn phi(&mut self, ty: Type) -> Value {
        self.push(Op::Phi, ty, &[])
    }

    /// A phi takes one pair for each edge, so two for a block that branches to it twice.
    pub fn set_incoming(&mut self, phi: Value, incoming: impl IntoIterator<Item = (Value, Block)>) {
        let operands: SmallVec<[Value; 8]> =
            incoming.into_iter().flat_map(|(value, block)| [value, block.into()]).collect();
        self.body.set_operands(phi.as_inst().expect("a phi is an instruction"), &operands);
    }

    /// A local variable, which goes at the start of the entry block.
    pub fn alloca(&mut self, contents: Type, align: u16) -> Value {
        let (ty, one) = (self.module.types.pointer(contents, AddressSpace::DEFAULT), self.module.i32(1));
        let inst = self.body.add_inst(Op::Alloca { align }, ty, &[one], self.loc);
        self.allocas.push(inst);
        inst.into()
    }

    pub fn load(&mut self, pointer: Value, align: u16) -> Value {
        let ty = self.module.types.pointee(self.type_of(pointer)).expect("a load takes a pointer");
        self.push(Op::Load { align, volatile: false }, ty, &[pointer])
    }

    pub fn store(&mut self, pointer: Value, value: Value, align: u16) -> Value {
        self.push(Op::Store { align, volatile: false }, Type::VOID, &[pointer, value])
    }

    /// `getelementptr`, whose first index steps over the pointer itself. With constant operands it is a constant.
    pub fn element_pointer(&mut self, pointer: Value, indices: &[Value], in_bounds: bool) -> Value {
        let base = self.type_of(pointer);
        let ty = self.module.element_pointer_type(base, indices).expect("the indices fit the pointer's type");
        let operands: SmallVec<[Value; 8]> = [pointer].iter().chain(indices).copied().collect();
        match operands.iter().all(|operand| operand.is_constant()) {
            true => self.module.expression(Op::GetElementPtr { in_bounds }, ty, &operands),
            false => self.push(Op::GetElementPtr { in_bounds }, ty, &operands),
        }
    }

    pub fn extract_value(&mut self, aggregate: Value, index: u32) -> Value {
        let ty = self.module.types.member(self.type_of(aggregate), index.into()).expect("the member exists");
        self.append(Op::ExtractValue, ty, &[aggregate, Value::index(index)])
    }

    pub fn extract_element(&mut self, vector: Value, index: Value) -> Value {
        self.push(Op::ExtractElement, self.module.types.scalar(self.type_of(vector)), &[vector, index])
    }

    pub fn insert_element(&mut self, vector: Value, value: Value, index: Value) -> Value {
        self.push(Op::InsertElement, self.type_of(vector), &[vector, value, index])
    }

    pub fn atomic(&mut self, op: AtomicOp, pointer: Value, value: Value) -> Value {
        self.push(Op::Atomic(op), self.type_of(value), &[pointer, value])
    }

    /// Gives a struct of the old value and whether it was the expected one.
    pub fn compare_exchange(&mut self, pointer: Value, expected: Value, new: Value) -> Value {
        let fields = [self.type_of(new), Type::I1];
        let ty = self.module.types.structure("", &fields);
        self.push(Op::CompareExchange, ty, &[pointer, expected, new])
    }

    pub fn call(&mut self, function: FunctionId, arguments: &[Value]) -> Value {
        self.push_call(Op::Call, function, [function.into()], arguments)
    }

    /// Calls a DXIL operation, declaring its overload on first use. The arguments leave out the opcode.
    /// [`Module::declare`] says what the overload is.
    pub fn dx(&mut self, op: DxOp, overload: Type, arguments: &[Value]) -> Value {
        let (function, opcode) = (self.module.declare(op, overload), self.module.i32(op as u32));
        self.push_call(Op::Dx(op), function, [function.into(), opcode], arguments)
    }

    fn push_call<const N: usize>(
        &mut self,
        op: Op,
        function: FunctionId,
        first: [Value; N],
        arguments: &[Value],
    ) -> Value {
        let signature = self.module.types.signature(self.module.function(function).ty);
        let call = self.append(op, signature.map_or(Type::VOID, |signature| signature.0), &first);
        self.body.add_operands(arguments);
        call
    }

    pub fn ret(&mut self, value: Option<Value>) -> Value {
        self.push(Op::Ret, Type::VOID, value.as_slice())
    }

    pub fn jump(&mut self, to: Block) -> Value {
        self.push(Op::Br, Type::VOID, &[to.into()])
    }

    pub fn branch(&mut self, condition: Value, yes: Block, no: Block) -> Value {
        self.push(Op::Br, Type::VOID, &[condition, yes.into(), no.into()])
    }

    pub fn switch(&mut self, value: Value, default: Block, cases: &[(Value, Block)]) -> Value {
        let cases = cases.iter().flat_map(|&(constant, block)| [constant, block.into()]);
        let operands: Vec<Value> = [value, default.into()].into_iter().chain(cases).collect();
        self.push(Op::Switch, Type::VOID, &operands)
    }

    pub fn unreachable(&mut self) -> Value {
        self.push(Op::Unreachable, Type::VOID, &[])
    }

    /// Puts metadata on a value, if it is an instruction.
    pub fn attach(&mut self, value: Value, kind: &'static str, node: Md) {
        self.body.attachments.extend(value.as_inst().map(|inst| Attachment { inst, kind: kind.into(), node }));
    }

    /// Marks a call as `precise`. Arithmetic says so by having no fast-math flags.
    pub fn mark_precise(&mut self, call: Value) {
        let node = self.module.md_numbers(&[1]);
        self.attach(call, "dx.precise", node);
    }

    /// Marks the `getelementptr` that indexes an array of resources in a library as non-uniform.
    pub fn mark_non_uniform(&mut self, pointer: Value) {
        let node = self.module.md_numbers(&[1]);
        self.attach(pointer, "dx.nonuniform", node);
    }

    /// Puts `[branch]`, `[flatten]` and the like on a branch or switch.
    pub fn hint(&mut self, terminator: Value, hints: &[ControlFlowHint]) {
        const KIND: &str = "dx.controlflow.hints";
        let mut operands = vec![self.module.metadata.string(KIND)];
        operands.extend(hints.iter().map(|&hint| self.module.md_i32(hint as u32)));
        let node = self.module.md_self_referring(&operands);
        self.attach(terminator, KIND, node);
    }

    /// Puts `[loop]` on a loop's back edge.
    pub fn forbid_unrolling(&mut self, back_edge: Value) {
        let name = self.module.metadata.string("llvm.loop.unroll.disable");
        let option = self.module.metadata.node(&[name]);
        let node = self.module.md_self_referring(&[option]);
        self.attach(back_edge, "llvm.loop", node);
    }
}
