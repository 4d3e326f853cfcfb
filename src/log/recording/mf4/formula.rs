//! The formula of an algebraic conversion, such as `(X - 32) / 1.8`.

/// It bounds the depth of the tree too.
const LONGEST: usize = 512;

type Operation = fn(f64, f64) -> f64;

pub(super) enum Formula {
    Raw,
    Constant(f64),
    Function(fn(f64) -> f64, Box<Formula>),
    Binary(Operation, Box<[Formula; 2]>),
}

/// The operators, the loosest first.
const LEVELS: [[(&str, Operation); 2]; 2] = [
    [("+", |left, right| left + right), ("-", |left, right| left - right)],
    [("*", |left, right| left * right), ("/", |left, right| left / right)],
];

impl Formula {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.to_lowercase().replace(char::is_whitespace, "");
        let mut rest = Rest(Some(text.as_str()).filter(|text| text.len() <= LONGEST)?);
        rest.level(0).filter(|_| rest.0.is_empty())
    }

    pub fn at(&self, raw: f64) -> f64 {
        match self {
            Self::Raw => raw,
            Self::Constant(value) => *value,
            Self::Function(function, argument) => function(argument.at(raw)),
            Self::Binary(operation, operands) => {
                operation(operands[0].at(raw), operands[1].at(raw))
            }
        }
    }
}

/// The text that is still to be parsed.
struct Rest<'a>(&'a str);

impl Rest<'_> {
    fn take(&mut self, word: &str) -> bool {
        self.0.strip_prefix(word).map(|rest| self.0 = rest).is_some()
    }

    fn level(&mut self, level: usize) -> Option<Formula> {
        let Some(operators) = LEVELS.get(level) else { return self.power() };
        let mut left = self.level(level + 1)?;
        while let Some(&(_, operation)) = operators.iter().find(|(symbol, _)| self.take(symbol)) {
            left = Formula::Binary(operation, Box::new([left, self.level(level + 1)?]));
        }
        Some(left)
    }

    /// `^` is left out, since some writers mean a power by it and the standard an exclusive or.
    fn power(&mut self) -> Option<Formula> {
        if self.take("-") {
            return Some(Formula::Function(|value| -value, Box::new(self.power()?)));
        }
        let base = self.operand()?;
        Some(if self.take("**") {
            Formula::Binary(libm::pow, Box::new([base, self.power()?]))
        } else {
            base
        })
    }

    fn operand(&mut self) -> Option<Formula> {
        let functions = [
            ("(", std::convert::identity as fn(f64) -> f64),
            ("abs(", libm::fabs),
            ("sqrt(", libm::sqrt),
            ("exp(", libm::exp),
            ("sin(", libm::sin),
            ("cos(", libm::cos),
        ];
        if let Some((_, function)) = functions.into_iter().find(|(name, _)| self.take(name)) {
            return Some(Formula::Function(function, Box::new(self.argument(")")?)));
        } else if self.take("pow(") {
            return Some(Formula::Binary(
                libm::pow,
                Box::new([self.argument(",")?, self.argument(")")?]),
            ));
        } else if self.take("x1") || self.take("x") {
            return Some(Formula::Raw);
        }
        let text = Some(self.0)
            .filter(|text| text.starts_with(|it: char| it.is_ascii_digit() || it == '.'))?;
        let (value, end) =
            (1..=text.len()).rev().find_map(|end| Some((text.get(..end)?.parse().ok()?, end)))?;
        self.0 = &text[end..];
        Some(Formula::Constant(value))
    }

    fn argument(&mut self, end: &str) -> Option<Formula> {
        self.level(0).filter(|_| self.take(end))
    }
}
