//! Small modules in IR text with known results.

use chiaro_run::{Json, Outcome, Settings};
use chiaro_source::{Budget, Loc};
use serde_json::json;

/// An error is the line that it is at, and its message.
fn run(text: &str, inputs: Json, settings: Settings) -> Result<Outcome, (String, String)> {
    let text = format!("chiaro-ir 1\n{text}");
    let module = chiaro_ir::text::parse(&text, Loc(1), &Budget::default()).unwrap();
    chiaro_run::run(module, &inputs, &settings, &Budget::default()).map_err(|error| {
        let line = text[(error.span.start as usize).saturating_sub(1)..].lines().next().unwrap_or_default();
        (line.to_owned(), error.message)
    })
}

/// Eight threads in waves of four. Each has its `%id`, and stores `%r` to its own element of `out`.
fn compute(declarations: &str, body: &str, inputs: Json) -> Result<Json, (String, String)> {
    let text = format!(
        r#"global @out: &Handle handle {{class: ReadWrite, shape: StructuredBuffer, element: u32}} resource {{}}
        {declarations}
        entry {{name: "main", function: @main, stage: Compute, workgroup_size: [8, 1, 1]}}
        fn @main() {{
            %id: u32 = system_value<GroupIndex>
            {body}
            %out = load @out
            %elements: &Storage [u32] = contents %out
            %own = access %elements, %id
            store %own, %r
        }}"#
    );
    let mut inputs = inputs;
    inputs["out"] = json!({"length": 8});
    run(&text, inputs, Settings { wave_size: 4, max_turns: 100, ..Settings::default() }).map(|outcome| outcome.results)
}

fn threads(declarations: &str, body: &str) -> Json {
    compute(declarations, body, json!({})).unwrap()["out"].take()
}

#[test]
fn threads_part_and_rejoin_where_the_tree_says() {
    let body = "%sum = loop $l (%i = 0u, %total = 0u) {
            %done = ieq %i, %id
            if %done { exit $l (%total) }
            %active: u32 = wave_count_bits true
            %j = iadd %i, 1u
            %more = iadd %total, %active
            continue $l (%j, %more)
        }
        %all: u32 = wave_count_bits true
        %r = umad %all, 100u, %sum";
    assert_eq!(threads("", body), json!([400, 403, 405, 406, 416, 419, 421, 422]));
}

#[test]
fn waves_scan_and_quads_swap() {
    assert_eq!(threads("", "%r = wave_prefix<Add> %id"), json!([0, 0, 1, 3, 0, 4, 9, 15]));
    assert_eq!(threads("", "%r = wave_reduce<UMax> %id"), json!([3, 3, 3, 3, 7, 7, 7, 7]));
    assert_eq!(threads("", "%r = quad_read_across<Y> %id"), json!([2, 3, 0, 1, 6, 7, 4, 5]));
}

#[test]
fn group_memory_is_shared_across_a_barrier() {
    let body = "%own.0 = access @shared, %id\n store %own.0, %id\n barrier<WORKGROUP|SYNC>
        %mirror = isub 7u, %id\n %other = access @shared, %mirror\n %r = atomic<Add> %other, 1u";
    assert_eq!(threads("global @shared: &Workgroup [u32, 8]", body), json!([7, 6, 5, 4, 3, 2, 1, 0]));
}

#[test]
fn calls_switches_and_compound_operations_run() {
    let callee = "fn @pick(%n: u32, out %to: &Function u32) {
        switch %n { case 1u, 2u { store %to, 50u\n return } default { } }
        %clamped = uclamp %n, 4u, 6u
        store %to, %clamped
    }";
    let body = "%v: &Function u32 = var\n call<@pick> %id, %v\n %r = load %v";
    assert_eq!(threads(callee, body), json!([4, 50, 50, 4, 4, 5, 6, 6]));
}

