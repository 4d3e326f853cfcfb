//! The tables for Python, Rust, C, Java and TypeScript. A function named here is in that language's templates.

use heck::{ToLowerCamelCase, ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};

use super::language::{
    Language, Loops, Operation::*, Role, Types, grouped, is_integer, utf16_escape,
};
use super::notations;
use crate::model::{Arithmetic::*, Builtin::*, Comparison::*, Scalar};

fn snake(name: &str, role: Role) -> String {
    match role {
        Role::Type => name.to_upper_camel_case(),
        Role::Variant => name.trim_start_matches('_').to_owned(),
        Role::Member => name.to_snake_case(),
    }
}

fn camel(name: &str, role: Role) -> String {
    if role == Role::Member { name.to_lower_camel_case() } else { snake(name, role) }
}

fn dotted(owner: &str, variant: &str) -> String {
    format!("{owner}.{variant}")
}

/// For a language that puts a value between braces in a string.
fn braced(language: &Language, texts: &[&str], value: &str) -> String {
    let texts: Vec<_> = texts.iter().map(|it| it.replace('{', "{{").replace('}', "}}")).collect();
    language.string(&texts.join(&format!("{{{value}}}")))
}

const LOOPS: Loops = Loops {
    count: "$0",
    lookup: "$0[$1]",
    carrier: "",
    numbered: |language, texts, number| {
        let texts: Vec<_> = texts.iter().map(|text| language.string(text)).collect();
        texts.join(&format!(" + ({number}) + "))
    },
};

pub(super) const PYTHON: Language = Language {
    reserved: "False None True and as assert async await break class continue def del elif else except \
        finally for from global if import in is lambda nonlocal not or pass raise return try while with yield \
        abs bool float int len list max min round str self mro l O I \
        Driver IntEnum Path Protocol System NotImplementedError dataclass pytest time request \
        system step confirm check_rules tear_down wait logs configure configurations verdict Operator Callable quotient remainder decimal_remainder matches sqrt",
    case: snake,
    types: Types {
        truth: "bool",
        integer: "int",
        float: "float",
        given_string: "str",
        returned_string: "str",
        nothing: "None",
    },
    truths: ["False", "True"],
    integer: grouped,
    escape: utf16_escape,
    variant: dotted,
    bad_variant: "$1",
    open_enum: "$0 | int",
    field: "$0.$1",
    observe: "system.$0()",
    borrow_string: None,
    is_wide: false,
    notation: &notations::PYTHON,
    loops: Loops {
        numbered: |language, texts, number| format!("f{}", braced(language, texts, number)),
        ..LOOPS
    },
    form: |operation, scalar| {
        Some(match operation {
            Not => "not",
            And => "and",
            Or => "or",
            If => "(@1 if @0 else @2)",
            Arithmetic(Divide) if is_integer(scalar) => "quotient($0, $1)",
            Arithmetic(Remainder) => "remainder($0, $1)",
            Builtin(Abs) => "abs($0)",
            Builtin(Min) => "min($0, $1)",
            Builtin(Max) => "max($0, $1)",
            Builtin(Sqrt) => "sqrt($0)",
            Builtin(Len) => "len($0)",
            Builtin(Contains) => "(@1 in @0)",
            Builtin(StartsWith) => "@0.startswith($1)",
            Builtin(EndsWith) => "@0.endswith($1)",
            Builtin(Join) => "(@0 + @1)",
            Builtin(Text) => "str($0)",
            ToFloat => "float($0)",
            Code => "@0",
            Matches => "matches($0, $1)",
            Rounded => "round($0, $1)",
            DecimalRemainder => "decimal_remainder($0, $1, $2)",
            _ => return None,
        })
    },
};

