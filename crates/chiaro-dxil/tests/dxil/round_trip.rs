//! Each shader in `programs/` computes the same after it is written as DXIL and read back, in each shader model that
//! has handles or buffer loads of its own.

use chiaro::{Source, Target};
use chiaro_dxil::Options;
use chiaro_dxil_module::{self as dx, Program};
use chiaro_ir::Module;
use chiaro_run::{Json, Settings};
use chiaro_source::{Budget, Diagnostics};

/// The module that is read from a module's DXIL.
pub fn through_dxil(module: Module, options: &Options) -> Module {
    let (budget, mut diagnostics) = (Budget::default(), Diagnostics::default());
    let container = chiaro_dxil::write(module, options, &budget, &mut diagnostics).unwrap();
    let program = Program::read(&container).unwrap();
    chiaro_dxil::read(&program.module, &program.shader, &budget).unwrap()
}

/// The words of the raw buffer `Data` after a run.
pub fn results(module: Module) -> Json {
    let data = (1..=256u32).map(|word| word.wrapping_mul(0x9e37_79b9) >> (word % 29));
    let items = Json::from_iter([("length", 4)]);
    let inputs = Json::from_iter([("Data", Json::from_iter(data)), ("Items", items)]);
    chiaro_run::run(module, &inputs, &Settings::default(), &Budget::default()).unwrap().results["Data"].clone()
}

#[test]
fn programs() {
    insta::glob!("programs/*.hlsl", |path| {
        let source = Source::new("program.hlsl", std::fs::read_to_string(path).unwrap());
        for minor in [0, 2, 6] {
            let options = chiaro::Options::for_profile(&format!("cs_6_{minor}")).unwrap();
            let (module, compilation) = chiaro::lower(&source, Target::Dxil, &options, &chiaro::disk::Disk);
            let module = module.unwrap_or_else(|| panic!("{}", compilation.messages()));
            let read = through_dxil(module.clone(), &Options { shader_model_minor: minor, ..Options::default() });
            let expected = results(module);
            assert!(expected.is_array());
            assert_eq!(results(read), expected, "{} in 6.{minor}", path.display());
        }
    });
}

#[test]
fn a_call_that_does_not_fit_its_opcode_is_refused() {
    let (mut llvm, budget) = (dx::Module::new(false), Budget::default());
    let ty = llvm.types.function(dx::Type::VOID, &[]);
    let function = llvm.add_function("main", ty, Default::default());
    let mut b = dx::Builder::new(&mut llvm, function);
    b.dx(dx::DxOp::Dot4, dx::Type::F32, &[]);
    b.ret(None);
    b.finish();
    assert!(chiaro_dxil::read(&llvm, &dx::Shader::default(), &budget).is_err());
}
