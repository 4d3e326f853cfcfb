//! Boolean formulas over numbered conditions, with a parser, an evaluator and a generator.

use fastrand::Rng;

#[derive(Clone)]
pub enum Formula {
    Condition(usize),
    Not(Box<Formula>),
    Join(&'static str, Box<Formula>, Box<Formula>),
}

impl Formula {
    /// Over `and`, `or`, `not`, brackets and the names.
    pub fn parse(text: &str, names: &[String]) -> Self {
        fn level(tokens: &mut Vec<&str>, names: &[String], operators: &[&'static str]) -> Formula {
            let Some((&operator, tighter)) = operators.split_first() else {
                return match tokens.pop().unwrap() {
                    "not" => Formula::Not(Box::new(level(tokens, names, &[]))),
                    "(" => (level(tokens, names, &["or", "and"]), tokens.pop()).0,
                    name => Formula::Condition(names.iter().position(|at| at == name).unwrap()),
                };
            };
            let mut left = level(tokens, names, tighter);
            while tokens.pop_if(|token| *token == operator).is_some() {
                left = Formula::Join(operator, left.into(), level(tokens, names, tighter).into());
            }
            left
        }
        let spaced = text.replace('(', " ( ").replace(')', " ) ");
        level(&mut spaced.split_whitespace().rev().collect(), names, &["or", "and"])
    }

    /// With these conditions as its leaves, in order.
    pub fn random(random: &mut Rng, leaves: &[usize]) -> Self {
        let formula = match leaves {
            [only] => Self::Condition(*only),
            _ => {
                let (left, right) = leaves.split_at(random.u32(1..leaves.len() as u32) as usize);
                let operators = ["and", "and", "and", "or", "or", "or", "implies", "!="];
                let operator = operators[random.u32(..8) as usize];
                Self::Join(
                    operator,
                    Self::random(random, left).into(),
                    Self::random(random, right).into(),
                )
            }
        };
        if random.u32(..4) == 0 { Self::Not(formula.into()) } else { formula }
    }

    pub fn holds(&self, truths: &[bool]) -> bool {
        match self {
            Self::Condition(index) => truths[*index],
            Self::Not(operand) => !operand.holds(truths),
            Self::Join(operator, left, right) => {
                match (*operator, left.holds(truths), right.holds(truths)) {
                    ("and", left, right) => left && right,
                    ("or", left, right) => left || right,
                    ("implies", left, right) => !left || right,
                    (_, left, right) => left != right,
                }
            }
        }
    }

    /// Whether turning one condition over changes the result.
    pub fn hangs_on(&self, condition: usize, truths: &[bool]) -> bool {
        let mut turned = truths.to_vec();
        turned[condition] ^= true;
        self.holds(truths) != self.holds(&turned)
    }

    pub fn spell(&self, conditions: &[String]) -> String {
        match self {
            Self::Condition(index) => format!("({})", conditions[*index]),
            Self::Not(operand) => format!("(not {})", operand.spell(conditions)),
            Self::Join(operator, left, right) => {
                format!("({} {operator} {})", left.spell(conditions), right.spell(conditions))
            }
        }
    }
}