pub(super) const RUST: Language = Language {
    reserved: "abstract as async await become box break const continue crate do dyn else enum extern false \
        final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self Self \
        static struct super trait true try type typeof unsafe unsized use virtual where while yield \
        CheckedDriver Driver Duration Other Option PathBuf String System Vec Clone Copy Debug Default PartialEq Eq \
        id Row drop into try_into clone borrow borrow_mut type_id new wait logs system step confirm check_rules \
        finite rounded decimal_remainder shift_left matches",
    case: snake,
    types: Types {
        truth: "bool",
        integer: "i64",
        float: "f64",
        given_string: "&str",
        returned_string: "String",
        nothing: "()",
    },
    truths: ["false", "true"],
    integer: grouped,
    escape: |character| character.escape_unicode().to_string(),
    variant: |owner, variant| format!("{owner}::{variant}"),
    bad_variant: "$0::Other($1)",
    open_enum: "$0",
    field: "$0.$1",
    observe: "system.$0()",
    borrow_string: Some("$0.as_str()"),
    is_wide: false,
    notation: &notations::RUST,
    loops: Loops {
        lookup: "$0[$1 as usize]",
        numbered: |language, texts, number| {
            format!("format!({}, {number})", braced(language, texts, "0"))
        },
        ..LOOPS
    },
    form: |operation, scalar| {
        Some(match (operation, is_integer(scalar)) {
            (If, _) => "(if $0 { $1 } else { $2 })",
            // The operators would wrap under `--release`.
            (Negate, true) => "i64::checked_neg($0).unwrap()",
            (Arithmetic(Add), true) => "i64::checked_add($0, $1).unwrap()",
            (Arithmetic(Subtract), true) => "i64::checked_sub($0, $1).unwrap()",
            (Arithmetic(Multiply), true) => "i64::checked_mul($0, $1).unwrap()",
            (Arithmetic(Remainder), _) => "i64::wrapping_rem($0, $1)",
            (Arithmetic(ShiftLeft), _) => "shift_left($0, $1)",
            (Arithmetic(ShiftRight), _) => {
                "i64::checked_shr($0, u32::try_from($1).unwrap()).unwrap()"
            }
            (Arithmetic(_), _) if scalar == Scalar::Float => "finite(@0 # @1)",
            (Builtin(Abs), true) => "i64::checked_abs($0).unwrap()",
            (Builtin(Min), true) => "i64::min($0, $1)",
            (Builtin(Max), true) => "i64::max($0, $1)",
            (Builtin(Abs), false) => "f64::abs($0)",
            (Builtin(Min), false) => "f64::min($0, $1)",
            (Builtin(Max), false) => "f64::max($0, $1)",
            (Builtin(Sqrt), _) => "finite(f64::sqrt($0))",
            (Builtin(Len), _) => "(@0.chars().count() as i64)",
            (Builtin(Contains), _) => "@0.contains($1)",
            (Builtin(StartsWith), _) => "@0.starts_with($1)",
            (Builtin(EndsWith), _) => "@0.ends_with($1)",
            (Builtin(Join), _) => "joined($0, $1)",
            (Builtin(Text), _) => "digits($0)",
            (ToFloat, _) => "(@0 as f64)",
            (Code, _) => "@0.code()",
            (Matches, _) => "matches($0, $1)",
            (Rounded, _) => "rounded($0, $1)",
            (DecimalRemainder, _) => "decimal_remainder($0, $1, $2)",
            _ => return None,
        })
    },
};

pub(super) const C: Language = Language {
    reserved: "auto break case char const continue default do double else enum extern float for goto if \
        inline int long register restrict return short signed sizeof static struct switch typedef union \
        unsigned void volatile while asm typeof alignas alignof constexpr nullptr static_assert thread_local \
        bool true false errno stdin stdout stderr unix linux main strcmp strstr int64_t size_t \
        id fabs fmin fmax sqrt start stop wait logs matches outputs TspecText",
    case: |name, role| {
        if role == Role::Variant { name.to_shouty_snake_case() } else { snake(name, role) }
    },
    types: Types {
        truth: "bool",
        integer: "int64_t",
        float: "double",
        given_string: "const char *",
        returned_string: "TspecText",
        nothing: "void",
    },
    truths: ["false", "true"],
    integer: |number| match number {
        i64::MIN => "INT64_MIN".to_owned(),
        _ => number.to_string(),
    },
    escape: |character| character.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect(),
    variant: |owner, variant| format!("{owner}_{variant}"),
    bad_variant: "$1",
    open_enum: "$0",
    field: "$0.$1",
    observe: "driver_$0()",
    borrow_string: Some("$0.bytes"),
    is_wide: false,
    notation: &notations::C,
    loops: Loops {
        numbered: |language, texts, number| {
            let texts: Vec<_> = texts.iter().map(|text| text.replace('%', "%%")).collect();
            format!("TSPEC_NUMBERED({}, {number})", language.string(&texts.join("%lld")))
        },
        ..LOOPS
    },
    form: |operation, scalar| {
        Some(match (operation, is_integer(scalar)) {
            (Compare(_), _) if scalar == Scalar::String => "(strcmp($0, $1) # 0)",
            (Negate, true) => "tspec_subtract(0, $0)",
            (Arithmetic(Add), true) => "tspec_add($0, $1)",
            (Arithmetic(Subtract), true) => "tspec_subtract($0, $1)",
            (Arithmetic(Multiply), true) => "tspec_multiply($0, $1)",
            (Arithmetic(Divide), true) => "tspec_quotient($0, $1)",
            (Arithmetic(_), _) if scalar == Scalar::Float => "tspec_finite(@0 # @1)",
            (Arithmetic(Remainder), _) => "tspec_remainder($0, $1)",
            (Arithmetic(ShiftLeft), _) => "tspec_shift_left($0, $1)",
            (Arithmetic(ShiftRight), _) => "tspec_shift_right($0, $1)",
            (Builtin(Abs), true) => "tspec_abs($0)",
            (Builtin(Min), true) => "tspec_min($0, $1)",
            (Builtin(Max), true) => "tspec_max($0, $1)",
            (Builtin(Abs), false) => "fabs($0)",
            (Builtin(Min), false) => "fmin($0, $1)",
            (Builtin(Max), false) => "fmax($0, $1)",
            (Builtin(Sqrt), _) => "tspec_finite(sqrt($0))",
            (Builtin(Len), _) => "tspec_length($0)",
            (Builtin(Contains), _) => "(strstr($0, $1) != NULL)",
            (Builtin(StartsWith), _) => "tspec_starts_with($0, $1)",
            (Builtin(EndsWith), _) => "tspec_ends_with($0, $1)",
            (Builtin(Join), _) => "tspec_joined($0, $1)",
            (Builtin(Text), _) => "tspec_digits($0)",
            (ToFloat, _) => "((double)@0)",
            (Code, _) => "@0",
            (Matches, _) => "tspec_matches($0, $1)",
            (Rounded, _) => "tspec_rounded($0, $1)",
            (DecimalRemainder, _) => "tspec_decimal_remainder($0, $1, $2)",
            _ => return None,
        })
    },
};

