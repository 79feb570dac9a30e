//! The function around an entry, which moves its arguments and result to and from globals.

use chiaro_hlsl_decl::{AttributeArg, FunctionDecl, Modifiers, Target, Ty, Unit, Variable};
use chiaro_ir::{
    Builder, Builtin, Function, Global, GlobalId, GlobalKind, Op, Scalar, Shape, Space, Type, Value, Varying,
};
use chiaro_source::{Diagnostic, Result, Symbol};

use crate::attributes::fault;
use crate::semantics::Point;
use crate::signature::{Port, Signature};
use crate::{Bodies, Program, Uniforms};

pub struct Wrapper<'a, 'u> {
    pub unit: &'a mut Unit<'u>,
    pub b: Builder<'a>,
    pub decl: &'a FunctionDecl,
    pub signature: &'a mut Signature,
    /// A pointer for each parameter so far.
    pub args: Vec<Value>,
    /// How many control points there are, if each invocation writes one element of its outputs.
    pub control_points: Option<u32>,
    outputs: Vec<Output>,
}

/// A global that is written after the call.
struct Output {
    global: GlobalId,
    /// The variable that it is copied from. `None` is the result.
    source: Option<Value>,
    /// The indices of the part of that variable.
    path: Vec<u32>,
}

impl<'a, 'u> Wrapper<'a, 'u> {
    pub fn new(unit: &'a mut Unit<'u>, b: Builder<'a>, decl: &'a FunctionDecl, signature: &'a mut Signature) -> Self {
        Wrapper { unit, b, decl, signature, args: Vec::new(), control_points: None, outputs: Vec::new() }
    }

    /// Binds the result and every parameter of a stage that has no special ones.
    pub fn plain(&mut self, input: Point, output: Option<Point>) -> Result<()> {
        output.map(|point| self.result(point)).transpose()?;
        self.decl.params.iter().try_for_each(|param| self.param(param, input, output))
    }

    pub fn result(&mut self, point: Point) -> Result<Option<GlobalId>> {
        self.output(&self.decl.head, point, None)
    }

    fn output(&mut self, variable: &Variable, point: Point, source: Option<Value>) -> Result<Option<GlobalId>> {
        let port = Port { count: self.control_points, ..Port::new(variable, point) };
        // Direct3D has no arrays of render targets.
        if point == Point::PixelOut && self.unit.options.target == Target::Dxil {
            let parts = self.signature.declare_apart(self.unit, self.b.cx, port)?;
            self.outputs.extend(parts.into_iter().map(|(global, path)| Output { global, source, path }));
            return Ok(None);
        }
        let global = self.declare(port)?;
        self.outputs.extend(global.map(|global| Output { global, source, path: Vec::new() }));
        Ok(global)
    }

    /// Binds an ordinary parameter.
    pub fn param(&mut self, param: &Variable, input: Point, output: Option<Point>) -> Result<()> {
        let special = param.modifiers & (Modifiers::PRIMITIVE | Modifiers::MESH);
        if !special.is_empty() {
            return Err(Diagnostic::error(param.span, format!("this stage has no '{}' parameters", special.keyword())));
        }
        let read = if param.modifiers.contains(Modifiers::IN) { self.declare(Port::new(param, input))? } else { None };
        if !param.modifiers.contains(Modifiers::OUT) {
            self.pass(param.ty, read);
            return Ok(());
        }
        let output = output.ok_or_else(|| Diagnostic::error(param.span, "this stage has no ordinary outputs"))?;
        let var = self.var(param.ty);
        read.inspect(|&global| self.b.copy(var, Value::global(global)));
        self.args.push(var);
        self.output(param, output, Some(var)).map(drop)
    }

    /// Binds a parameter that holds a `ty` for each of `count` vertices or control points.
    pub fn arrayed_input(&mut self, param: &Variable, ty: Ty, count: u32) -> Result<Option<GlobalId>> {
        let global = self.declare(Port { ty, count: Some(count), ..Port::new(param, Point::ArrayedIn) })?;
        self.pass(param.ty, global);
        Ok(global)
    }

    pub fn declare(&mut self, port: Port) -> Result<Option<GlobalId>> {
        self.signature.declare(self.unit, self.b.cx, port)
    }

    /// Declares a global of the interface that is not an ordinary input or output.
    pub fn declare_special(&mut self, param: &Variable, space: Option<Space>, kind: GlobalKind) -> GlobalId {
        let ty = self.unit.ir_type(&mut self.b.cx.types, param.ty);
        let global = Global::new(
            self.unit.names.text(param.name),
            space.map_or(ty, |space| ty.pointer(space)),
            kind,
            param.span.loc(),
        );
        self.signature.add(self.b.cx, global)
    }

    pub fn var(&mut self, ty: Ty) -> Value {
        let ty = self.unit.ir_type(&mut self.b.cx.types, ty);
        self.b.var(ty)
    }

    /// Makes a global the next argument. An empty type has none.
    pub fn pass(&mut self, ty: Ty, global: Option<GlobalId>) {
        let pointer = global.map_or_else(|| self.var(ty), Value::global);
        self.args.push(pointer);
    }

