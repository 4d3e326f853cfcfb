//! A second reader of expressions, from their text. It looks back by keeping every call.

use std::collections::HashMap;

/// What each name was in one call. A truth is 0 or 1, and a duration is in milliseconds.
pub type Sample = HashMap<String, f64>;

/// The time between two calls, in milliseconds.
pub const PERIOD: f64 = 10.0;

const LEVELS: [&[&str]; 6] =
    [&["or"], &["and"], &["not"], &["==", "!=", "<", "<=", ">", ">="], &["+", "-"], &["*"]];

#[derive(Debug)]
pub enum Tree {
    Number(f64),
    Duration(f64),
    Name(String),
    Apply(String, Vec<Tree>),
}

struct Parser(std::iter::Peekable<std::vec::IntoIter<String>>);

impl Parser {
    fn eat(&mut self, words: &[&str]) -> Option<String> {
        self.0.next_if(|word| words.contains(&word.as_str()))
    }

    fn level(&mut self, level: usize) -> Tree {
        let Some(operators) = LEVELS.get(level) else { return self.atom() };
        if operators == &["not"] {
            return match self.eat(operators) {
                Some(not) => Tree::Apply(not, vec![self.level(level)]),
                None => self.level(level + 1),
            };
        }
        let mut left = self.level(level + 1);
        while let Some(operator) = self.eat(operators) {
            left = Tree::Apply(operator, vec![left, self.level(level + 1)]);
        }
        left
    }

    fn arguments(&mut self) -> Vec<Tree> {
        let mut arguments = vec![self.level(0)];
        while self.eat(&[","]).is_some() {
            arguments.push(self.level(0));
        }
        self.eat(&[")"]).expect("a closing bracket");
        arguments
    }

    fn atom(&mut self) -> Tree {
        let word = self.0.next().expect("an operand");
        match (word.as_str(), word.trim_end_matches("ms").parse()) {
            ("(", _) => self.arguments().remove(0),
            ("-", _) => Tree::Apply(word, vec![Tree::Number(0.0), self.atom()]),
            ("true" | "false", _) => Tree::Number(f64::from(word == "true")),
            (_, Ok(number)) if word.ends_with("ms") => Tree::Duration(number),
            (_, Ok(number)) => Tree::Number(number),
            _ if self.eat(&["("]).is_some() => Tree::Apply(word, self.arguments()),
            _ => Tree::Name(word),
        }
    }
}

impl Tree {
    pub fn parse(text: &str) -> Self {
        static WORD: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new(r"[\w.]+|[<>=!]=|\S").unwrap());
        let words: Vec<_> = WORD.find_iter(text).map(|word| word.as_str().to_owned()).collect();
        let mut parser = Parser(words.into_iter().peekable());
        let tree = parser.level(0);
        assert_eq!(parser.0.next(), None, "in `{text}`");
        tree
    }

    pub fn holds(&self, calls: &[Sample]) -> bool {
        self.value(calls) != 0.0
    }

    /// Its value in the last of the calls. Before the first, everything is zero.
    pub fn value(&self, calls: &[Sample]) -> f64 {
        let Some(now) = calls.last() else { return 0.0 };
        let (operator, operands) = match self {
            Self::Number(number) | Self::Duration(number) => return *number,
            Self::Name(name) => return now[name],
            Self::Apply(operator, operands) => (operator.as_str(), operands),
        };
        let value = |at: usize| operands[at].value(calls);
        let ago = |at: usize, age: usize| operands[at].value(&calls[..calls.len() - age]);
        let ages = |nearest: f64, furthest: f64| {
            (0..calls.len()).filter(move |&age| (nearest..=furthest).contains(&time(age)))
        };
        let between = |first: usize| match operands.len() - first {
            0 => ages(0.0, f64::INFINITY),
            1 => ages(0.0, value(first)),
            _ => ages(value(first), value(first + 1)),
        };
        let held_for = |count: usize| (0..count).all(|age| ago(0, age) != 0.0);
        let window = || between(1).map(|age| ago(0, age));
        let mean = || window().sum::<f64>() / window().count() as f64;
        match operator {
            "+" => value(0) + value(1),
            "-" => value(0) - value(1),
            "*" => value(0) * value(1),
            "abs" => value(0).abs(),
            "min" => value(0).min(value(1)),
            "max" => value(0).max(value(1)),
            "old" if calls.len() == 1 && operands.len() == 2 => value(1),
            "old" => ago(0, 1),
            "total" => window().sum(),
            "mean" => mean(),
            "lowest" => window().fold(f64::INFINITY, f64::min),
            "highest" => window().fold(f64::NEG_INFINITY, f64::max),
            "deviation" => {
                let squares: f64 = window().map(|it| (it - mean()).powi(2)).sum();
                (squares / window().count() as f64).sqrt()
            }
            _ => f64::from(match operator {
                "or" => value(0) != 0.0 || value(1) != 0.0,
                "and" => value(0) != 0.0 && value(1) != 0.0,
                "not" => value(0) == 0.0,
                "==" => value(0) == value(1),
                "!=" => value(0) != value(1),
                "<" => value(0) < value(1),
                "<=" => value(0) <= value(1),
                ">" => value(0) > value(1),
                ">=" => value(0) >= value(1),
                "near" => (value(0) - value(1)).abs() <= value(2),
                "rose" => value(0) > ago(0, 1),
                "fell" => value(0) < ago(0, 1),
                "lasted" => match operands[1] {
                    Self::Duration(length) => {
                        ages(length, f64::INFINITY).next().is_some_and(|age| held_for(age + 1))
                    }
                    _ => calls.len() >= value(1) as usize && held_for(value(1) as usize),
                },
                "occurred" => window().any(|it| it != 0.0),
                "since" => between(2).any(|age| ago(1, age) != 0.0 && held_for(age)),
                _ => panic!("there is no function `{operator}`"),
            }),
        }
    }
}

fn time(age: usize) -> f64 {
    age as f64 * PERIOD
}

/// A step's inputs, from the JSON of a suite.
pub fn inputs(step: &serde_json::Value) -> Sample {
    let number = |value: &serde_json::Value| value.as_f64().or(value.as_bool().map(f64::from));
    let inputs = step["inputs"].as_object().into_iter().flatten();
    inputs.map(|(name, value)| (name.clone(), number(value).unwrap())).collect()
}

/// Whether a reply meets each of a step's checks.
pub fn passes(step: &serde_json::Value, reply: &Sample) -> bool {
    let mut checks = crate::list(&step["expect"]).iter();
    checks.all(|check| Tree::parse(crate::text(&check["text"])).holds(std::slice::from_ref(reply)))
}