#[test]
fn raw_buffers_have_a_layout_and_blocks_have_named_members() {
    let declarations = "type #Pair = struct {small: u16, table: u32x2x2}
        type #Block = struct {scale: [u32, 3]}
        global @raw: &Handle handle {shape: RawBuffer} resource {}
        global @block: &Handle handle {class: Constant, shape: Block, element: #Block} resource {}";
    let body = "%raw = load @raw\n %pair: &ReadOnlyStorage #Pair = raw_address %raw, 4u
        %table = access %pair, 1\n %row = access %table, 0\n %lanes = load %row\n %lane = extract<1> %lanes
        %block = load @block\n %fields: &Uniform #Block = contents %block
        %scales = access %fields, 0\n %place = access %scales, 2\n %scale = load %place\n %r = imul %lane, %scale";
    let results = compute(declarations, body, json!({"raw": [0, 1, 2, 3, 4, 5], "scale[2]": 10})).unwrap();
    assert_eq!(results["out"][0], 40);
}

#[test]
fn faults_are_reported_at_their_instruction() {
    let fault = |declarations, body, inputs| compute(declarations, body, inputs).unwrap_err();
    let small = "global @small: &Private [u32, 5]";
    assert_eq!(
        fault(small, "%p = access @small, %id\n %r = load %p", json!({})),
        ("load %p".into(), "index 5 is out of bounds for a length of 5".into())
    );
    assert_eq!(
        fault("", "loop $outer {\n loop { }\n continue $outer }\n %r = not %id", json!({})),
        ("loop $outer {".into(), "this is still running after 100 loop turns".into())
    );
    let buffer = "global @in: &Handle handle {shape: StructuredBuffer, element: u32x2} resource {}";
    assert_eq!(
        fault(buffer, "%r = not %id", json!({"in": [[1, -1]]})).1,
        "in the input `in`: expected an unsigned integer that fits, found -1"
    );
}

fn fragment(shape: &str, coordinate: &str, instruction: &str, mut inputs: Json) -> Outcome {
    let text = format!(
        r#"global @t: &Handle handle {{shape: {shape}, element: f32x4}} resource {{}}
        global @s: &Handle handle {{class: Sampler, shape: Sampler}} resource {{}}
        global @in: &Input {coordinate} varying {{semantic: "UV"}}
        global @out: &Output f32x4 varying {{semantic: "SV_Target", semantic_indices: [1]}}
        entry {{name: "main", function: @main, interface: [@in, @out]}}
        fn @main() {{
            %t = load @t
            %s = load @s
            %uv = load @in
            %r: f32x4 = {instruction}
            store @out, %r
        }}"#
    );
    inputs["misspelt"] = json!(1);
    run(&text, inputs, Settings::default()).unwrap()
}

#[test]
fn textures_filter_wrap_and_choose_a_level() {
    let texels = [0, 4, 8, 12].map(|red| [red, 0, 0, 1]);
    let texture = json!({"width": 2, "height": 2, "texels": texels, "mips": [[[100, 0, 0, 1]]]});
    let sample = |instruction, uv: [f64; 2], slope: f64, sampler| {
        let inputs = json!({"t": texture, "s": sampler, "UV": uv, "ddx(UV)": [slope, 0]});
        let outcome = fragment("Texture2D", "f32x2", instruction, inputs);
        assert_eq!(outcome.unused_inputs, ["misspelt"]);
        outcome.results["SV_Target1"].clone()
    };
    let red = |uv, slope, sampler| sample("sample %t, %s, %uv", uv, slope, sampler)[0].as_f64().unwrap();
    assert_eq!(red([0.5, 0.375], 0.0, json!({"filter": "linear"})), 4.0);
    assert_eq!(red([1.25, -0.25], 0.0, json!({"wrap": "repeat"})), 8.0);
    assert_eq!(red([1.25, -0.75], 0.0, json!({"wrap": "mirror"})), 12.0);
    assert_eq!(red([0.25, 0.25], 1.0, json!({})), 100.0);
    assert_eq!(sample("gather %t, %s, %uv", [0.5, 0.5], 0.0, json!({})), json!([8.0, 12.0, 4.0, 0.0]));
}

#[test]
fn a_direction_picks_a_cube_face() {
    let texels = [0, 1, 2, 3, 4, 5].map(|face| [face; 4]);
    let inputs = json!({"t": {"width": 1, "texels": texels}, "UV": [0.5, -2, 1]});
    let outcome = fragment("TextureCube", "f32x3", "sample %t, %s, %uv", inputs);
    assert_eq!(outcome.results, json!({"SV_Target1": [3.0, 3.0, 3.0, 3.0], "killed": false}));
}