pub(super) const JAVA: Language = Language {
    reserved: "abstract assert boolean break byte case catch char class const continue default do double else \
        enum extends false final finally float for goto if implements import instanceof int interface long \
        native new null package private protected public record return short static strictfp super switch \
        synchronized this throw throws transient true try var void volatile while yield \
        clone equals finalize getClass hashCode notify notifyAll toString wait tearDown pause startSystem closeSystem logs system id java \
        Arguments CheckedDriver Disabled DisplayName Driver Duration Exception List Long Math MethodSource Object Override \
        ParameterizedTest Path Row Spec Stream String Support System SystemUnderTest Tag Test Thread",
    case: |name, role| {
        if role == Role::Variant { name.to_shouty_snake_case() } else { camel(name, role) }
    },
    types: Types {
        truth: "boolean",
        integer: "long",
        float: "double",
        given_string: "String",
        returned_string: "String",
        nothing: "Void",
    },
    truths: ["false", "true"],
    integer: |number| format!("{}L", grouped(number)),
    escape: utf16_escape,
    variant: dotted,
    bad_variant: "new $0($1)",
    open_enum: "$0",
    field: "$0.$1()",
    observe: "system.$0()",
    borrow_string: None,
    is_wide: false,
    notation: &notations::JAVA,
    // A lambda may read a static field, but no local variable that changes.
    loops: Loops { lookup: "$0[(int) $1]", carrier: "Carried$.", ..LOOPS },
    form: |operation, scalar| {
        let is_object = matches!(scalar, Scalar::String | Scalar::Enum(_));
        Some(match (operation, is_integer(scalar)) {
            (Compare(Equal), _) if is_object => "@0.equals($1)",
            (Compare(NotEqual), _) if is_object => "(!@0.equals($1))",
            (Compare(_), _) if is_object => "(compare($0, $1) # 0)",
            (Negate, true) => "Math.negateExact($0)",
            (Arithmetic(Add), true) => "Math.addExact($0, $1)",
            (Arithmetic(Subtract), true) => "Math.subtractExact($0, $1)",
            (Arithmetic(Multiply), true) => "Math.multiplyExact($0, $1)",
            (Arithmetic(Divide), true) => "quotient($0, $1)",
            (Arithmetic(_), _) if scalar == Scalar::Float => "finite(@0 # @1)",
            (Arithmetic(ShiftLeft), _) => "shiftLeft($0, $1)",
            (Arithmetic(ShiftRight), _) => "shiftRight($0, $1)",
            (Builtin(Abs), true) => "Math.absExact($0)",
            (Builtin(Abs), false) => "Math.abs($0)",
            (Builtin(Min), _) => "Math.min($0, $1)",
            (Builtin(Max), _) => "Math.max($0, $1)",
            (Builtin(Sqrt), _) => "finite(Math.sqrt($0))",
            (Builtin(Len), _) => "@0.codePoints().count()",
            (Builtin(Contains), _) => "@0.contains($1)",
            (Builtin(StartsWith), _) => "@0.startsWith($1)",
            (Builtin(EndsWith), _) => "@0.endsWith($1)",
            (Builtin(Join), _) => "(@0 + @1)",
            (Builtin(Text), _) => "Long.toString($0)",
            (ToFloat, _) => "((double) @0)",
            (Code, _) => "@0.code()",
            (Matches, _) => "matches($0, $1)",
            (Rounded, _) => "rounded($0, $1)",
            (DecimalRemainder, _) => "decimalRemainder($0, $1, $2)",
            _ => return None,
        })
    },
};

