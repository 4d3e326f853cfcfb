//! The JIT, the interpreter and folding agree on random well-typed expressions, faults included.

use std::path::PathBuf;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::Program;
use crate::api::Spec;
use crate::ir::{Frame, Node, Texts, lower};
use crate::load::Buffers;
use crate::model::{Expression, Place, Value};
use crate::options::{Engine, Options};

const INPUTS: &str =
    "a: Int, b: Int, x: Float, d: -9.0..=9.0 step 0.3, t: Duration, s: String, p: Bool";
const EDGES: [i64; 14] =
    [0, 1, -1, 2, 3, -7, 62, 63, 64, 255, 1 << 32, i64::MAX, i64::MIN, i64::MIN + 1];
const FLOATS: [f64; 7] = [0.0, 1.0, -1.5, 0.1, 1e300, -1e308, 5e-324];
const STRINGS: [&str; 5] = ["", "a", "ab", "ba", "글"];

#[derive(Clone, Copy)]
enum Kind {
    Bool,
    Int,
    Decimal,
    Float,
    Duration,
    String,
}

/// Each kind's leaves and its compound forms, in which a capital stands for an operand of a kind.
fn grammar(kind: Kind) -> (&'static [&'static str], &'static [&'static str]) {
    match kind {
        Kind::Bool => (
            &["p", "a < b", "valid(d)", "true", "s matches \"^a\""],
            &[
                "B and B",
                "B or B",
                "B implies B",
                "not B",
                "B == B",
                "I < I",
                "I == I",
                "I >= I",
                "I != D",
                "D <= D",
                "F > F",
                "F == F",
                "I <= F",
                "T < T",
                "S == S",
                "S < S",
                "contains(S, S)",
                "starts_with(S, S)",
                "ends_with(S, S)",
                "I in [1, 3, -7]",
                "I not in [0, 255, 4294967296, -1]",
                "I in [I, I]",
                "I in I..=I",
                "F in 0..=F",
                "S in [\"a\", \"글\"]",
                "near(F, F, 1)",
                "if B then B else B",
            ],
        ),
        Kind::Int => (
            &[
                "a",
                "b",
                "a",
                "b",
                "0",
                "1",
                "-1",
                "7",
                "64",
                "9223372036854775807",
                "-9223372036854775808",
            ],
            &[
                "I + I",
                "I - I",
                "I * I",
                "I / I",
                "I % I",
                "I << I",
                "I >> I",
                "I & I",
                "I | I",
                "I ^ I",
                "-I",
                "abs(I)",
                "min(I, I)",
                "max(I, I)",
                "len(S)",
                "T / T",
                "if B then I else I",
            ],
        ),
        Kind::Decimal => (
            &["d", "0.25", "-1.5"],
            &["D + D", "D - I", "D * I", "D % D", "-D", "max(D, D)", "d * d"],
        ),
        Kind::Float => (
            &["x", "x", "1e-30"],
            &[
                "F + F",
                "F - I",
                "F * F",
                "F / F",
                "D / D",
                "-F",
                "abs(F)",
                "sqrt(F)",
                "min(F, F)",
                "max(F, D)",
                "if B then F else I",
            ],
        ),
        Kind::Duration => {
            (&["t", "1s", "0ms"], &["T + T", "T - T", "T * I", "T / I", "T % T", "T * 1.5"])
        }
        Kind::String => (&["s", "s", "\"a\"", "\"\""], &["if B then S else S"]),
    }
}

fn write(kind: Kind, depth: usize, choices: &mut impl Iterator<Item = usize>) -> String {
    let (leaves, forms) = grammar(kind);
    let choice = choices.next().unwrap_or(0);
    if depth == 0 || choice.is_multiple_of(7) {
        return leaves[choice / 7 % leaves.len()].to_owned();
    }
    let operand = |letter| {
        let kind = match letter {
            'B' => Kind::Bool,
            'I' => Kind::Int,
            'D' => Kind::Decimal,
            'F' => Kind::Float,
            'T' => Kind::Duration,
            'S' => Kind::String,
            other => return other.to_string(),
        };
        format!("({})", write(kind, depth - 1, choices))
    };
    forms[choice / 7 % forms.len()].chars().map(operand).collect()
}

fn row() -> impl Strategy<Value = Vec<Value>> {
    let integer = || prop_oneof![select(&EDGES[..]), -9..9_i64, any::<i64>()];
    let parts = (
        integer(),
        integer(),
        select(&FLOATS[..]),
        -95..95_i64,
        integer(),
        select(&STRINGS[..]),
        any::<bool>(),
    );
    parts.prop_map(|(a, b, x, units, t, s, p)| {
        let decimal = Value::Decimal { units, scale: 1 };
        vec![
            Value::Int(a),
            Value::Int(b),
            Value::float(x),
            decimal,
            Value::Duration(t),
            Value::String(s.into()),
            Value::Bool(p),
        ]
    })
}

/// With the strings known, text operations become tables; without, they call back.
struct Inputs {
    knows_strings: bool,
}

impl Frame for Inputs {
    fn read(&mut self, place: Place) -> Node {
        let Place::Input(input) = place else { unreachable!("a `require` reads inputs") };
        Node::Slot(input)
    }

    fn strings(&mut self, _: Place) -> Option<Vec<Value>> {
        self.knows_strings.then(|| STRINGS.map(|text| Value::String(text.into())).to_vec())
    }
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_engines_agree(
        choices in prop::collection::vec(0..100_000_usize, 60),
        rows in prop::collection::vec(row(), 12),
        knows_strings: bool,
    ) {
        let condition = write(Kind::Bool, 4, &mut choices.into_iter());
        let path = PathBuf::from("random.tspec");
        let buffers = Buffers::from([(path.clone(), format!("action f({INPUTS}) require {condition}"))]);
        let spec = Spec::compile(&[path], &buffers, &Options::default());
        // A fault among constants, or an empty range, is found by the checker.
        let is_found_early = |code: &str| code.starts_with("E030") || code == "E0206";
        prop_assert!(spec.diagnostics.iter().all(|found| is_found_early(found.code.name)), "{condition}: {:?}", spec.diagnostics);
        prop_assume!(spec.diagnostics.is_empty());

        // Every part is compared, so that a wrong number cannot hide inside a comparison.
        let parts: Vec<&Expression> = spec.model.actions[0].requires[0].walk().take(16).collect();
        let mut texts = Texts::default();
        let nodes: Vec<_> = parts.iter().map(|part| lower(part, &mut Inputs { knows_strings }, &mut texts)).collect();
        let [native, plain] = [Engine::Jit, Engine::Interpreter].map(|engine| Program::compile(nodes.clone(), engine).unwrap());
        for row in rows {
            let slots: Vec<_> = row.iter().map(|value| texts.word(value)).collect();
            for (index, part) in parts.iter().enumerate() {
                let expected = plain.evaluate(index, &slots, &texts);
                prop_assert_eq!(native.evaluate(index, &slots, &texts), expected, "{} on {:?}", part.spell(&spec.model), row);

                let arguments: Vec<_> = row.iter().map(|value| Expression::constant(value.clone(), part.span)).collect();
                let folded = part.with_arguments(&arguments).fold().map(|folded| folded.value().cloned());
                let expected = expected.map(|word| Some(texts.value(part.scalar, word)));
                prop_assert_eq!(folded, expected, "{} on {:?}", part.spell(&spec.model), row);
            }
        }
    }
}