    pub fn pass_value(&mut self, value: Value) {
        let var = self.b.var(self.b.type_of(value));
        self.b.store(var, value);
        self.args.push(var);
    }

    /// Calls `program.functions[index]`, writes the outputs and ends the function.
    pub fn call(
        mut self,
        bodies: &mut dyn Bodies,
        index: usize,
        program: &Program,
        uniforms: &Uniforms,
    ) -> Result<Function> {
        let result = bodies.call(self.unit, &mut self.b, index, &self.args);
        self.b.loc = self.decl.head.span.loc();
        if self.b.is_reachable() && !self.unit.diagnostics.has_errors() {
            for Output { global, source, path } in &self.outputs {
                let mut target = Value::global(*global);
                if self.control_points.is_some() {
                    let own = self.b.op_imm(Op::SystemValue, Type::U32, &[], Builtin::OutputControlPoint as u32);
                    target = self.b.access(target, own);
                }
                let source = path.iter().fold(source.unwrap_or(result), |whole, &index| self.b.access_at(whole, index));
                self.b.copy(target, source);
            }
            self.clip_planes(result, program, uniforms)?;
        }
        Ok(self.b.finish())
    }

    /// Writes the distance from each plane of `[clipplanes]`.
    fn clip_planes(&mut self, result: Value, program: &Program, uniforms: &Uniforms) -> Result<()> {
        let Some(attribute) = self.decl.head.annotations.attribute("clipplanes") else { return Ok(()) };
        let float4 = Type::vector(Scalar::F32, 4);
        let position = self.position(result).filter(|&position| self.b.type_of(position) == float4);
        let position = position.ok_or_else(|| {
            Diagnostic::error(self.decl.head.span, "[clipplanes] needs an SV_Position output of four floats")
        })?;
        for (arg, index) in attribute.args.iter().zip(0..) {
            let AttributeArg::Name(path) = *arg else { continue };
            let plane = self.uniform_at(path, program, uniforms);
            let plane = plane.filter(|&plane| self.b.type_of(plane).pointee() == float4);
            let plane = self.b.load(plane.ok_or_else(|| fault(attribute, "needs the names of 'float4' uniforms"))?);
            let distance = self.b.apply(Op::Dot, &[position, plane]);
            let loc = attribute.span.loc();
            let varying = Varying {
                semantic: "SV_ClipDistance".into(),
                semantic_indices: vec![index],
                builtin: Some(Builtin::ClipDistance),
                loc,
                ..Varying::default()
            };
            let global =
                Global::new("clip_distance", Type::F32.pointer(Space::Output), GlobalKind::Varying(varying), loc);
            let output = self.signature.add(self.b.cx, global);
            self.b.store(Value::global(output), distance);
        }
        Ok(())
    }

    /// A pointer to a uniform or to a part of one, such as `planes.sides[2]`.
    fn uniform_at(&mut self, path: Symbol, program: &Program, uniforms: &Uniforms) -> Option<Value> {
        let path = self.unit.names.text(path).to_owned();
        let mut steps = path.split(['.', '[', ']']).filter(|step| !step.is_empty());
        let name = self.unit.names.find(steps.next()?)?;
        let uniform = program.uniforms.iter().position(|uniform| uniform.variable.name == name)?;
        let mut whole = uniforms.pointer(self.unit, &mut self.b, uniform);
        if self.b.cx.types.as_handle(self.b.type_of(whole).pointee()).is_some_and(|handle| handle.shape == Shape::Block)
        {
            let block = self.b.load(whole);
            whole = self.b.contents(block);
        }
        steps.try_fold(whole, |pointer, step| {
            let (types, ty) = (&self.b.cx.types, self.b.type_of(pointer).pointee());
            let index = match types.as_struct(ty) {
                Some(definition) => definition.members.iter().position(|member| member.name == step)? as u32,
                None => step.parse().ok().filter(|&index| Some(index) < types.part_count(ty))?,
            };
            Some(self.b.access_at(pointer, index))
        })
    }

    /// The value of the `SV_Position` output.
    fn position(&mut self, result: Value) -> Option<Value> {
        let (source, leaf) = self.outputs.iter().find_map(|&Output { global, source, .. }| {
            let leaves = match &self.b.cx.global(global).kind {
                GlobalKind::Varyings(leaves) => &leaves[..],
                GlobalKind::Varying(leaf) => std::slice::from_ref(leaf),
                _ => &[],
            };
            Some((source.unwrap_or(result), leaves.iter().position(|leaf| leaf.builtin == Some(Builtin::Position))?))
        })?;
        let pointer = *self.leaves(source).get(leaf)?;
        self.b.type_of(pointer).pointee().is_numeric().then(|| self.b.load(pointer))
    }

    /// Pointers to the members of a struct that are not structs, depth first.
    pub fn leaves(&mut self, pointer: Value) -> Vec<Value> {
        let Some(definition) = self.b.cx.types.as_struct(self.b.type_of(pointer).pointee()) else {
            return vec![pointer];
        };
        let members: Vec<Value> =
            (0..definition.members.len() as u32).map(|index| self.b.access_at(pointer, index)).collect();
        members.into_iter().flat_map(|member| self.leaves(member)).collect()
    }
}