pub(super) const TYPESCRIPT: Language = Language {
    reserved: "arguments await break case catch class const constructor continue debugger default delete do \
        else enum eval export extends false finally for function if implements import in instanceof interface \
        let new null package private protected public return static super switch then this throw true try \
        typeof undefined var void while with yield id skip \
        Awaitable Driver Error Given Infinity Int Math NaN Number Promise Row System Then When World \
        assert beforeEach describe start test context system step confirm checkRules tearDown wait logs \
        int bits finite rounded decimalRemainder compare matches abs min max",
    case: camel,
    types: Types {
        truth: "boolean",
        integer: "Int",
        float: "number",
        given_string: "string",
        returned_string: "string",
        nothing: "void",
    },
    truths: ["false", "true"],
    integer: grouped,
    escape: utf16_escape,
    variant: dotted,
    bad_variant: "(Number($1) as $0)",
    open_enum: "$0",
    field: "$0.$1",
    observe: "(await system.$0())",
    borrow_string: None,
    is_wide: false,
    notation: &notations::TYPESCRIPT,
    loops: LOOPS,
    form: |operation, scalar| {
        Some(match (operation, is_integer(scalar)) {
            (Compare(Equal), _) => "===",
            (Compare(NotEqual), _) => "!==",
            (Compare(_), _) if scalar == Scalar::String => "(compare($0, $1) # 0)",
            (Negate, true) => "int(-@0)",
            (Arithmetic(Add), true) => "int(@0 + @1)",
            (Arithmetic(Subtract), true) => "int(@0 - @1)",
            (Arithmetic(Multiply), true) => "int(@0 * @1)",
            (Arithmetic(Divide), true) => "int(BigInt($0) / BigInt($1))",
            (Arithmetic(_), _) if scalar == Scalar::Float => "finite(@0 # @1)",
            (Arithmetic(Remainder), _) => "int(BigInt($0) % BigInt($1))",
            (Arithmetic(BitOr), _) => "int(BigInt($0) | BigInt($1))",
            (Arithmetic(BitXor), _) => "int(BigInt($0) ^ BigInt($1))",
            (Arithmetic(BitAnd), _) => "int(BigInt($0) & BigInt($1))",
            (Arithmetic(ShiftLeft), _) => "int(BigInt($0) << bits($1))",
            (Arithmetic(ShiftRight), _) => "int(BigInt($0) >> bits($1))",
            (Builtin(Abs), true) => "abs($0)",
            (Builtin(Min), true) => "min($0, $1)",
            (Builtin(Max), true) => "max($0, $1)",
            (Builtin(Abs), false) => "Math.abs($0)",
            (Builtin(Min), false) => "Math.min($0, $1)",
            (Builtin(Max), false) => "Math.max($0, $1)",
            (Builtin(Sqrt), _) => "finite(Math.sqrt($0))",
            (Builtin(Len), _) => "int([...@0].length)",
            (Builtin(Contains), _) => "@0.includes($1)",
            (Builtin(StartsWith), _) => "@0.startsWith($1)",
            (Builtin(EndsWith), _) => "@0.endsWith($1)",
            (Builtin(Join), _) => "(@0 + @1)",
            (Builtin(Text), _) => "String($0)",
            (ToFloat, _) => "Number($0)",
            (Code, _) => "@0",
            (Matches, _) => "matches($0, $1)",
            (Rounded, _) => "rounded($0, $1)",
            (DecimalRemainder, _) => "decimalRemainder($0, $1, $2)",
            _ => return None,
        })
    },
};

/// For a spec with an integer that a JavaScript number cannot hold.
pub(super) const TYPESCRIPT_WIDE: Language = Language {
    integer: |number| format!("{}n", grouped(number)),
    is_wide: true,
    loops: Loops { count: "BigInt($0)", ..LOOPS },
    ..TYPESCRIPT
};
